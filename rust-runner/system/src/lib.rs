//! System calls that Node lacks. They report facts; the agent decides what the facts mean.

#[cfg(target_os = "linux")]
pub mod confine;
#[cfg(target_os = "linux")]
pub mod linux;
#[cfg(windows)]
pub mod windows;
