//! The process that masks a command's output. It is one of its own, so that a slow reader holds up no signal, and so
//! that what a command leaves running stays masked after the runner has ended.

use super::streams::{CHUNK, Channel, standard};
use super::{poll, watching};
use crate::output::{Output, Sink};
use cw_mask::Masker;
use std::io::{self, ErrorKind, Read, Write};
use std::os::fd::{AsRawFd, RawFd};
use std::os::unix::net::UnixStream;
use std::time::{Duration, Instant};

/// Silence after which a prompt's last bytes are shown, though they could begin a secret.
const TERMINAL_PAUSE: Duration = Duration::from_millis(100);
const PIPE_PAUSE: Duration = Duration::from_millis(500);
/// More than a channel holds. What comes beyond it was written after the command ended.
const MAX_BACKLOG: usize = 8 * CHUNK;

struct Flow<'a> {
    channel: Channel,
    masker: Masker<'a>,
    pause_at: Option<Instant>,
}

/// Runs until every writer has gone. `runner` is shut when the command has ended. Once its output is out, this
/// answers with a byte if it has to stay.
pub fn pump(channels: Vec<Channel>, output: &Output, runner: UnixStream) {
    let patterns = output.patterns();
    let flow = |channel| Flow { channel, masker: Masker::new(&patterns), pause_at: None };
    let mut flows: Vec<_> = channels.into_iter().map(flow).collect();
    let mut sink = Sink::new(output, write_all);
    let (mut chunk, mut masked) = (vec![0; CHUNK], Vec::new());
    let (mut runner, mut backlog) = (Some(runner), None);
    while !flows.is_empty() {
        let sources = flows.iter().map(|flow| flow.channel.source.as_raw_fd());
        let fds = [runner.as_ref().map_or(-1, AsRawFd::as_raw_fd)].into_iter().chain(sources);
        let mut fds: Vec<_> = fds.map(|fd| watching(fd, libc::POLLIN)).collect();
        poll(&mut fds, flows.iter().filter_map(|flow| flow.pause_at).min());
        let mut moved = 0;
        flows.retain_mut(|flow| {
            masked.clear();
            let read = flow.step(&mut chunk, &mut masked);
            moved += read.unwrap_or(0);
            // Dropping the channel passes a reader's leaving on to the command, as SIGPIPE.
            sink.write(flow.channel.target, &masked).is_ok() && read.is_some()
        });
        if fds[0].revents != 0 && !flows.is_empty() {
            let backlog = backlog.get_or_insert(0);
            *backlog += moved;
            if let Some(mut runner) = runner.take_if(|_| moved == 0 || *backlog > MAX_BACKLOG) {
                let _ = runner.write(b".");
            }
        }
    }
}

impl Flow<'_> {
    /// How much was read, or nothing at the stream's end.
    fn step(&mut self, chunk: &mut [u8], masked: &mut Vec<u8>) -> Option<usize> {
        match self.channel.source.read(chunk) {
            Ok(length @ 1..) => {
                self.masker.write(&chunk[..length], masked);
                let pause = if self.channel.is_terminal { TERMINAL_PAUSE } else { PIPE_PAUSE };
                self.pause_at = self.masker.is_holding().then(|| Instant::now() + pause);
                Some(length)
            }
            Err(error) if error.kind() == ErrorKind::WouldBlock => {
                if self.pause_at.take_if(|time| *time <= Instant::now()).is_some() {
                    self.masker.pause(masked);
                }
                Some(0)
            }
            _ => {
                self.masker.end(masked);
                None
            }
        }
    }
}

/// The caller may have left its stream non-blocking.
fn write_all(fd: RawFd, mut bytes: &[u8]) -> io::Result<()> {
    while !bytes.is_empty() {
        match standard(fd).write(bytes) {
            Ok(length) => bytes = &bytes[length..],
            Err(error) if error.kind() == ErrorKind::WouldBlock => poll(&mut [watching(fd, libc::POLLOUT)], None),
            Err(error) => return Err(error),
        }
    }
    Ok(())
}
