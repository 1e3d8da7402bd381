//! All that the runner does differently on Windows, and all its `unsafe` code there.

mod command_line;
mod daemon;
mod known_scripts;
mod masked;
mod process;
#[path = "../../../../windows-shared/mod.rs"]
mod shared;
mod stream;

pub use {daemon::*, masked::run_masked, process::*, stream::Stream};
