//! A position in diff text, and the small pieces that its lines are made of.

use super::error::{DiffError, Fault};

/// The lines that are still to be read. A copy looks ahead.
#[derive(Clone, Copy)]
pub(super) struct Cursor<'a> {
    /// The current line with its ending; empty at the end of the text.
    line: &'a [u8],
    rest: &'a [u8],
    number: usize,
}

impl<'a> Cursor<'a> {
    pub(super) fn new(text: &'a [u8]) -> Self {
        let mut cursor = Self { line: &[], rest: text, number: 0 };
        cursor.advance();
        cursor
    }

    /// Moves to the next line. At the end, the number stays that of the last line.
    pub(super) fn advance(&mut self) {
        let end = memchr::memchr(b'\n', self.rest).map_or(self.rest.len(), |at| at + 1);
        (self.line, self.rest) = self.rest.split_at(end);
        self.number += usize::from(end > 0);
    }

    /// The current line with its ending.
    pub(super) fn peek_raw(&self) -> Option<&'a [u8]> {
        (!self.line.is_empty()).then_some(self.line)
    }

    /// The current line without its ending.
    pub(super) fn peek(&self) -> Option<&'a [u8]> {
        let line = self.peek_raw()?;
        let line = line.strip_suffix(b"\n").unwrap_or(line);
        Some(line.strip_suffix(b"\r").unwrap_or(line))
    }

    /// Whether the current line starts with `prefix`.
    pub(super) fn at(&self, prefix: &str) -> bool {
        self.line.starts_with(prefix.as_bytes())
    }

    /// The position one line further.
    pub(super) fn following(mut self) -> Self {
        self.advance();
        self
    }

    /// Consumes the current line if it starts with `prefix`, and returns the rest of it.
    pub(super) fn take(&mut self, prefix: &str) -> Option<&'a [u8]> {
        let rest = self.peek()?.strip_prefix(prefix.as_bytes())?;
        self.advance();
        Some(rest)
    }

    /// The lines from here on, without their endings.
    pub(super) fn lines(mut self) -> impl Iterator<Item = &'a [u8]> {
        std::iter::from_fn(move || self.take(""))
    }

    pub(super) fn error(&self, fault: Fault) -> DiffError {
        DiffError { line: self.number, fault }
    }
}

pub(super) fn starts_with_any(line: &[u8], prefixes: &[&str]) -> bool {
    prefixes.iter().any(|prefix| line.starts_with(prefix.as_bytes()))
}

/// What comes before and after the first `separator`.
pub(super) fn split_once<'a>(bytes: &'a [u8], separator: &str) -> Option<(&'a [u8], &'a [u8])> {
    let at = memchr::memmem::find(bytes, separator.as_bytes())?;
    Some((&bytes[..at], &bytes[at + separator.len()..]))
}

/// A number that consists of digits alone and fits.
pub(super) fn number(digits: &[u8], radix: u32) -> Option<u32> {
    digits.first()?;
    digits.iter().try_fold(0u32, |number, &digit| {
        number.checked_mul(radix)?.checked_add(char::from(digit).to_digit(radix)?)
    })
}

/// Whether `word` is an object id, in full or abbreviated.
pub(super) fn is_object_id(word: &[u8]) -> bool {
    (4..=64).contains(&word.len()) && word.iter().all(u8::is_ascii_hexdigit)
}
