//! Landlock's rules. Each path is granted with all that lies beneath it, and none is followed if it is a link.

use super::descriptors::owned;
use super::{Options, checked};
use std::fs::OpenOptions;
use std::io;
use std::os::fd::AsRawFd;
use std::os::unix::fs::OpenOptionsExt;

// From linux/landlock.h.
const WRITE_FILE: u64 = 1 << 1;
const READ_FILE: u64 = 1 << 2;
const MAKE_DEVICE: u64 = 1 << 6 | 1 << 11;
/// Removing, making and moving every kind of entry.
const CHANGE_FOLDER: u64 = (1 << 14) - (1 << 4);
const TRUNCATE: u64 = 1 << 14;
const RESOLVE_UNIX: u64 = 1 << 16;
const SCOPE_ABSTRACT_SOCKETS_AND_SIGNALS: u64 = 0b11;
const WRITE: u64 = READ_FILE | WRITE_FILE | TRUNCATE | CHANGE_FOLDER;

#[repr(C, packed)]
struct PathBeneath {
    rights: u64,
    parent: i32,
}

/// Enforces what the `landlock` options name. A kernel that lacks one of those fails.
pub fn restrict(options: &Options) -> io::Result<()> {
    let features = options.all("landlock");
    if features.is_empty() {
        return Ok(());
    }
    let if_named = |name: &str, bits: u64| if features.iter().any(|feature| *feature == name) { bits } else { 0 };
    let governed =
        if_named("files", WRITE & !TRUNCATE) | if_named("truncate", TRUNCATE) | if_named("sockets", RESOLVE_UNIX);
    let handled = [governed, 0, if_named("scopes", SCOPE_ABSTRACT_SOCKETS_AND_SIGNALS)];
    // SAFETY: the array is a struct landlock_ruleset_attr of that size, and the descriptor is new.
    let ruleset = unsafe {
        owned(libc::syscall(libc::SYS_landlock_create_ruleset, handled.as_ptr(), size_of_val(&handled), 0u32))?
    };
    for (name, rights) in [("read", READ_FILE), ("write", WRITE & !MAKE_DEVICE), ("connect", RESOLVE_UNIX)] {
        for path in options.all(name) {
            // What cannot be opened gets no right.
            let Ok(file) = OpenOptions::new().read(true).custom_flags(libc::O_PATH | libc::O_NOFOLLOW).open(path)
            else {
                continue;
            };
            let is_folder = file.metadata().is_ok_and(|facts| facts.is_dir());
            let rights = governed & if is_folder { rights } else { rights & !CHANGE_FOLDER };
            let rule = PathBeneath { rights, parent: file.as_raw_fd() };
            // SAFETY: the rule is a live local, of the type that 1 names. If it is refused, the path stays closed.
            unsafe { libc::syscall(libc::SYS_landlock_add_rule, ruleset.as_raw_fd(), 1u32, &raw const rule, 0u32) };
        }
    }
    // SAFETY: takes no pointers.
    checked(unsafe { libc::syscall(libc::SYS_landlock_restrict_self, ruleset.as_raw_fd(), 0u32) }).map(drop)
}
