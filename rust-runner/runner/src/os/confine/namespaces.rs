//! bubblewrap builds the namespaces around a process that only holds them, and the runner then joins. Were the program
//! bubblewrap's own child, Ctrl-C would end bubblewrap, and neither a stop nor a fatal signal would show outside.

use super::descriptors::{self, owned};
use super::{checked, filter};
use crate::os::{kernel, numbers_in};
use std::ffi::OsStr;
use std::io::{self, Read, Write};
use std::os::fd::{AsRawFd, OwnedFd};
use std::os::unix::net::UnixStream;
use std::os::unix::process::CommandExt;
use std::process::{Command, Stdio};

/// From linux/nsfs.h.
const NS_GET_USERNS: u32 = 0xb701;

/// It ends when every copy of `line` is closed.
pub struct Holder {
    pub line: UnixStream,
    process: OwnedFd,
    mounts: OwnedFd,
}

/// Goes on in a child that has left the caller's session, and whose parent ends.
pub fn leave_parent() -> io::Result<()> {
    // SAFETY: the runner has one thread, so the child may run Rust code.
    unsafe {
        if checked(libc::fork())? > 0 {
            libc::_exit(0);
        }
        checked(libc::setsid()).map(drop)
    }
}

impl Holder {
    /// The arguments end in the command that calls `hold`.
    pub fn start(bwrap: &OsStr, args: &[&OsStr]) -> io::Result<Holder> {
        let (line, far_end) = UnixStream::pair()?;
        let mut command = Command::new(bwrap);
        command.args(args).env_clear().current_dir("/");
        command.stdin(OwnedFd::from(far_end)).stdout(Stdio::null()).stderr(Stdio::piped());
        // SAFETY: the runner has one thread, so the child may run Rust code.
        unsafe { command.pre_exec(|| leave_parent().map(|()| kernel::close_others_on_exec())) };
        let mut child = command.spawn()?;
        drop(command);
        let errors = child.stderr.take();
        // The wait fails if the caller ignores SIGCHLD, which does no harm.
        let _ = child.wait();
        match descriptors::receive(&line).zip(descriptors::receive(&line)) {
            Some((process, mounts)) => Ok(Holder { line, process, mounts }),
            None => Err(io::Error::other(errors.map(io::read_to_string).transpose()?.unwrap_or_default().trim())),
        }
    }

    /// `mount` runs on the way in, where mounts can still be changed.
    pub fn join(self, isolates: bool, mount: impl FnOnce() -> io::Result<()>) -> io::Result<()> {
        let folder = std::env::current_dir()?;
        // SAFETY: takes no pointers.
        unsafe {
            // For root, bubblewrap makes no user namespace.
            let user = if libc::getuid() == 0 { 0 } else { libc::CLONE_NEWUSER };
            // For others it makes two, and the outer one owns the mounts.
            if user != 0 {
                let outer = owned(libc::ioctl(self.mounts.as_raw_fd(), NS_GET_USERNS as _))?;
                checked(libc::setns(outer.as_raw_fd(), user))?;
            }
            checked(libc::setns(self.mounts.as_raw_fd(), libc::CLONE_NEWNS))?;
            mount()?;
            let isolating = if isolates { libc::CLONE_NEWPID | libc::CLONE_NEWNET } else { 0 };
            checked(libc::setns(self.process.as_raw_fd(), libc::CLONE_NEWNS | libc::CLONE_NEWIPC | user | isolating))?;
        }
        std::env::set_current_dir(folder)
    }
}

/// `cw-runner --hold`, inside. In a PID namespace it is the first process, and sends the signals that the broker asks for.
pub fn hold() -> io::Result<()> {
    // Without Landlock the program can trace this process, so that must gain it nothing.
    filter::refuse_calls()?;
    // SAFETY: plain system calls. Standard input is the line, and nothing else uses it.
    unsafe {
        let mut line = UnixStream::from(owned(libc::dup(0))?);
        // Orphans are then reaped by the kernel.
        libc::signal(libc::SIGCHLD, libc::SIG_IGN);
        descriptors::send(&line, &owned(libc::syscall(libc::SYS_pidfd_open, libc::getpid(), 0))?)?;
        descriptors::send(&line, &std::fs::File::open("/proc/self/ns/mnt")?.into())?;
        let mut signal = [0];
        while line.read_exact(&mut signal).is_ok() {
            // A group that began outside has no number in here.
            for pid in numbers_in("/proc").into_iter().filter(|pid| *pid > 1 && libc::getpgid(*pid) == 0) {
                libc::kill(pid, signal[0].into());
            }
            line.write_all(&signal)?;
        }
    }
    Ok(())
}
