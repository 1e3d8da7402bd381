//! Stand-ins for the caller's streams: a pty for a terminal, a pipe for anything else.

use std::fs::File;
use std::io::{self, IsTerminal};
use std::mem::{ManuallyDrop, zeroed};
use std::os::fd::{AsRawFd, FromRawFd, OwnedFd, RawFd};
use std::os::unix::fs::MetadataExt;
use std::ptr::null_mut;

pub const CHUNK: usize = 256 * 1024;

/// One way from the command to the caller. Streams that lead to the same place share one, and so keep their order.
pub struct Channel {
    pub source: File,
    /// The caller's stream.
    pub target: RawFd,
    pub is_terminal: bool,
}

#[derive(Default)]
pub struct Streams {
    pub channels: Vec<Channel>,
    /// The command's end of each channel, and the streams that it becomes.
    pub ends: Vec<(OwnedFd, Vec<RawFd>)>,
    /// The first channel is the command's whole terminal, and gets the keys too.
    pub is_interactive: bool,
}

/// One of this process's standard streams, without a buffer.
pub fn standard(fd: RawFd) -> ManuallyDrop<File> {
    // SAFETY: the standard streams stay open, and this never closes one.
    ManuallyDrop::new(unsafe { File::from_raw_fd(fd) })
}

impl Streams {
    pub fn open() -> io::Result<Streams> {
        let identity = |fd| standard(fd).metadata().ok().map(|file| (file.dev(), file.ino()));
        // SAFETY: reads a flag, which only the streams that the caller had closed carry.
        let is_open = |fd: &RawFd| unsafe { libc::fcntl(*fd, libc::F_GETFD) == 0 };
        // In a pipeline or the background, the keys are not this command's alone to take.
        let is_interactive = is_in_foreground() && identity(0) == identity(1);
        let mut streams = Streams { is_interactive, ..Streams::default() };
        for target in [1, 2].into_iter().filter(is_open) {
            if target == 2
                && identity(1) == identity(2)
                && let Some((_, becomes)) = streams.ends.first_mut()
            {
                becomes.push(target);
                continue;
            }
            let takes_keys = is_interactive && target == 1;
            let is_terminal = standard(target).is_terminal();
            let (source, end) = if is_terminal { pty_like(target, takes_keys)? } else { pipe()? };
            // SAFETY: sets a flag of a descriptor that this function owns.
            unsafe { libc::fcntl(source.as_raw_fd(), libc::F_SETFL, libc::O_NONBLOCK) };
            streams.channels.push(Channel { source: source.into(), target, is_terminal });
            streams.ends.push((end, if takes_keys { vec![0, target] } else { vec![target] }));
        }
        Ok(streams)
    }

    /// In the command's process.
    pub fn attach(&mut self) {
        self.channels.clear();
        for (end, becomes) in self.ends.drain(..) {
            for fd in becomes {
                // SAFETY: replaces a standard stream with an open descriptor.
                unsafe { libc::dup2(end.as_raw_fd(), fd) };
            }
        }
    }
}

impl Channel {
    pub fn is_line_by_line(&self) -> bool {
        settings_of(self.source.as_raw_fd()).c_lflag & libc::ICANON != 0
    }

    /// The kernel tells an interactive command of the new size.
    pub fn resize(&self) {
        // SAFETY: the size is a live local.
        unsafe {
            let mut size: libc::winsize = zeroed();
            if libc::ioctl(self.target, libc::TIOCGWINSZ, &mut size) == 0 {
                libc::ioctl(self.source.as_raw_fd(), libc::TIOCSWINSZ, &size);
            }
        }
    }
}

fn is_in_foreground() -> bool {
    // SAFETY: plain queries.
    unsafe { libc::tcgetpgrp(0) == libc::getpgrp() }
}

fn pipe() -> io::Result<(OwnedFd, OwnedFd)> {
    let (reader, writer) = io::pipe()?;
    super::kernel::enlarge_pipe(reader.as_raw_fd());
    Ok((reader.into(), writer.into()))
}

fn settings_of(fd: RawFd) -> libc::termios {
    // SAFETY: the settings are a live local, for which zeroes are valid.
    unsafe {
        let mut settings = zeroed();
        libc::tcgetattr(fd, &mut settings);
        settings
    }
}

fn pty_like(terminal: RawFd, takes_keys: bool) -> io::Result<(OwnedFd, OwnedFd)> {
    let mut settings = settings_of(terminal);
    // The caller's terminal goes on turning `\n` into `\r\n` itself.
    if !takes_keys {
        settings.c_oflag &= !libc::OPOST;
    }
    // SAFETY: every pointer is to a live local, and the two new descriptors get one owner each.
    unsafe {
        let (mut near, mut far, mut size) = (0, 0, zeroed::<libc::winsize>());
        libc::ioctl(terminal, libc::TIOCGWINSZ, &mut size);
        if libc::openpty(&mut near, &mut far, null_mut(), null_mut(), &raw mut size) != 0 {
            return Err(io::Error::last_os_error());
        }
        libc::tcsetattr(far, libc::TCSANOW, &settings);
        Ok((OwnedFd::from_raw_fd(near), OwnedFd::from_raw_fd(far)))
    }
}

/// While this lives, the caller's terminal passes every key on as it is, and the pty gives it its meaning.
pub struct RawMode(libc::termios);

impl RawMode {
    pub fn enter() -> Option<RawMode> {
        let before = is_in_foreground().then(|| settings_of(0))?;
        let mut raw = before;
        // SAFETY: the settings are a live local.
        unsafe {
            libc::cfmakeraw(&mut raw);
            libc::tcsetattr(0, libc::TCSADRAIN, &raw);
        }
        Some(RawMode(before))
    }

    pub fn interrupt_key(&self) -> u8 {
        self.0.c_cc[libc::VINTR]
    }
}

impl Drop for RawMode {
    fn drop(&mut self) {
        // SAFETY: the settings outlive the call.
        unsafe { libc::tcsetattr(0, libc::TCSADRAIN, &self.0) };
    }
}
