//! Blocked signals as a descriptor to read. macOS has neither `signalfd` nor `sigwaitinfo`, so a handler fills a pipe.

use std::ffi::c_void;
use std::fs::File;
use std::io::{self, PipeReader, PipeWriter, Read, Write};
use std::mem::zeroed;
use std::os::fd::{AsRawFd, RawFd};
use std::ptr::null_mut;
use std::sync::atomic::{AtomicI32, Ordering};

static WRITER: AtomicI32 = AtomicI32::new(-1);

pub struct Arrivals {
    awaited: libc::sigset_t,
    reader: PipeReader,
    _writer: PipeWriter,
}

extern "C" fn record(signal: i32, info: *mut libc::siginfo_t, _: *mut c_void) {
    // SAFETY: the kernel's record is valid during the handler, and these calls are async-signal-safe.
    unsafe {
        let errno = *libc::__error();
        let is_from_outside = libc::getsid((*info).si_pid.max(1)) != libc::getsid(0);
        let arrival = [signal as u8, is_from_outside.into()];
        libc::write(WRITER.load(Ordering::Relaxed), arrival.as_ptr().cast(), arrival.len());
        *libc::__error() = errno;
    }
}

impl Arrivals {
    pub fn open(awaited: &libc::sigset_t) -> io::Result<Arrivals> {
        let (reader, mut writer) = io::pipe()?;
        // A child may have ended already, and macOS drops a SIGCHLD that has no handler, even a blocked one.
        writer.write_all(&[libc::SIGCHLD as u8, 0])?;
        WRITER.store(writer.as_raw_fd(), Ordering::Relaxed);
        // SAFETY: every pointer is to a live value, and the handler has the form that SA_SIGINFO asks for.
        unsafe {
            libc::fcntl(writer.as_raw_fd(), libc::F_SETFL, libc::O_NONBLOCK);
            let mut action: libc::sigaction = zeroed();
            action.sa_sigaction = record as *const () as libc::sighandler_t;
            action.sa_flags = libc::SA_SIGINFO | libc::SA_RESTART;
            for signal in (1..=libc::SIGUSR2).filter(|signal| libc::sigismember(awaited, *signal) == 1) {
                libc::sigaction(signal, &action, null_mut());
            }
            libc::sigprocmask(libc::SIG_UNBLOCK, awaited, null_mut());
        }
        Ok(Arrivals { awaited: *awaited, reader, _writer: writer })
    }

    pub fn fd(&self) -> RawFd {
        self.reader.as_raw_fd()
    }

    /// Waits for a signal, and says whether the terminal sent it. macOS does not record that, so a key's signal
    /// counts as typed when it reaches the foreground from outside this session.
    pub fn take(&mut self) -> (i32, bool) {
        let mut arrival = [0; 2];
        let _ = self.reader.read_exact(&mut arrival);
        let signal = arrival[0].into();
        // SAFETY: plain queries.
        let is_foreground = |terminal: File| unsafe { libc::tcgetpgrp(terminal.as_raw_fd()) == libc::getpgrp() };
        let could_be_typed = matches!(signal, libc::SIGINT | libc::SIGQUIT) && arrival[1] == 1;
        (signal, could_be_typed && crate::os::terminal().is_ok_and(is_foreground))
    }
}

impl Drop for Arrivals {
    fn drop(&mut self) {
        // SAFETY: the set outlives the call. No handler runs once the pipe has closed.
        unsafe { libc::sigprocmask(libc::SIG_BLOCK, &self.awaited, null_mut()) };
    }
}
