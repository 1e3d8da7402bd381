//! All that differs by operating system, and all `unsafe` code.

#[cfg(target_os = "linux")]
mod daemon;
#[cfg(target_os = "linux")]
mod process;

#[cfg(target_os = "linux")]
pub use {daemon::*, process::*};
