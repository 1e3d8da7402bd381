//! What every Unix does alike.

use std::ffi::{OsStr, OsString};
use std::fs::File;
use std::io;
use std::path::PathBuf;

/// A shim is a link to the runner in its build's folder.
pub fn build_folder() -> Option<PathBuf> {
    Some(super::kernel::own_file().ok()?.parent()?.to_owned())
}

/// The name of the link that was started. On a Mac's disk, `Git` finds the link `git`.
pub fn own_name() -> String {
    let path = PathBuf::from(std::env::args_os().next().unwrap_or_default());
    let typed = path.file_name().unwrap_or_default();
    let may_differ = cfg!(target_os = "macos") && typed.to_ascii_lowercase() != typed;
    let link = may_differ.then(|| link_spelt(typed)).flatten();
    link.as_deref().unwrap_or(typed).to_string_lossy().into_owned()
}

fn link_spelt(typed: &OsStr) -> Option<OsString> {
    let links = build_folder()?.join("../../bin").read_dir().ok()?;
    links.flatten().map(|link| link.file_name()).find(|name| name.eq_ignore_ascii_case(typed))
}

pub fn keyboard() -> io::Result<File> {
    super::terminal()
}
