//! What macOS does its own way. `linux.rs` has the same names.

use super::numbers_in;
use std::ffi::{c_char, c_int, c_void};
use std::fs::File;
use std::io;
use std::mem::zeroed;
use std::os::fd::{AsRawFd, RawFd};
use std::path::{Path, PathBuf};
use std::ptr::{null, null_mut};

mod arrivals;
pub use arrivals::Arrivals;

// Both are in libSystem, without a public header.
unsafe extern "C" {
    fn pthread_fchdir_np(fd: c_int) -> c_int;
    fn sandbox_check(pid: libc::pid_t, operation: *const c_char, filter: c_int, ...) -> c_int;
}

pub const OWN_DESCRIPTORS: &str = "/dev/fd";

/// macOS names the link that was started, not the file that it leads to.
pub fn own_file() -> io::Result<PathBuf> {
    std::env::current_exe()?.canonicalize()
}

/// Gives this thread a folder of its own for a moment, which leaves the caller's untouched.
pub fn in_folder<T>(folder: &File, name: &str, action: impl FnOnce(&Path) -> io::Result<T>) -> io::Result<T> {
    // SAFETY: takes no pointers.
    if unsafe { pthread_fchdir_np(folder.as_raw_fd()) } != 0 {
        return Err(io::Error::last_os_error());
    }
    let result = action(Path::new(name));
    // SAFETY: as above. -1 goes back to the folder of the process.
    unsafe { pthread_fchdir_np(-1) };
    result
}

pub fn is_confined() -> bool {
    // SAFETY: with no operation, this asks whether the process has any Seatbelt profile.
    unsafe { sandbox_check(libc::getpid(), null(), 0) == 1 }
}

pub fn close_others_on_exec() {
    for fd in numbers_in(OWN_DESCRIPTORS).into_iter().filter(|fd| *fd > libc::STDERR_FILENO) {
        // SAFETY: sets a flag of one of this process's descriptors.
        unsafe { libc::fcntl(fd, libc::F_SETFD, libc::FD_CLOEXEC) };
    }
}

/// macOS has no signal for a parent's death.
pub fn end_with_parent() {}

/// launchd adopts every orphan.
pub fn adopt_orphans() {}

/// A pipe grows by itself.
pub fn enlarge_pipe(_: RawFd) {}

pub fn forbid_core_dump() {
    // SAFETY: the limit outlives the call.
    unsafe { libc::setrlimit(libc::RLIMIT_CORE, &libc::rlimit { rlim_cur: 0, rlim_max: 0 }) };
}

/// Each living process, and its parent.
pub fn parents() -> Vec<(i32, i32)> {
    const PID_MAX: usize = 99_999;
    let mut pids = vec![0; PID_MAX];
    // SAFETY: the size is the buffer's, in bytes. The result counts pids.
    let count = unsafe { libc::proc_listallpids(pids.as_mut_ptr().cast(), size_of_val(&*pids) as c_int) };
    pids.truncate(count.max(0) as usize);
    // SAFETY: the record is a live local of the size that is given, and zeroes are valid for it.
    let with_parent = |pid: i32| unsafe {
        let mut info: libc::proc_bsdshortinfo = zeroed();
        let size = size_of_val(&info) as c_int;
        let filled = libc::proc_pidinfo(pid, libc::PROC_PIDT_SHORTBSDINFO, 0, (&raw mut info).cast::<c_void>(), size);
        (filled == size && info.pbsi_status != libc::SZOMB).then_some((pid, info.pbsi_ppid as i32))
    };
    pids.into_iter().filter_map(with_parent).collect()
}

/// Through `select`, since the `poll` of macOS does not support devices such as /dev/tty. Negative means no limit.
pub fn poll(fds: &mut [libc::pollfd], milliseconds: i32) {
    let set_of = |fd: &libc::pollfd| usize::from(fd.events == libc::POLLOUT);
    let is_watched = |fd: &libc::pollfd| (0..libc::FD_SETSIZE as i32).contains(&fd.fd);
    let mut time = libc::timeval { tv_sec: (milliseconds / 1000).into(), tv_usec: milliseconds % 1000 * 1000 };
    let limit = if milliseconds < 0 { null_mut() } else { &raw mut time };
    // SAFETY: the sets are live locals, for which zeroes mean empty, and every descriptor fits in them.
    unsafe {
        let (mut sets, mut count) = (zeroed::<[libc::fd_set; 2]>(), 0);
        for fd in fds.iter().filter(|fd| is_watched(fd)) {
            libc::FD_SET(fd.fd, &mut sets[set_of(fd)]);
            count = count.max(fd.fd + 1);
        }
        let [readable, writable] = &mut sets;
        let any = libc::select(count, readable, writable, null_mut(), limit) > 0;
        for fd in fds {
            fd.revents = if any && is_watched(fd) && libc::FD_ISSET(fd.fd, &sets[set_of(fd)]) { fd.events } else { 0 };
        }
    }
}
