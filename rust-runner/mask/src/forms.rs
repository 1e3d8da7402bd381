//! A sorted list of byte strings, walked like a trie.

/// Every form has this many bytes, and no line break is skipped among them.
pub const HEAD: usize = 4;
/// A terminal turns the `\r\n` of a program into `\r\r\n`.
const MAX_BREAK: usize = 3;

/// This much of a large form counts as the form. It tells too much, and going back over it again and again would be slow.
const TELLING: usize = 1024;

#[derive(Clone, Copy)]
pub struct Form<'a> {
    pub bytes: &'a [u8],
    pub label: &'a str,
}

#[derive(Default)]
pub struct Walk<'a> {
    /// How much input the longest form took.
    pub longest: Option<(usize, &'a str)>,
    /// The input ended inside a form.
    pub is_open: bool,
}

impl<'a> Walk<'a> {
    fn found(&mut self, length: usize, label: &'a str) {
        if self.longest.is_none_or(|(longest, _)| length > longest) {
            self.longest = Some((length, label));
        }
    }
}

pub struct Forms<'a> {
    sorted: Vec<Form<'a>>,
    skips_breaks: bool,
}

impl<'a> Forms<'a> {
    pub fn new(mut sorted: Vec<Form<'a>>, skips_breaks: bool) -> Self {
        sorted.retain(|form| form.bytes.len() >= HEAD);
        sorted.sort_by_key(|form| form.bytes);
        sorted.dedup_by_key(|form| form.bytes);
        Forms { sorted, skips_breaks }
    }

    pub fn heads(&self) -> impl Iterator<Item = &[u8]> {
        self.sorted.iter().map(|form| &form.bytes[..HEAD])
    }

    /// Matches at the start of `input`, and adds what it finds to `walk`.
    pub fn walk(&self, input: &[u8], walk: &mut Walk<'a>) {
        let mut range = self.sorted.as_slice();
        let (mut depth, mut at, mut breaks) = (0, 0, 0);
        while let (Some(first), Some(last)) = (range.first(), range.last()) {
            if first.bytes.len() == depth {
                walk.found(at, first.label);
                range = &range[1..];
                continue;
            }
            let Some(&byte) = input.get(at) else {
                walk.is_open = true;
                return;
            };
            let shared = common_length(&input[at..], &first.bytes[depth..]);
            let mut step = common_length(&input[at..at + shared], &last.bytes[depth..]);
            if step == 0 {
                let rest = &range[range.partition_point(|form| form.bytes[depth] < byte)..];
                let next = &rest[..rest.partition_point(|form| form.bytes[depth] == byte)];
                if next.is_empty()
                    && self.skips_breaks
                    && b"\r\n".contains(&byte)
                    && depth >= HEAD
                    && breaks < MAX_BREAK
                {
                    (at, breaks) = (at + 1, breaks + 1);
                    continue;
                }
                (range, step) = (next, 1);
            }
            (depth, at, breaks) = (depth + step, at + step, 0);
            if let Some(form) = range.first().filter(|_| depth >= TELLING) {
                walk.found(at, form.label);
            }
        }
    }
}

fn common_length(one: &[u8], other: &[u8]) -> usize {
    let blocks = one.as_chunks::<32>().0.iter().zip(other.as_chunks::<32>().0);
    let whole = blocks.take_while(|(a, b)| a == b).count() * 32;
    whole + one[whole..].iter().zip(&other[whole..]).take_while(|(a, b)| a == b).count()
}
