//! The hunks of one file. Their headers' counts, not the look of a line, say where each ends.

use std::ops::Range;

use super::cursor::{Cursor, number, split_once, starts_with_any};
use super::error::{DiffError, Fault};
use crate::{Hunk, LineKind, Side};

/// Reads one hunk or more.
pub(super) fn read(cursor: &mut Cursor<'_>) -> Result<Vec<Hunk>, DiffError> {
    let mut hunks: Vec<Hunk> = Vec::new();
    let mut ended = Ended::default();
    while cursor.at("@@") {
        let header = *cursor;
        let fault = if cursor.at("@@@") { Fault::Combined } else { Fault::HunkHeader };
        let (old, new) = cursor.take("@@ -").and_then(ranges).ok_or(header.error(fault))?;
        if hunks.last().is_some_and(|last| {
            old.start < last.range(Side::Old).end || new.start < last.range(Side::New).end
        }) {
            return Err(header.error(Fault::Overlap));
        }
        let body = *cursor;
        match read_body(cursor, old, new, &mut ended) {
            // The indented lines of a word diff all look unchanged.
            Ok(hunk) if hunk.added() == 0 && hunk.removed() == 0 => {
                return Err(header.error(Fault::WordDiff));
            }
            Ok(hunk) => hunks.push(hunk),
            Err(_) if is_word_diff(body) => return Err(header.error(Fault::WordDiff)),
            Err(fault) => return Err(cursor.error(fault)),
        }
    }
    if hunks.is_empty() {
        return Err(cursor.error(Fault::ShortEntry));
    }
    Ok(hunks)
}

/// Whether any of `hunks` has a line on `side`.
pub(super) fn have_lines(hunks: &[Hunk], side: Side) -> bool {
    hunks.iter().any(|hunk| !hunk.range(side).is_empty())
}

/// The sides whose last line, the one without a newline, has been read.
#[derive(Default)]
struct Ended {
    old: bool,
    new: bool,
}

/// The old and the new lines of `1,2 +3,4 @@ heading`.
fn ranges(header: &[u8]) -> Option<(Range<u32>, Range<u32>)> {
    let (old, rest) = split_once(header, " +")?;
    let (new, _heading) = split_once(rest, " @@")?;
    Some((range(old)?, range(new)?))
}

fn range(text: &[u8]) -> Option<Range<u32>> {
    let (start, count) = split_once(text, ",").unwrap_or((text, b"1"));
    let count = number(count, 10)?;
    // A side without lines names the line before it.
    let start = number(start, 10)?.checked_add(u32::from(count == 0))?;
    (start > 0).then_some(start..start.checked_add(count)?)
}

fn read_body(
    cursor: &mut Cursor<'_>,
    old: Range<u32>,
    new: Range<u32>,
    ended: &mut Ended,
) -> Result<Hunk, Fault> {
    let mut hunk = Hunk::new(old.start, new.start);
    let (mut old_left, mut new_left) = (old.end - old.start, new.end - new.start);
    while old_left > 0 || new_left > 0 {
        let short = Fault::ShortHunk(old_left.max(new_left));
        let (kind, text) = match cursor.peek_raw().ok_or(short)? {
            [b' ', text @ ..] => (LineKind::Context, text),
            [b'+', text @ ..] => (LineKind::Added, text),
            [b'-', text @ ..] => (LineKind::Removed, text),
            // Editors and mailers strip the space of a blank line.
            text @ (b"\n" | b"\r\n") => (LineKind::Context, text),
            [b'\\', ..] => return Err(Fault::MisplacedNoNewline),
            line if starts_next_part(line) => return Err(short),
            _ => return Err(Fault::Unmarked),
        };
        let (in_old, in_new) = (kind != LineKind::Added, kind != LineKind::Removed);
        // Applying would join two lines into one that no rule has seen.
        if (in_old && ended.old) || (in_new && ended.new) {
            return Err(Fault::MisplacedNoNewline);
        }
        old_left = old_left.checked_sub(in_old.into()).ok_or(Fault::Surplus)?;
        new_left = new_left.checked_sub(in_new.into()).ok_or(Fault::Surplus)?;
        cursor.advance();
        // The words after the backslash depend on the locale.
        if cursor.at("\\ ") {
            let text = text.strip_suffix(b"\n").filter(|text| !text.is_empty());
            hunk.push(kind, text.ok_or(Fault::MisplacedNoNewline)?);
            ended.old |= in_old;
            ended.new |= in_new;
            cursor.advance();
        } else if text.ends_with(b"\n") {
            hunk.push(kind, text);
        } else {
            hunk.push(kind, &[text, b"\n"].concat());
        }
    }
    Ok(hunk)
}

fn starts_next_part(line: &[u8]) -> bool {
    starts_with_any(line, &["@@ -", "diff -", "Index: "])
}

/// Whether a hunk that could not be read has the marks of `--word-diff`.
fn is_word_diff(body: Cursor<'_>) -> bool {
    let mut lines = body.lines().take_while(|line| !starts_next_part(line));
    lines.any(|line| {
        let has = |open, close| {
            split_once(line, open).is_some_and(|(_, rest)| split_once(rest, close).is_some())
        };
        line == b"~"
            || (!starts_with_any(line, &["+", "-"]) && (has("[-", "-]") || has("{+", "+}")))
    })
}
