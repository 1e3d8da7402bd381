//! All that differs by operating system, and all `unsafe` code.
#![cfg(unix)]

#[cfg(target_os = "linux")]
pub mod confine;
mod daemon;
#[cfg_attr(target_os = "linux", path = "linux.rs")]
#[cfg_attr(target_os = "macos", path = "macos/mod.rs")]
mod kernel;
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
    kernel::poll(fds, left.map_or(-1, |ms| ms.try_into().unwrap_or(i32::MAX)));
}

fn numbers_in(folder: &str) -> Vec<i32> {
    let entries = std::fs::read_dir(folder).into_iter().flatten();
    entries.filter_map(|entry| entry.ok()?.file_name().to_str()?.parse().ok()).collect()
}
