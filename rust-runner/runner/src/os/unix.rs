//! What every Unix does alike.

use std::fs::File;
use std::io;
use std::path::PathBuf;

/// A shim is a link to the runner in its build's folder.
pub fn build_folder() -> Option<PathBuf> {
    Some(super::kernel::own_file().ok()?.parent()?.to_owned())
}

/// The name of the link that was started.
pub fn own_name() -> String {
    let path = PathBuf::from(std::env::args_os().next().unwrap_or_default());
    path.file_name().unwrap_or_default().to_string_lossy().into_owned()
}

pub fn keyboard() -> io::Result<File> {
    super::terminal()
}
