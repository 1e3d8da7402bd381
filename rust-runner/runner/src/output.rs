//! What becomes of a command's output on its way to the caller.

use cw_mask::{Patterns, Secret};
use serde::Deserialize;
use std::io::{self, IsTerminal};

/// `Output` in `src/protocol/runner.ts`.
#[derive(Deserialize)]
pub struct Output {
    masks: Vec<Mask>,
    pub limit: Option<Limit>,
}

#[derive(Deserialize)]
struct Mask {
    label: String,
    exact: Vec<String>,
    wrappable: Vec<String>,
}

#[derive(Deserialize)]
pub struct Limit {
    pub bytes: usize,
    pub notice: String,
}

impl Output {
    pub fn patterns(&self) -> Patterns<'_> {
        Patterns::new(self.masks.iter().map(|Mask { label, exact, wrappable }| Secret { label, exact, wrappable }))
    }
}

/// Writes to the caller's standard output (1) and error (2), up to the limit.
pub struct Sink<'a> {
    output: &'a Output,
    write_all: fn(i32, &[u8]) -> io::Result<()>,
    /// For both streams together. Nothing once the output has been cut.
    room: Option<usize>,
}

impl Sink<'_> {
    pub fn new(output: &Output, write_all: fn(i32, &[u8]) -> io::Result<()>) -> Sink<'_> {
        Sink { output, write_all, room: Some(output.limit.as_ref().map_or(usize::MAX, |limit| limit.bytes)) }
    }

    pub fn write(&mut self, fd: i32, bytes: &[u8]) -> io::Result<()> {
        let Some(room) = self.room else { return Ok(()) };
        (self.write_all)(fd, &bytes[..bytes.len().min(room)])?;
        self.room = room.checked_sub(bytes.len());
        if let (None, Some(limit)) = (self.room, &self.output.limit) {
            let ending = if io::stderr().is_terminal() { "\r\n" } else { "\n" };
            let _ = (self.write_all)(2, format!("{ending}{}{ending}", limit.notice).as_bytes());
        }
        Ok(())
    }
}
