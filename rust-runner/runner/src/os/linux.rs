//! What Linux does its own way. `macos/mod.rs` has the same names.

use super::numbers_in;
use super::streams::CHUNK;
use std::fs::{self, File};
use std::io;
use std::mem::zeroed;
use std::os::fd::{AsRawFd, FromRawFd, OwnedFd, RawFd};
use std::path::Path;

pub use std::env::current_exe as own_file;

pub const OWN_DESCRIPTORS: &str = "/proc/self/fd";

pub fn in_folder<T>(folder: &File, name: &str, action: impl FnOnce(&Path) -> io::Result<T>) -> io::Result<T> {
    action(Path::new(&format!("{OWN_DESCRIPTORS}/{}/{name}", folder.as_raw_fd())))
}

pub fn is_confined() -> bool {
    fs::read("/proc/1/comm").is_ok_and(|name| name == b"bwrap\n")
}

pub fn close_others_on_exec() {
    // SAFETY: sets a flag of this process's descriptors.
    unsafe {
        if libc::syscall(libc::SYS_close_range, 3, u32::MAX, libc::CLOSE_RANGE_CLOEXEC) != 0 {
            for fd in 3..1024 {
                libc::fcntl(fd, libc::F_SETFD, libc::FD_CLOEXEC);
            }
        }
    }
}

pub fn end_with_parent() {
    // SAFETY: takes no pointers.
    unsafe { libc::prctl(libc::PR_SET_PDEATHSIG, libc::SIGKILL) };
}

pub fn adopt_orphans() {
    // SAFETY: takes no pointers.
    unsafe { libc::prctl(libc::PR_SET_CHILD_SUBREAPER, 1) };
}

pub fn enlarge_pipe(fd: RawFd) {
    // SAFETY: takes no pointers. The default size only costs speed.
    unsafe { libc::fcntl(fd, libc::F_SETPIPE_SZ, CHUNK) };
}

pub fn forbid_core_dump() {
    // SAFETY: takes no pointers.
    unsafe { libc::prctl(libc::PR_SET_DUMPABLE, 0) };
}

/// Each living process, and its parent.
pub fn parents() -> Vec<(i32, i32)> {
    let with_parent = |pid: i32| {
        let stat = fs::read(format!("/proc/{pid}/stat")).ok()?;
        let stat = String::from_utf8_lossy(&stat);
        let mut fields = stat.rsplit_once(") ")?.1.split(' ');
        fields.next().filter(|state| *state != "Z")?;
        Some((pid, fields.next()?.parse::<i32>().ok()?))
    };
    numbers_in("/proc").into_iter().filter_map(with_parent).collect()
}

/// Negative means no limit.
pub fn poll(fds: &mut [libc::pollfd], milliseconds: i32) {
    // SAFETY: the pointer and the length are those of one live slice.
    unsafe { libc::poll(fds.as_mut_ptr(), fds.len() as _, milliseconds) };
}

/// Blocked signals as a descriptor to read.
pub struct Arrivals(OwnedFd);

impl Arrivals {
    pub fn open(awaited: &libc::sigset_t) -> io::Result<Arrivals> {
        // SAFETY: the set outlives the call, and the new descriptor gets one owner.
        unsafe {
            match libc::signalfd(-1, awaited, libc::SFD_CLOEXEC) {
                -1 => Err(io::Error::last_os_error()),
                fd => Ok(Arrivals(OwnedFd::from_raw_fd(fd))),
            }
        }
    }

    pub fn fd(&self) -> RawFd {
        self.0.as_raw_fd()
    }

    /// Waits for a signal, and says whether the terminal sent it.
    pub fn take(&mut self) -> (i32, bool) {
        // SAFETY: the record is a live local of the size that is read.
        unsafe {
            let mut info: libc::signalfd_siginfo = zeroed();
            libc::read(self.fd(), (&raw mut info).cast(), size_of_val(&info));
            (info.ssi_signo as i32, info.ssi_code == libc::SI_KERNEL)
        }
    }
}
