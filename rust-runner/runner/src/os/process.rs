//! Starting the real tool with the caller's signal dispositions and mask, which `std::process` would reset.

use super::kernel::{self, Arrivals};
use crate::launch::Launch;
use std::ffi::CString;
use std::fs::{File, OpenOptions};
use std::io;
use std::mem::zeroed;
use std::os::fd::AsRawFd;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::process::ExitStatusExt;
use std::process::ExitStatus;
use std::ptr::{null, null_mut};

pub(super) const FORWARDED: [i32; 6] =
    [libc::SIGHUP, libc::SIGINT, libc::SIGQUIT, libc::SIGTERM, libc::SIGUSR1, libc::SIGUSR2];

pub fn terminal() -> io::Result<File> {
    OpenOptions::new().read(true).write(true).open("/dev/tty")
}

/// Keeps the numbers of closed standard streams from the runner's own files. They close again when the tool starts.
pub fn reserve_closed_streams() {
    while let Ok(file) = File::open("/dev/null") {
        if file.as_raw_fd() > libc::STDERR_FILENO {
            return;
        }
        std::mem::forget(file);
    }
}

/// Becomes the program. Returns only if that fails.
pub fn exec(launch: &Launch) -> io::Error {
    let text = |bytes: &[u8]| CString::new(bytes).unwrap_or_default();
    let pointers = |list: &[CString]| list.iter().map(|item| item.as_ptr()).chain([null()]).collect::<Vec<_>>();
    let program = launch.program.as_os_str();
    let words =
        [launch.name.as_deref().unwrap_or(program)].into_iter().chain(launch.args.iter().map(|arg| arg.as_os_str()));
    let argv: Vec<_> = words.map(|word| text(word.as_bytes())).collect();
    let env: Vec<_> =
        launch.env.iter().map(|(name, value)| text(&[name.as_bytes(), value.as_bytes()].join(&b'='))).collect();
    // SAFETY: both arrays end in null, and their strings outlive the call.
    unsafe { libc::execve(text(program.as_bytes()).as_ptr(), pointers(&argv).as_ptr(), pointers(&env).as_ptr()) };
    io::Error::last_os_error()
}

/// The signals that this process waits for, and how its caller had left them.
pub(super) struct Signals {
    pub awaited: libc::sigset_t,
    callers_mask: libc::sigset_t,
    callers_sigchld: libc::sighandler_t,
}

impl Signals {
    pub fn block(others: &[i32]) -> Signals {
        // SAFETY: every pointer is to a live local.
        unsafe {
            let (mut awaited, mut callers_mask) = (zeroed(), zeroed());
            libc::sigemptyset(&mut awaited);
            for signal in FORWARDED.iter().chain(others).chain(&[libc::SIGCHLD]) {
                libc::sigaddset(&mut awaited, *signal);
            }
            libc::sigprocmask(libc::SIG_BLOCK, &awaited, &mut callers_mask);
            Signals { awaited, callers_mask, callers_sigchld: libc::signal(libc::SIGCHLD, libc::SIG_DFL) }
        }
    }

    /// Runs `start` in a child that has the caller's signals, and does not outlive this process.
    pub fn spawn(&self, start: impl FnOnce() -> i32) -> io::Result<i32> {
        // SAFETY: the runner has one thread, so the child may run Rust code.
        unsafe {
            let supervisor = libc::getpid();
            match libc::fork() {
                -1 => Err(io::Error::last_os_error()),
                0 => {
                    kernel::end_with_parent();
                    if libc::getppid() != supervisor {
                        libc::_exit(1);
                    }
                    libc::signal(libc::SIGCHLD, self.callers_sigchld);
                    libc::sigprocmask(libc::SIG_SETMASK, &self.callers_mask, null_mut());
                    libc::_exit(start())
                }
                child => Ok(child),
            }
        }
    }

    /// Passes on the signals that the child would have got, until it ends or, with WUNTRACED, stops.
    fn forward_to(&self, child: i32, options: i32) -> io::Result<ExitStatus> {
        let (mut arrivals, mut status) = (Arrivals::open(&self.awaited)?, 0);
        // SAFETY: every pointer is to a live local.
        unsafe {
            while libc::waitpid(child, &mut status, libc::WNOHANG | options) != child {
                let (signal, is_from_terminal) = arrivals.take();
                if should_forward(signal, is_from_terminal) {
                    // A job's terminal hangs up on all of it.
                    libc::kill(
                        if signal == libc::SIGHUP && libc::getpgid(child) == child { -child } else { child },
                        signal,
                    );
                }
            }
        }
        Ok(ExitStatus::from_raw(status))
    }
}

/// Ctrl-C comes from the kernel, which has sent it to the child too.
pub(super) fn should_forward(signal: i32, is_from_terminal: bool) -> bool {
    FORWARDED.contains(&signal) && (!is_from_terminal || signal == libc::SIGHUP)
}

pub fn run_forwarding_signals(start: impl Fn() -> i32) -> io::Result<ExitStatus> {
    let signals = Signals::block(&[]);
    signals.forward_to(signals.spawn(start)?, 0)
}

/// Runs `start` as the foreground job of the pty on standard input, and stops whenever that does. The command cannot
/// lead the session itself: the kernel lets Ctrl-Z stop only a job that has a parent in its session.
pub(super) fn lead_session(start: impl Fn() -> i32) -> io::Result<ExitStatus> {
    // SAFETY: plain system calls on this process and its own child.
    let take_foreground = || unsafe {
        let before = libc::signal(libc::SIGTTOU, libc::SIG_IGN);
        libc::setpgid(0, 0);
        libc::tcsetpgrp(0, libc::getpid());
        libc::signal(libc::SIGTTOU, before);
    };
    // SAFETY: as above.
    unsafe {
        libc::setsid();
        libc::ioctl(0, libc::TIOCSCTTY as _, 0);
        let signals = Signals::block(&[]);
        let job = signals.spawn(|| {
            take_foreground();
            start()
        })?;
        loop {
            let status = signals.forward_to(job, libc::WUNTRACED)?;
            if status.stopped_signal().is_none() {
                // A leader's end hangs up the foreground, which would end what the command left running.
                take_foreground();
                return Ok(status);
            }
            libc::raise(libc::SIGSTOP);
            libc::kill(-job, libc::SIGCONT);
        }
    }
}

/// The child's exit code. If a signal ended the child, it ends this process too.
pub fn exit_like(status: ExitStatus) -> i32 {
    let Some(signal) = status.signal() else { return status.code().unwrap_or(1) };
    // SAFETY: plain system calls; the set is a live local.
    unsafe {
        let mut only = zeroed();
        libc::sigemptyset(&mut only);
        libc::sigaddset(&mut only, signal);
        kernel::forbid_core_dump();
        libc::signal(signal, libc::SIG_DFL);
        libc::sigprocmask(libc::SIG_UNBLOCK, &only, null_mut());
        libc::raise(signal);
    }
    128 + signal
}
