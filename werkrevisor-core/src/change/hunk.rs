use std::ops::Range;

use super::Side;
use crate::text;

/// Marks, in a hunk's body, that the line before it has no line ending.
const NO_NEWLINE: &str = "\\\n";

/// Begins, in a hunk's body, a remark that the line before it was read as Latin-1.
const NOT_UTF8: &str = "\\ not UTF-8";

/// A run of changed lines with the unchanged lines around it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Hunk {
    old: Range<u32>,
    new: Range<u32>,
    added: u32,
    removed: u32,
    /// The lines as in a unified diff. One buffer keeps a large diff close to its size on disk.
    body: String,
}

impl Hunk {
    /// An empty hunk whose first lines get these numbers, counted from 1.
    ///
    /// Unlike in a hunk header, a side without lines also starts at the number that its next line
    /// would get: both sides of a new file start at 1.
    pub fn new(old_start: u32, new_start: u32) -> Self {
        let (old, new) = (old_start..old_start, new_start..new_start);
        Self { old, new, added: 0, removed: 0, body: String::new() }
    }

    /// Appends one line, given with its line ending if it has one.
    ///
    /// Bytes that are no UTF-8 are read as Latin-1. Text with several lines is appended line by line.
    pub fn push(&mut self, kind: LineKind, line: &[u8]) {
        let mut rest = line;
        // With room for the markers, a whole file is not copied again as the body grows.
        self.body.reserve(rest.len() + rest.len() / 16 + 1);
        while !rest.is_empty() {
            let (line, ending, after) = match memchr::memchr(b'\n', rest) {
                Some(end) => (&rest[..end], LineEnding::Lf, &rest[end + 1..]),
                None => (rest, LineEnding::None, &[][..]),
            };
            rest = after;
            let text = text::decode(line);
            // Else a change from UTF-8 `é` to the byte E9 would look like none.
            let remark = (text.len() > line.len()).then(|| {
                let first = line.utf8_chunks().next().map_or(0, |it| it.valid().len()) + 1;
                let bytes = text::count(text.len() - line.len(), "byte");
                format!("{NOT_UTF8}: {bytes} shown as Latin-1, the first at column {first}")
            });
            let encoding_remark = remark.as_deref();
            self.push_line(Line {
                kind,
                old: None,
                new: None,
                text: &text,
                ending,
                encoding_remark,
            });
        }
    }

    /// Appends `line`, whatever its numbers.
    pub(crate) fn push_line(&mut self, Line { kind, text, ending, encoding_remark, .. }: Line<'_>) {
        self.body.push(kind.marker());
        self.body.push_str(text);
        match ending {
            LineEnding::Lf => self.body.push('\n'),
            LineEnding::CrLf => self.body.push_str("\r\n"),
            LineEnding::None => self.body.extend(["\n", NO_NEWLINE]),
        }
        if let Some(remark) = encoding_remark {
            self.body.extend([remark, "\n"]);
        }
        self.added = self.added.saturating_add(u32::from(kind == LineKind::Added));
        self.removed = self.removed.saturating_add(u32::from(kind == LineKind::Removed));
        self.old.end = self.old.end.saturating_add(u32::from(kind != LineKind::Added));
        self.new.end = self.new.end.saturating_add(u32::from(kind != LineKind::Removed));
    }

    /// The line numbers that the hunk covers on `side`.
    pub fn range(&self, side: Side) -> Range<u32> {
        match side {
            Side::Old => self.old.clone(),
            Side::New => self.new.clone(),
        }
    }

    /// The number of added lines.
    pub fn added(&self) -> u32 {
        self.added
    }

    /// The number of removed lines.
    pub fn removed(&self) -> u32 {
        self.removed
    }

    /// All lines with their markers as one text, for a quick search before [`Hunk::lines`].
    #[doc(hidden)]
    pub fn body(&self) -> &str {
        &self.body
    }

    /// The lines in diff order.
    pub fn lines(&self) -> impl Iterator<Item = Line<'_>> {
        let mut rest = self.body.as_str();
        let (mut old, mut new) = (self.old.start, self.new.start);
        std::iter::from_fn(move || {
            let end = memchr::memchr(b'\n', rest.as_bytes())?;
            let kind = match rest.as_bytes()[0] {
                b'+' => LineKind::Added,
                b'-' => LineKind::Removed,
                _ => LineKind::Context,
            };
            let mut text = &rest[1..end];
            rest = &rest[end + 1..];
            let ending = if let Some(after) = rest.strip_prefix(NO_NEWLINE) {
                rest = after;
                LineEnding::None
            } else if let Some(stripped) = text.strip_suffix('\r') {
                text = stripped;
                LineEnding::CrLf
            } else {
                LineEnding::Lf
            };
            let mut encoding_remark = None;
            if rest.starts_with(NOT_UTF8) {
                let (remark, after) = rest.split_once('\n')?;
                (encoding_remark, rest) = (Some(remark), after);
            }
            let take = |number: &mut u32| std::mem::replace(number, number.saturating_add(1));
            let old = (kind != LineKind::Added).then(|| take(&mut old));
            let new = (kind != LineKind::Removed).then(|| take(&mut new));
            Some(Line { kind, old, new, text, ending, encoding_remark })
        })
    }

    /// The text of `side`, as far as the hunk shows it.
    pub fn text(&self, side: Side) -> String {
        let lines = self.lines().filter(|line| line.number(side).is_some());
        lines.flat_map(|line| [line.text, line.ending.as_str()]).collect()
    }
}

/// What a diff does to a line.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum LineKind {
    /// On both sides.
    Context,
    /// On the new side only.
    Added,
    /// On the old side only.
    Removed,
}

impl LineKind {
    /// The character that leads such a line in a unified diff.
    pub fn marker(self) -> char {
        match self {
            Self::Context => ' ',
            Self::Added => '+',
            Self::Removed => '-',
        }
    }
}

/// How a line ends.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum LineEnding {
    /// `\n`
    Lf,
    /// `\r\n`
    CrLf,
    /// The file ends without a line ending.
    None,
}

impl LineEnding {
    /// The characters of the ending.
    pub fn as_str(self) -> &'static str {
        match self {
            Self::Lf => "\n",
            Self::CrLf => "\r\n",
            Self::None => "",
        }
    }
}

/// One line of a hunk.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Line<'a> {
    /// Added, removed or unchanged.
    pub kind: LineKind,
    /// The number in the old file, unless the line was added.
    pub old: Option<u32>,
    /// The number in the new file, unless the line was removed.
    pub new: Option<u32>,
    /// The text without marker and line ending.
    pub text: &'a str,
    /// The line ending.
    pub ending: LineEnding,
    /// Says which of its bytes are no UTF-8, if any.
    #[doc(hidden)]
    pub encoding_remark: Option<&'a str>,
}

impl Line<'_> {
    /// The line's number on `side`, if it exists there.
    pub fn number(&self, side: Side) -> Option<u32> {
        match side {
            Side::Old => self.old,
            Side::New => self.new,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn lines_keep_their_numbers_and_endings() {
        let mut hunk = Hunk::new(7, 9);
        hunk.push(LineKind::Context, b"same\r\n");
        hunk.push(LineKind::Removed, b"\\\n");
        hunk.push(LineKind::Added, b"caf\xe9");
        let lines: Vec<_> = hunk.lines().map(|l| (l.old, l.new, l.text, l.ending)).collect();
        assert_eq!(
            lines,
            [
                (Some(7), Some(9), "same", LineEnding::CrLf),
                (Some(8), None, "\\", LineEnding::Lf),
                (None, Some(10), "café", LineEnding::None),
            ]
        );
        assert_eq!((hunk.range(Side::Old), hunk.range(Side::New)), (7..9, 9..11));
        assert_eq!(hunk.text(Side::New), "same\r\ncafé");
    }
}
