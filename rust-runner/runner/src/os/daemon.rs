//! Reaching the agent, and starting exactly one.

use super::kernel;
use crate::home::Home;
use std::fs::{self, DirBuilder, File, OpenOptions, TryLockError};
use std::io;
use std::os::fd::AsRawFd;
use std::os::unix::fs::{DirBuilderExt, OpenOptionsExt};
use std::os::unix::net::{UnixListener, UnixStream};
use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process::{Command, Stdio};

pub type Stream = UnixStream;

/// The agent finds its listening socket and its lock here; see `agent/main.ts`.
const INHERITED_FDS: [i32; 2] = [3, 4];

pub fn connect(home: &Home) -> io::Result<Stream> {
    with_socket_path(home, |path| UnixStream::connect(path))
}

/// Goes through the open folder, so that a home's path may be longer than a socket address.
fn with_socket_path<T>(home: &Home, action: impl FnOnce(&Path) -> io::Result<T>) -> io::Result<T> {
    kernel::in_folder(&File::open(home.root.join("run"))?, "agent.sock", action)
}

/// An agent started in a sandbox would be confined with it, and could not see the launchers outside.
pub fn in_sandbox() -> bool {
    crate::agent::has_sandbox_marker() || kernel::is_confined()
}

/// Binds the socket and hands it to a new agent, so callers can connect at once. False if another holds the lock.
pub fn start_agent(home: &Home, node: &Path) -> io::Result<bool> {
    let run = home.root.join("run");
    DirBuilder::new().recursive(true).mode(0o700).create(&run)?;
    let private_file = |name| OpenOptions::new().append(true).create(true).mode(0o600).open(run.join(name));
    let lock = private_file("agent.lock")?;
    match lock.try_lock() {
        Ok(()) => {}
        Err(TryLockError::WouldBlock) => return Ok(false),
        Err(TryLockError::Error(error)) => return Err(error),
    }
    let _ = fs::remove_file(run.join("agent.sock"));
    let listener = with_socket_path(home, |path| UnixListener::bind(path))?;
    let log = private_file("agent.log")?;
    log.set_len(0)?;

    let handed = [listener.as_raw_fd(), lock.as_raw_fd()];
    let mut agent = Command::new(node);
    agent.arg(home.build.join("agent.mjs")).arg(fs::canonicalize(&home.root)?).env_clear().current_dir("/");
    agent.stdin(Stdio::null()).stdout(log.try_clone()?).stderr(log);
    // SAFETY: the runner has one thread, so the child may run Rust code.
    unsafe { agent.pre_exec(move || detach(handed)) };
    // The wait fails if the caller ignores SIGCHLD, which does no harm.
    let _ = agent.spawn()?.wait();
    Ok(true)
}

/// Leaves the caller's tree and session, keeping none of its descriptors: a held pipe would keep its reader waiting.
fn detach(handed: [i32; 2]) -> io::Result<()> {
    // SAFETY: plain system calls on descriptors that this process owns.
    unsafe {
        match libc::fork() {
            -1 => return Err(io::Error::last_os_error()),
            0 => {}
            _ => libc::_exit(0),
        }
        libc::setsid();
        libc::umask(0o077);
        let copies = handed.map(|fd| libc::fcntl(fd, libc::F_DUPFD_CLOEXEC, 64));
        kernel::close_others_on_exec();
        for (copy, fd) in copies.into_iter().zip(INHERITED_FDS) {
            libc::dup2(copy, fd);
        }
    }
    Ok(())
}
