//! Replaces secrets in a stream with their labels, however the stream is split. The agent lists what to replace.
#![forbid(unsafe_code)]

mod forms;

use forms::{Form, Forms, HEAD, Walk};

const FILTER_BITS: u32 = 18;
const BLOCK: usize = 8;

pub struct Secret<'a> {
    pub label: &'a str,
    pub exact: &'a [String],
    /// Forms that tools such as `base64` break into lines.
    pub wrappable: &'a [String],
}

pub struct Patterns<'a> {
    exact: Forms<'a>,
    wrappable: Forms<'a>,
    /// By the hash of a form's head. Nearly every place in the input is ruled out here.
    filter: Box<[u8; 1 << FILTER_BITS]>,
}

impl<'a> Patterns<'a> {
    pub fn new(secrets: impl IntoIterator<Item = Secret<'a>>) -> Self {
        let (mut exact, mut wrappable) = (Vec::new(), Vec::new());
        for Secret { label, exact: exact_forms, wrappable: wrappable_forms } in secrets {
            exact.extend(exact_forms.iter().map(|form| Form { bytes: form.as_bytes(), label }));
            for bytes in wrappable_forms.iter().map(String::as_bytes) {
                wrappable.push(Form { bytes, label });
                // When a line ends inside the head, what follows is still found.
                wrappable.extend((bytes.len() >= 4 * HEAD).then(|| Form { bytes: &bytes[HEAD - 1..], label }));
            }
        }
        let (exact, wrappable) = (Forms::new(exact, false), Forms::new(wrappable, true));
        let mut filter: Box<[u8; 1 << FILTER_BITS]> = vec![0; 1 << FILTER_BITS].try_into().expect("it has that size");
        for head in exact.heads().chain(wrappable.heads()) {
            filter[slot(head)] |= bit(head);
        }
        Patterns { exact, wrappable, filter }
    }

    /// The next place where a form may start. Each of the last few bytes is one.
    fn candidate(&self, input: &[u8], mut at: usize) -> usize {
        let may_start = |head: &[u8]| self.filter[slot(head)] & bit(head) != 0;
        while let Some(block) = input[at..].first_chunk::<{ BLOCK + HEAD - 1 }>() {
            let is_near = (0..BLOCK).fold(0, |hits, offset| hits | self.filter[slot(&block[offset..])]) != 0;
            if is_near && let Some(offset) = block.windows(HEAD).position(may_start) {
                return at + offset;
            }
            at += BLOCK;
        }
        at + input[at..].windows(HEAD).take_while(|head| !may_start(head)).count()
    }

    fn walk(&self, input: &[u8]) -> Walk<'a> {
        let mut walk = Walk::default();
        self.exact.walk(input, &mut walk);
        self.wrappable.walk(input, &mut walk);
        walk
    }
}

fn hash(head: &[u8]) -> u32 {
    u32::from_le_bytes([head[0], head[1], head[2], head[3]]).wrapping_mul(0x9e37_79b1)
}

fn slot(head: &[u8]) -> usize {
    (hash(head) >> (32 - FILTER_BITS)) as usize
}

/// The hash's next three bits pick one of a slot's eight.
fn bit(head: &[u8]) -> u8 {
    1 << (hash(head) >> (32 - FILTER_BITS - 3) & 7)
}

/// One stream. At each place the longest form wins, and only bytes that may begin a form are held back.
pub struct Masker<'a> {
    patterns: &'a Patterns<'a>,
    held: Vec<u8>,
    /// How many of the held bytes `pause` has shown, and the label that it showed for their start.
    shown: usize,
    shown_label: Option<&'a str>,
}

impl<'a> Masker<'a> {
    pub fn new(patterns: &'a Patterns<'a>) -> Self {
        Masker { patterns, held: Vec::new(), shown: 0, shown_label: None }
    }

    pub fn write(&mut self, chunk: &[u8], output: &mut Vec<u8>) {
        let mut held = std::mem::take(&mut self.held);
        if held.is_empty() {
            held.extend_from_slice(&chunk[self.scan(chunk, false, output)..]);
        } else {
            held.extend_from_slice(chunk);
            held.drain(..self.scan(&held, false, output));
        }
        self.held = held;
    }

    pub fn end(&mut self, output: &mut Vec<u8>) {
        let held = std::mem::take(&mut self.held);
        self.scan(&held, true, output);
    }

    pub fn is_holding(&self) -> bool {
        !self.held.is_empty()
    }

    /// The writer has gone quiet, perhaps at a prompt. Shows a whole form's label, and what is too short to tell of a
    /// secret. If more of a form follows after all, that is masked still.
    pub fn pause(&mut self, output: &mut Vec<u8>) {
        if let Some((length, label)) = self.patterns.walk(&self.held).longest {
            if self.shown_label.replace(label) != Some(label) {
                output.extend_from_slice(label.as_bytes());
            }
            self.shown = self.shown.max(length);
        }
        let rest = &self.held[self.shown..];
        if self.held.len() < HEAD || rest.iter().all(u8::is_ascii_whitespace) {
            output.extend_from_slice(rest);
            self.shown = self.held.len();
        }
    }

    /// Returns how much of `input` is settled.
    fn scan(&mut self, input: &[u8], is_last: bool, output: &mut Vec<u8>) -> usize {
        let (mut at, mut written) = (0, self.shown);
        loop {
            at = self.patterns.candidate(input, at);
            let walk = self.patterns.walk(&input[at..]);
            if at == input.len() || (walk.is_open && !is_last) {
                break;
            }
            let Some((length, label)) = walk.longest else {
                at += 1;
                continue;
            };
            output.extend_from_slice(&input[written.min(at)..at]);
            if self.shown_label.take() != Some(label) {
                output.extend_from_slice(label.as_bytes());
            }
            at += length;
            written = written.max(at);
        }
        output.extend_from_slice(&input[written.min(at)..at]);
        self.shown = written.saturating_sub(at);
        at
    }
}
