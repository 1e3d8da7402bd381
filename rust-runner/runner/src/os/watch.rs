//! Running a command whose output is masked, as though nothing stood between it and its caller.

use super::kernel::{self, Arrivals};
use super::process::{FORWARDED, Signals, exit_like, lead_session, should_forward};
use super::pump::pump;
use super::streams::{RawMode, Streams, standard};
use super::{numbers_in, poll, watching};
use crate::output::Output;
use std::io::{self, Read, Write};
use std::net::Shutdown;
use std::os::fd::{AsRawFd, RawFd};
use std::os::unix::net::UnixStream;
use std::os::unix::process::ExitStatusExt;
use std::process::ExitStatus;
use std::time::{Duration, Instant};

/// Between SIGTERM and SIGKILL, for a command that has run out of time.
const GRACE: Duration = Duration::from_secs(2);
/// A command that ends this soon leaves what was typed ahead to the shell. The pty could not give it back.
const TYPE_AHEAD: Duration = Duration::from_millis(250);
const RECHECK: Duration = Duration::from_millis(20);

/// `start` becomes the command. Gives its status, or nothing if it ran out of time.
pub fn run_masked(
    start: impl Fn() -> i32,
    output: &Output,
    timeout: Option<Duration>,
) -> io::Result<Option<ExitStatus>> {
    let signals = Signals::block(&[libc::SIGWINCH, libc::SIGCONT, libc::SIGPIPE]);
    let mut streams = Streams::open()?;
    let raw = streams.is_interactive.then(RawMode::enter).flatten();
    let (pump_link, pump) = start_pump(&mut streams, output)?;
    if timeout.is_some() {
        // Orphans stay below this process, where a timeout finds them.
        kernel::adopt_orphans();
    }
    let child = signals.spawn(|| {
        streams.attach();
        if streams.is_interactive { lead_session(&start).map_or(1, exit_like) } else { start() }
    })?;
    streams.ends.clear();
    // The pump alone holds a pipe, so that its closing one reaches the command.
    streams.channels.retain(|channel| channel.is_terminal);
    let arrivals = Arrivals::open(&signals.awaited)?;
    let mut run = Run { child, pump, streams, raw, arrivals, keys: Vec::new(), was_interrupted: false, status: None };
    let in_time = run.wait(timeout.map(|timeout| Instant::now() + timeout));
    if !in_time {
        run.end_all();
    }
    run.drain(&pump_link);
    run.raw = None;
    if run.was_interrupted && run.status.and_then(|status| status.signal()) == Some(libc::SIGINT) {
        // SAFETY: a plain system call. The terminal would have interrupted a calling script too.
        unsafe { libc::kill(0, libc::SIGINT) };
    }
    Ok(run.status.filter(|_| in_time))
}

/// The pump keeps the runner's signals blocked, so that it still passes on a command's last words.
fn start_pump(streams: &mut Streams, output: &Output) -> io::Result<(UnixStream, i32)> {
    let (near, far) = UnixStream::pair()?;
    // SAFETY: the runner has one thread. The child exits without dropping what owned the descriptors that it closes.
    unsafe {
        match libc::fork() {
            -1 => Err(io::Error::last_os_error()),
            0 => {
                let channels = std::mem::take(&mut streams.channels);
                let sources = channels.iter().map(|channel| channel.source.as_raw_fd());
                let kept: Vec<RawFd> = sources.chain([1, 2, far.as_raw_fd()]).collect();
                for fd in numbers_in(kernel::OWN_DESCRIPTORS).into_iter().filter(|fd| !kept.contains(fd)) {
                    libc::close(fd);
                }
                pump(channels, output, far);
                libc::_exit(0)
            }
            pid => Ok((near, pid)),
        }
    }
}

struct Run {
    child: i32,
    pump: i32,
    streams: Streams,
    raw: Option<RawMode>,
    arrivals: Arrivals,
    /// Typed, and not yet taken by the pty.
    keys: Vec<u8>,
    was_interrupted: bool,
    status: Option<ExitStatus>,
}

impl Run {
    /// False if the deadline came first.
    fn wait(&mut self, deadline: Option<Instant>) -> bool {
        let started = Instant::now();
        while self.status.is_none() {
            if deadline.is_some_and(|deadline| deadline <= Instant::now()) {
                return false;
            }
            let is_early =
                self.raw.is_some() && started.elapsed() < TYPE_AHEAD && self.streams.channels[0].is_line_by_line();
            let keyboard = match (&self.raw, self.keys.is_empty()) {
                (None, _) => watching(-1, 0),
                _ if is_early => watching(-1, 0),
                (_, true) => watching(0, libc::POLLIN),
                (_, false) => watching(self.streams.channels[0].source.as_raw_fd(), libc::POLLOUT),
            };
            let mut fds = [watching(self.arrivals.fd(), libc::POLLIN), keyboard];
            poll(&mut fds, if is_early { Some(Instant::now() + RECHECK) } else { deadline });
            if fds[0].revents != 0 {
                self.take_signal();
            } else if fds[1].revents != 0 {
                self.pass_keys();
            }
        }
        true
    }

    fn pass_keys(&mut self) {
        if self.keys.is_empty() {
            let mut typed = [0; 4096];
            let Ok(length @ 1..) = standard(0).read(&mut typed) else { return self.raw = None };
            self.keys.extend_from_slice(&typed[..length]);
            self.was_interrupted = self.raw.as_ref().is_some_and(|raw| self.keys.contains(&raw.interrupt_key()));
        }
        match self.streams.channels[0].source.write(&self.keys) {
            Ok(length) => drop(self.keys.drain(..length)),
            Err(error) if error.kind() == io::ErrorKind::WouldBlock => {}
            Err(_) => self.keys.clear(),
        }
    }

    fn take_signal(&mut self) -> i32 {
        let (signal, is_from_terminal) = self.arrivals.take();
        match signal {
            libc::SIGCHLD => self.reap(),
            libc::SIGWINCH | libc::SIGCONT => self.refresh_terminal(),
            _ if self.status.is_some() => {}
            _ if should_forward(signal, is_from_terminal)
                || (self.streams.is_interactive && signal != libc::SIGPIPE) =>
            {
                // SAFETY: a plain system call.
                unsafe { libc::kill(self.child, signal) };
            }
            _ => {}
        }
        signal
    }

    fn refresh_terminal(&mut self) {
        self.streams.channels.iter().for_each(|channel| channel.resize());
        if !self.streams.is_interactive && self.status.is_none() {
            // SAFETY: a plain system call. The command heard of the change before its pty had the new size.
            unsafe { libc::kill(self.child, libc::SIGWINCH) };
        } else if self.streams.is_interactive && self.raw.is_none() {
            self.raw = RawMode::enter();
        }
    }

    fn reap(&mut self) {
        let mut status = 0;
        // SAFETY: plain system calls; the status is a live local.
        unsafe {
            while let pid @ 1.. = libc::waitpid(-1, &mut status, libc::WNOHANG | libc::WUNTRACED) {
                if pid == self.child && !libc::WIFSTOPPED(status) {
                    self.status = Some(ExitStatus::from_raw(status));
                } else if pid == self.child && self.streams.is_interactive {
                    // Ctrl-Z: the caller's shell gets its terminal back, until `fg`.
                    self.raw = None;
                    libc::kill(0, libc::SIGTSTP);
                    self.refresh_terminal();
                    libc::kill(self.child, libc::SIGCONT);
                }
            }
        }
    }

    /// Ends the command and all that it started.
    fn end_all(&mut self) {
        let patience = Instant::now() + GRACE;
        self.signal_all(libc::SIGTERM);
        self.signal_all(libc::SIGCONT);
        while self.signal_all(if Instant::now() < patience { 0 } else { libc::SIGKILL }) {
            std::thread::sleep(RECHECK);
        }
    }

    /// Whether the signal reached any.
    fn signal_all(&self, signal: i32) -> bool {
        let all: Vec<_> = kernel::parents().into_iter().filter(|(pid, _)| *pid != self.pump).collect();
        let (mut parents, mut reached) = (vec![std::process::id() as i32], false);
        while let Some(parent) = parents.pop() {
            for (pid, _) in all.iter().filter(|(_, held)| *held == parent) {
                // A session's leader would pass SIGTERM on, and so send it twice.
                let is_leader = self.streams.is_interactive && *pid == self.child && signal == libc::SIGTERM;
                // SAFETY: a plain system call.
                reached |= is_leader || unsafe { libc::kill(*pid, signal) } == 0;
                parents.push(*pid);
            }
        }
        reached
    }

    /// Waits until the pump has passed on what the command wrote, or until the caller has had enough.
    fn drain(&mut self, mut pump: &UnixStream) {
        let _ = pump.shutdown(Shutdown::Write);
        loop {
            let mut fds = [pump.as_raw_fd(), self.arrivals.fd()].map(|fd| watching(fd, libc::POLLIN));
            poll(&mut fds, None);
            if fds[0].revents != 0 {
                if pump.read(&mut [0]).is_ok_and(|length| length == 0) {
                    // SAFETY: a plain system call. A container's first process may never collect an orphan.
                    unsafe { libc::waitpid(self.pump, std::ptr::null_mut(), 0) };
                }
                return;
            }
            let signal = if fds[1].revents != 0 { self.take_signal() } else { 0 };
            if FORWARDED.contains(&signal) {
                return self.status = Some(ExitStatus::from_raw(signal));
            }
        }
    }
}
