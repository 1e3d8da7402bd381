//! Random cases from a small alphabet, so that forms overlap, nest and nearly match all the time.

use cw_mask::{Masker, Patterns, Secret};

const CASES: u64 = 3000;
const LABELS: [&str; 3] = ["<1>", "<2>", "<3>"];

struct Random(u64);

impl Random {
    fn below(&mut self, limit: usize) -> usize {
        self.0 = self.0.wrapping_mul(6364136223846793005).wrapping_add(1442695040888963407);
        (self.0 >> 33) as usize % limit
    }

    fn text(&mut self, alphabet: &[u8], least: usize, most: usize) -> String {
        (0..least + self.below(most - least + 1)).map(|_| alphabet[self.below(alphabet.len())] as char).collect()
    }

    /// Three forms, and a text of noise, those forms and their starts.
    fn case(&mut self) -> (Vec<String>, String) {
        let forms: Vec<_> = [6, 9, 80].map(|most| self.text(b"ab", 4, most)).into();
        let mut piece = || {
            let form = &forms[self.below(forms.len())];
            [form.clone(), form[..self.below(form.len())].into(), self.text(b"ab\r\n.", 0, 20)][self.below(3)].clone()
        };
        let text = (0..12).map(|_| piece()).collect();
        (forms, text)
    }
}

fn patterns(forms: &[String], wraps: bool) -> Patterns<'_> {
    Patterns::new(forms.chunks(1).zip(LABELS).map(|(form, label)| match wraps {
        true => Secret { label, exact: &[], wrappable: form },
        false => Secret { label, exact: form, wrappable: &[] },
    }))
}

fn masked(patterns: &Patterns, text: &str, pauses: bool, mut size: impl FnMut() -> usize) -> String {
    let (mut masker, mut output, mut rest) = (Masker::new(patterns), Vec::new(), text.as_bytes());
    while !rest.is_empty() {
        let chunk;
        (chunk, rest) = rest.split_at(size().min(rest.len()));
        masker.write(chunk, &mut output);
        if pauses {
            masker.pause(&mut output);
        }
    }
    masker.end(&mut output);
    String::from_utf8(output).unwrap()
}

fn naively(forms: &[String], mut text: &str) -> String {
    let mut output = String::new();
    while !text.is_empty() {
        let found = forms.iter().zip(LABELS).filter(|(form, _)| text.starts_with(*form));
        let (taken, shown) =
            found.rev().max_by_key(|(form, _)| form.len()).map_or((1, &text[..1]), |(form, label)| (form.len(), label));
        output += shown;
        text = &text[taken..];
    }
    output
}

#[test]
fn the_longest_form_at_each_place_is_replaced_and_nothing_else() {
    for seed in 0..CASES {
        let (forms, text) = Random(seed).case();
        assert_eq!(masked(&patterns(&forms, false), &text, false, || usize::MAX), naively(&forms, &text), "{seed}");
    }
}

#[test]
fn masking_does_not_depend_on_how_output_is_split() {
    for seed in 0..CASES {
        let mut random = Random(seed);
        let (forms, text) = random.case();
        let patterns = patterns(&forms, seed % 2 == 0);
        let whole = masked(&patterns, &text, false, || usize::MAX);
        assert_eq!(masked(&patterns, &text, false, || 1), whole, "{seed}");
        assert_eq!(masked(&patterns, &text, false, || random.below(30)), whole, "{seed}");
    }
}

#[test]
fn pauses_show_at_most_three_bytes_of_a_form_and_lose_no_other_byte() {
    for seed in 0..CASES {
        let mut random = Random(seed);
        let forms = [random.text(b"abcdef", 4, 40)];
        let (before, after) = (random.text(b"xyz \n", 0, 9), random.text(b"xyz \n", 0, 9));
        let near_miss = &forms[0][..random.below(forms[0].len())];
        let text = format!("{near_miss}.{before}{}{after}", forms[0]);
        let output = masked(&patterns(&forms, false), &text, true, || random.below(5));
        let expected = |shown| format!("{near_miss}.{before}{}<1>{after}", &forms[0][..shown]);
        assert!((0..=3).any(|shown| output == expected(shown)), "{seed}: {output}");
    }
}

#[test]
fn a_wrapped_form_is_found_wherever_its_lines_end() {
    let forms = ["c2VjcmV0LXZhbHVlLTAxMjM0NTY3ODk".to_string()];
    for at in 1..forms[0].len() {
        for ending in ["\n", "\r\n", "\r\r\n"] {
            let text = format!("{}{ending}{}\n", &forms[0][..at], &forms[0][at..]);
            let output = masked(&patterns(&forms, true), &text, false, || 1);
            assert_eq!(output.replace(['\r', '\n'], ""), if at < 4 { "c2V<1>" } else { "<1>" });
        }
    }
}

#[test]
fn most_of_a_large_form_is_masked_too() {
    let forms = ["x".repeat(1 << 20)];
    assert_eq!(masked(&patterns(&forms, false), &format!("{}.", &forms[0][1..]), false, || 65536), "<1>.");
}
