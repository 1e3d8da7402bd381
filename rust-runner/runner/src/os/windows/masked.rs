//! Running a command whose output is masked. Its output goes through pipes; its input stays the caller's.

use super::process::{Tool, standard, standard_handles};
use crate::launch::Launch;
use crate::output::{Output, Sink};
use cw_mask::Masker;
use std::io::{self, PipeReader, Read, Write};
use std::os::windows::io::AsRawHandle;
use std::process::ExitStatus;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc::{Receiver, RecvTimeoutError, SyncSender, sync_channel};
use std::thread;
use std::time::Duration;

const CHUNK: usize = 64 * 1024;
/// Silence after which a prompt's last bytes are shown, though they could begin a secret.
const PAUSE: Duration = Duration::from_millis(300);
const MAX_QUEUED: usize = 4;
/// More than the pipes and the queue hold. What comes beyond it was written after the command ended.
const MAX_BACKLOG: usize = 16 * CHUNK;

enum Event {
    /// Of standard output (0) or error (1). No bytes are the stream's end.
    Read(usize, Vec<u8>),
    Ended(io::Result<Option<ExitStatus>>),
}

/// Gives the command's status, or nothing if it ran out of time.
pub fn run_masked(launch: &Launch, output: &Output, timeout: Option<Duration>) -> io::Result<Option<ExitStatus>> {
    let ((out, out_end), (err, err_end)) = (io::pipe()?, io::pipe()?);
    // It must not inherit the caller's own output, where it could write past the mask.
    let tool = Tool::start(launch, [standard_handles()[0], out_end.as_raw_handle(), err_end.as_raw_handle()], false)?;
    drop((out_end, err_end));
    let (sender, events) = sync_channel(MAX_QUEUED);
    let open = [(); 2].map(|()| Arc::new(AtomicBool::new(true)));
    for (stream, pipe) in [out, err].into_iter().enumerate() {
        let (sender, is_open) = (sender.clone(), open[stream].clone());
        thread::spawn(move || read_all(stream, pipe, &sender, &is_open));
    }
    thread::spawn(move || sender.send(Event::Ended(tool.wait(timeout))));
    pass_on(&events, output, &open)
}

/// Dropping the pipe passes a reader's leaving on to the command.
fn read_all(stream: usize, mut pipe: PipeReader, events: &SyncSender<Event>, is_open: &AtomicBool) {
    let mut chunk = vec![0; CHUNK];
    while let (true, Ok(length @ 1..)) = (is_open.load(Ordering::Relaxed), pipe.read(&mut chunk)) {
        let _ = events.send(Event::Read(stream, chunk[..length].to_vec()));
    }
    let _ = events.send(Event::Read(stream, Vec::new()));
}

fn pass_on(events: &Receiver<Event>, output: &Output, open: &[Arc<AtomicBool>; 2]) -> io::Result<Option<ExitStatus>> {
    let patterns = output.patterns();
    let mut maskers = [Masker::new(&patterns), Masker::new(&patterns)];
    let mut sink = Sink::new(output, write_all);
    let mut emit = |stream: usize, step: &mut dyn FnMut(&mut Masker, &mut Vec<u8>)| {
        let mut masked = Vec::new();
        step(&mut maskers[stream], &mut masked);
        if sink.write(stream as i32 + 1, &masked).is_err() {
            open[stream].store(false, Ordering::Relaxed);
        }
    };
    let (mut ending, mut backlog) = (None, 0);
    while backlog <= MAX_BACKLOG {
        match events.recv_timeout(PAUSE) {
            Ok(Event::Read(stream, bytes)) if bytes.is_empty() => emit(stream, &mut |masker, to| masker.end(to)),
            Ok(Event::Read(stream, bytes)) => {
                backlog += if ending.is_some() { bytes.len() } else { 0 };
                emit(stream, &mut |masker, to| masker.write(&bytes, to));
            }
            Ok(Event::Ended(status)) => ending = Some(status),
            Err(RecvTimeoutError::Timeout) => {
                (0..2).for_each(|stream| emit(stream, &mut |masker, to| masker.pause(to)));
                // What the command left running holds the pipes open.
                if ending.is_some() {
                    break;
                }
            }
            Err(RecvTimeoutError::Disconnected) => break,
        }
    }
    ending.unwrap_or(Ok(None))
}

/// Rust's own streams turn UTF-8 into what a console takes. Bytes that are not UTF-8 go as they are.
fn write_all(fd: i32, bytes: &[u8]) -> io::Result<()> {
    let mut stream: Box<dyn Write> = if fd == 1 { Box::new(io::stdout()) } else { Box::new(io::stderr()) };
    let mut rest = bytes;
    while !rest.is_empty() {
        let written = match stream.write(rest).and_then(|length| stream.flush().map(|()| length)) {
            Err(error) if error.kind() == io::ErrorKind::InvalidData => standard(fd as usize).write(&rest[..1]),
            written => written,
        };
        rest = &rest[written?..];
    }
    Ok(())
}
