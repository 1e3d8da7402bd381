//! The process that stays outside a PID namespace. It stands for the program: it stops when that does, and ends as that does.

use super::checked;
use crate::os::kernel::{self, Arrivals};
use std::io;
use std::mem::zeroed;
use std::os::unix::process::ExitStatusExt;
use std::process::ExitStatus;
use std::ptr::null_mut;

/// Returns at once in the child, with None, and in the parent when the child has ended.
pub fn fork() -> io::Result<Option<ExitStatus>> {
    // SAFETY: the runner has one thread, so the child may run Rust code. Every pointer is to a live local.
    unsafe {
        let (mut all, mut callers_mask) = (zeroed(), zeroed());
        libc::sigfillset(&mut all);
        libc::sigprocmask(libc::SIG_BLOCK, &all, &mut callers_mask);
        let callers_sigchld = libc::signal(libc::SIGCHLD, libc::SIG_DFL);
        let child = checked(libc::fork())?;
        if child == 0 {
            kernel::end_with_parent();
            libc::signal(libc::SIGCHLD, callers_sigchld);
            libc::sigprocmask(libc::SIG_SETMASK, &callers_mask, null_mut());
            return Ok(None);
        }
        let (mut arrivals, mut status) = (Arrivals::open(&all)?, 0);
        loop {
            while libc::waitpid(child, &mut status, libc::WNOHANG | libc::WUNTRACED) == child {
                let status = ExitStatus::from_raw(status);
                match status.stopped_signal() {
                    Some(signal) => stop_by(signal),
                    None => return Ok(Some(status)),
                }
            }
            let (signal, is_from_terminal) = arrivals.take();
            // The terminal signals the whole group, but hangs up on a session's leader alone.
            let has_it = is_from_terminal && !(signal == libc::SIGHUP && libc::getsid(0) == libc::getpid());
            if signal != libc::SIGCHLD && !has_it {
                libc::kill(child, signal);
            }
        }
    }
}

/// The SIGCONT that ends this is passed on like any other signal.
fn stop_by(signal: i32) {
    // SAFETY: plain system calls; the set is a live local.
    unsafe {
        let mut only = zeroed();
        libc::sigemptyset(&mut only);
        libc::sigaddset(&mut only, signal);
        libc::kill(libc::getpid(), signal);
        libc::sigprocmask(libc::SIG_UNBLOCK, &only, null_mut());
        libc::sigprocmask(libc::SIG_BLOCK, &only, null_mut());
    }
}
