//! The mounts that bubblewrap leaves to the runner. It reads the whole mount table again after each of its own, which
//! would take seconds for the entries of a large home.

use super::{Options, checked};
use std::ffi::{CString, OsStr};
use std::fs::{self, File};
use std::io;
use std::os::unix::ffi::OsStrExt;
use std::ptr::null;

const MOUNT_ATTR_RDONLY: u64 = 1;
const AT_RECURSIVE: u32 = 0x8000;

fn c_path(path: &OsStr) -> io::Result<CString> {
    Ok(CString::new(path.as_bytes())?)
}

fn make_read_only(path: &OsStr, flags: u32) -> io::Result<()> {
    let (path, change) = (c_path(path)?, [MOUNT_ATTR_RDONLY, 0, 0, 0]);
    // SAFETY: the path is a live C string, and the array is a struct mount_attr of that size.
    checked(unsafe {
        libc::syscall(
            libc::SYS_mount_setattr,
            libc::AT_FDCWD,
            path.as_ptr(),
            flags,
            change.as_ptr(),
            size_of_val(&change),
        )
    })
    .map(drop)
}

/// False for an entry that has gone, or become a link, since the plan was made.
fn bind(outside: &OsStr, path: &OsStr) -> io::Result<bool> {
    let source = [outside, path].into_iter().collect::<std::ffi::OsString>();
    match fs::symlink_metadata(&source) {
        Ok(facts) if facts.is_dir() => fs::create_dir(path)?,
        Ok(facts) if !facts.is_symlink() => drop(File::create_new(path)?),
        _ => return Ok(false),
    }
    let (source, target) = (c_path(&source)?, c_path(path)?);
    // SAFETY: both are live C strings.
    checked(unsafe { libc::mount(source.as_ptr(), target.as_ptr(), null(), libc::MS_BIND | libc::MS_REC, null()) })?;
    Ok(true)
}

/// Mounts entries from `outside`, where bubblewrap has put the real root, takes that away, and seals their folders.
pub fn finish(options: &Options) -> io::Result<()> {
    for outside in options.all("outside") {
        for path in options.all("bind") {
            bind(outside, path)?;
        }
        for path in options.all("bind-read") {
            if bind(outside, path)? {
                make_read_only(path, AT_RECURSIVE)?;
            }
        }
        let place = c_path(outside)?;
        // SAFETY: it is a live C string.
        checked(unsafe { libc::umount2(place.as_ptr(), libc::MNT_DETACH) })?;
        fs::remove_dir(outside)?;
    }
    options.all("seal").into_iter().try_for_each(|folder| make_read_only(folder, 0))
}
