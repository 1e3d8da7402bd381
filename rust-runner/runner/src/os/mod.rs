//! All that differs by operating system, and all `unsafe` code.
#![cfg(target_os = "linux")]

mod daemon;
mod process;
mod pump;
mod streams;
mod unix;
mod watch;

pub use {daemon::*, process::*, streams::standard, unix::*, watch::run_masked};

use std::time::Instant;

/// A negative descriptor is never ready.
fn watching(fd: i32, events: i16) -> libc::pollfd {
    libc::pollfd { fd, events, revents: 0 }
}

fn poll(fds: &mut [libc::pollfd], deadline: Option<Instant>) {
    let left = deadline.map(|deadline| deadline.saturating_duration_since(Instant::now()).as_millis() + 1);
    // SAFETY: the pointer and the length are those of one live slice.
    unsafe { libc::poll(fds.as_mut_ptr(), fds.len() as _, left.map_or(-1, |ms| ms.try_into().unwrap_or(i32::MAX))) };
}
