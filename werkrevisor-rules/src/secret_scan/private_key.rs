//! Private keys in PEM, OpenSSH, PGP and PuTTY form.
//!
//! A body is read as runs of Base64 with little between them. So it is found behind line numbers,
//! diff markers and comment signs, in concatenated strings, and on one line with `\n` escapes.

use std::ops::Range;

use memchr::memmem;

use super::randomness::wordiness;
use super::{Certainty, Found, MARKER, run_end};

pub(crate) const KEYWORD: &str = "PRIVATE";
pub(crate) const NAME: &str = "a private key";

/// A shorter run is the last line of a body, or no part of it.
const MIN_LINE: usize = 40;
/// The widths that tools wrap a body to.
const WRAPPED: Range<usize> = 60..78;
/// How many visible characters may stand before the first line: PEM and PGP have fields there.
const MAX_FIELDS: usize = 200;
/// How many may stand between two lines.
const MAX_MARGIN: usize = 32;

#[derive(Default)]
pub(crate) struct Matcher {
    read_to: usize,
}

impl Matcher {
    /// The lines of the key whose header or footer has the word `PRIVATE` at `at`.
    pub(crate) fn find(&mut self, text: &[u8], at: usize) -> Vec<Found> {
        let ends =
            ["PRIVATE KEY-----", "PRIVATE KEY BLOCK-----", "PRIVATE KEY ----", "Private-Lines:"];
        let end = ends.iter().find(|end| text[at..].starts_with(end.as_bytes()));
        if at < self.read_to {
            return Vec::new();
        }
        let Some(end) = end else { return Vec::new() };
        let label = text[..at].iter().rev().take(32);
        let label =
            &text[at - label.take_while(|b| b.is_ascii_alphanumeric() || **b == b' ').count()..at];
        if label.trim_ascii_start().starts_with(b"END") {
            let before = self.read_to.max(at.saturating_sub(MAX_FIELDS))..at - label.len();
            self.read_to = at;
            let last = last_line(text, before);
            return last
                .map(|span| Found::new(span, NAME, Certainty::Unsure))
                .into_iter()
                .collect();
        }
        let start = at + end.len();
        let lines = body(text, start, Vec::new());
        let (Some(first), Some(last)) = (lines.first(), lines.last()) else { return Vec::new() };
        self.read_to = last.end;
        let fields = &text[at - label.len()..first.start];
        let certainty = judge(text, &lines, memmem::find(fields, b"ENCRYPTED").is_some());
        lines.into_iter().map(|span| Found { span, anchor: at, name: NAME, certainty }).collect()
    }
}

fn judge(text: &[u8], lines: &[Range<usize>], is_encrypted: bool) -> Certainty {
    let length: usize = lines.iter().map(Range::len).sum();
    // The first bytes tell the format, and with it the size of the smallest whole key.
    let min_length = match lines.first().map_or(&[][..], |line| &text[line.clone()]) {
        [b'M', b'I', b'I', ..] => 340,
        [b'b', b'3', b'B', b'l', ..] => 300,
        [b'M', b'C', b'4', ..] => 64,
        [b'A', b'A', b'A', b'A', ..] => 48,
        [b'M', ..] => 76,
        _ => 128,
    };
    let is_filler = |line: &Range<usize>| {
        let line = &text[line.clone()];
        [&b"EXAMPLE"[..], b"XXXXXX", b"xxxxxx"]
            .iter()
            .any(|word| memmem::find(line, word).is_some())
    };
    if length < min_length || lines.iter().any(is_filler) {
        Certainty::Unsure
    } else if is_encrypted {
        Certainty::Likely
    } else {
        Certainty::Certain
    }
}

/// Lines that may be from the middle of a key whose header is not in `text`.
pub(crate) fn fragments(text: &[u8]) -> Vec<Range<usize>> {
    let mut lines = Vec::new();
    let mut next = 0;
    while let Some(run) = next_run(text, next) {
        next = run.end;
        if WRAPPED.contains(&run.len())
            && is_full_line(&text[run.clone()])
            && stands_alone(text, &run)
        {
            lines.extend(body(text, run.end, vec![run]));
            next = lines.last().map_or(next, |last| last.end.max(next));
        }
    }
    lines
}

/// The `lines` that are known of a body, and those that follow from `start` on.
fn body(text: &[u8], start: usize, mut lines: Vec<Range<usize>>) -> Vec<Range<usize>> {
    let (mut next, mut gap) = (start, 0);
    while let Some(run) = next_run(text, next) {
        let between = &text[next..run.start];
        gap += between.iter().filter(|byte| !byte.is_ascii_whitespace()).count();
        let is_marker = text[run.start.saturating_sub(1)..].starts_with(MARKER.as_bytes());
        let max_gap = if lines.is_empty() { MAX_FIELDS } else { MAX_MARGIN };
        if gap > max_gap || is_marker || between.windows(4).any(|it| it == b"----") {
            break;
        }
        next = run.end;
        let line = &text[run.clone()];
        if is_full_line(line) {
            lines.push(run);
            gap = 0;
        } else if !lines.is_empty() && is_last_line(text, &run) {
            lines.push(run);
        } else {
            gap += run.len().max(1);
        }
    }
    lines
}

/// The run right before a footer, within `before`.
fn last_line(text: &[u8], before: Range<usize>) -> Option<Range<usize>> {
    let visible = text.get(..before.end)?;
    let runs =
        std::iter::successors(next_run(visible, before.start), |run| next_run(visible, run.end));
    let last = runs.filter(|run| !is_margin(&text[run.clone()])).last()?;
    (is_last_line(text, &last) && stands_alone(text, &last)).then_some(last)
}

fn is_full_line(run: &[u8]) -> bool {
    let has = |class: fn(&u8) -> bool| run.iter().any(class);
    run.len() >= MIN_LINE
        && has(u8::is_ascii_uppercase)
        && has(u8::is_ascii_lowercase)
        && wordiness(run) < 60
}

/// Whether `run` can be the short end of a body: it ends its line, and is no word of the code.
fn is_last_line(text: &[u8], run: &Range<usize>) -> bool {
    let line = &text[run.clone()];
    let after = &text[run.end..];
    let ends_line =
        matches!(after, [] | [b'\n' | b'\r' | b'\\' | b'"' | b'\'', ..] | [b' ', b'-', b'-', ..]);
    let is_encoded =
        line.ends_with(b"=") || line.iter().any(u8::is_ascii_uppercase) && wordiness(line) < 70;
    ends_line && is_encoded && !is_margin(line)
}

/// Whether `run` is a line number or an operator.
fn is_margin(run: &[u8]) -> bool {
    !run.iter().any(u8::is_ascii_alphabetic)
}

/// Whether no word shares the line of `run`. An escaped line break counts as one.
fn stands_alone(text: &[u8], run: &Range<usize>) -> bool {
    let (before, after) = (&text[..run.start], &text[run.end..]);
    let is_wordless = |bytes: &mut dyn Iterator<Item = &u8>| {
        bytes
            .take(MAX_FIELDS)
            .take_while(|&&byte| byte != b'\n')
            .all(|byte| !byte.is_ascii_alphabetic())
    };
    after.starts_with(b"\\n")
        || after.starts_with(b"\\r")
        || is_wordless(&mut before.iter().rev()) && is_wordless(&mut after.iter())
}

/// The next run of Base64, without a diff marker or the letter of an escape before it.
fn next_run(text: &[u8], from: usize) -> Option<Range<usize>> {
    let is_base64 = |byte: u8| byte.is_ascii_alphanumeric() || matches!(byte, b'+' | b'/' | b'=');
    let first = run_end(text, from, |byte| !is_base64(byte));
    let is_escape = text[..first.min(text.len())].ends_with(b"\\");
    let start = match text.get(first)? {
        b'n' | b'r' | b't' if is_escape => first + 1,
        b'+' => first + 1,
        _ => first,
    };
    let mut end = run_end(text, start, is_base64);
    // Some JSON writers escape the slash.
    while text[end..].starts_with(b"\\/") {
        end = run_end(text, end + 1, is_base64);
    }
    Some(start..end)
}
