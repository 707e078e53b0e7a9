//! Finds secrets in text, in one pass.
//!
//! A table that is built at compile time knows the first three bytes of every keyword. Only where
//! it has a hit does a matcher look closer, and none reads a long stretch of text twice.

mod argument;
mod assigned;
mod fallback;
pub(crate) mod private_key;
pub(crate) mod provider;
mod randomness;
mod redactor;
mod url;
mod web_key;
mod wrapped;

use std::ops::Range;

pub use redactor::SecretRedactor;

/// What stands in the place of a secret.
const MARKER: &str = "[REDACTED]";

/// How sure it is that a value is a secret.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Certainty {
    /// Worth hiding from a model, but not worth a human's time.
    Unsure,
    Likely,
    Certain,
}

/// A secret, or one line of a private key.
#[derive(Clone, Debug)]
pub(crate) struct Found {
    /// Its bytes. They hold no line break.
    pub(crate) span: Range<usize>,
    /// Where an author would mark it as harmless: its own start, or the header of its key.
    pub(crate) anchor: usize,
    /// What it is, with its article.
    pub(crate) name: &'static str,
    pub(crate) certainty: Certainty,
}

impl Found {
    fn new(span: Range<usize>, name: &'static str, certainty: Certainty) -> Self {
        Self { anchor: span.start, span, name, certainty }
    }
}

const PROVIDER: u8 = 1;
const ASSIGNED: u8 = 2;
const URL: u8 = 4;
const PRIVATE_KEY: u8 = 8;
const ARGUMENT: u8 = 16;
const WEB_KEY: u8 = 32;

const SLOTS: usize = 1 << 15;

/// The slot of the last three bytes. Five bits of each make it blind to letter case.
const fn slide(slot: usize, byte: u8) -> usize {
    (slot << 5 | (byte & 31) as usize) % SLOTS
}

const fn slot_of(keyword: &str) -> usize {
    let bytes = keyword.as_bytes();
    slide(slide(slide(0, bytes[0]), bytes[1]), bytes[2])
}

/// For each slot, the matchers with a keyword that may begin so.
static MATCHERS: [u8; SLOTS] = {
    let mut table = [0; SLOTS];
    let mut index = 0;
    while index < provider::SHAPES.len() {
        table[slot_of(provider::SHAPES[index].prefix)] |= PROVIDER;
        index += 1;
    }
    index = 0;
    while index < assigned::KEYWORDS.len() {
        table[slot_of(assigned::KEYWORDS[index].0)] |= ASSIGNED;
        index += 1;
    }
    index = 0;
    while index < argument::OPTIONS.len() {
        table[slot_of(argument::OPTIONS[index].0)] |= ARGUMENT;
        index += 1;
    }
    table[slot_of(web_key::KEYWORD)] |= WEB_KEY;
    table[slot_of(url::KEYWORD)] |= URL;
    table[slot_of(private_key::KEYWORD)] |= PRIVATE_KEY;
    table
};

/// All secrets in `text`, in the order of their starts. They may overlap.
pub(crate) fn secrets(text: &str) -> Vec<Found> {
    let text = text.as_bytes();
    let mut found = Vec::new();
    let mut providers = provider::Matcher::new();
    let mut assignments = assigned::Matcher::default();
    let mut keys = private_key::Matcher::default();
    let mut web_keys = web_key::Matcher::default();
    let mut next = 0;
    while let Some((at, matchers)) = next_hit(text, next) {
        next = at + 1;
        if matchers & PROVIDER != 0 {
            found.extend(providers.find(text, at));
        }
        if matchers & ASSIGNED != 0 {
            assignments.find(text, at, &mut found);
        }
        if matchers & ARGUMENT != 0 {
            found.extend(argument::find(text, at));
        }
        if matchers & WEB_KEY != 0 {
            web_keys.find(text, at, &mut found);
        }
        if matchers & URL != 0 {
            found.extend(url::find(text, at));
        }
        if matchers & PRIVATE_KEY != 0 {
            found.extend(keys.find(text, at));
        }
    }
    found.sort_by_key(|it| it.span.start);
    found
}

/// The first place from `start` on at which a keyword may begin, and its matchers.
// It runs for every byte, so it stays apart from the matchers' large code.
#[inline(never)]
fn next_hit(text: &[u8], start: usize) -> Option<(usize, u8)> {
    let (&[first, second], rest) = text.get(start..)?.split_first_chunk()?;
    let mut slot = slide(slide(0, first), second);
    let skipped = rest.iter().position(|&byte| {
        slot = slide(slot, byte);
        MATCHERS[slot] != 0
    })?;
    Some((start + skipped, MATCHERS[slot]))
}

/// The end of the bytes from `start` on that are `wanted`.
fn run_end(text: &[u8], start: usize, wanted: impl Fn(u8) -> bool) -> usize {
    start + text.iter().skip(start).take_while(|&&byte| wanted(byte)).count()
}

/// Whether `text` ends with the lowercase `word`, in any letter case.
fn ends_with_word(text: &[u8], word: &str) -> bool {
    let start = text.len().checked_sub(word.len());
    start.is_some_and(|start| text[start..].eq_ignore_ascii_case(word.as_bytes()))
}

/// Whether `text` starts with `word`, in any letter case.
fn starts_with_word(text: &[u8], word: &str) -> bool {
    text.get(..word.len()).is_some_and(|start| start.eq_ignore_ascii_case(word.as_bytes()))
}
