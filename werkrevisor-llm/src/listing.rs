//! One file as the model sees it: a heading, then lines with their numbers on both sides.
//!
//! Context is woven into the diff, so that no line is sent twice.

use std::fmt::Write;

use werkrevisor_core::internal::text::{is_unprintable, printable};
use werkrevisor_core::{
    FileChange, FileMode, FileStatus, Hunk, LineEnding, LineKind, RepoPath, Seen, Side,
};

use crate::line_set::LineSet;

/// Stands where lines of the file are left out.
const GAP: &str = "...\n";

/// The text for one file, or for a part of it.
#[derive(Clone, Debug)]
pub(crate) struct Listing {
    pub(crate) path: RepoPath,
    /// What the model gets of a changed file; none for a file that is only context.
    pub(crate) seen: Option<Seen>,
    /// What happened to the file.
    pub(crate) status: String,
    pub(crate) lines: String,
    /// For each of `lines`, the line at the head that it shows, if any.
    pub(crate) numbers: Vec<Option<u32>>,
}

impl Listing {
    /// The hunks of `file`.
    pub(crate) fn of_diff(file: &FileChange) -> Self {
        let seen = if file.status == FileStatus::Added { Seen::Full } else { Seen::Diff };
        Self::with_context(file, "", &LineSet::default(), seen)
    }

    /// The hunks of `file` among the `shown` lines of its `text` at the head.
    pub(crate) fn with_context(file: &FileChange, text: &str, shown: &LineSet, seen: Seen) -> Self {
        let Writer { text: lines, numbers, .. } = weave(file.hunks(), text, shown);
        Self { path: file.path.clone(), seen: Some(seen), status: status(file), lines, numbers }
    }

    /// The `shown` lines of a file that did not change.
    pub(crate) fn unchanged(path: RepoPath, text: &str, shown: &LineSet) -> Self {
        let Writer { text: lines, numbers, .. } = weave(&[], text, shown);
        Self { path, seen: None, status: "unchanged, shown as context".into(), lines, numbers }
    }

    /// The listing as the file `number` of a prompt.
    pub(crate) fn write_to(&self, prompt: &mut String, number: usize) {
        let path = printable(self.path.as_str());
        let _ = write!(prompt, "\n## File {number}: {path}\n{}\n{}", self.status, self.lines);
    }

    /// What it adds to a prompt at most, with its mention in a rule's note.
    pub(crate) fn bytes(&self) -> usize {
        printable(self.path.as_str()).len() + self.status.len() + self.lines.len() + 32
    }
}

/// The size of all `listings` in a prompt.
pub(crate) fn bytes(listings: &[Listing]) -> usize {
    listings.iter().map(Listing::bytes).sum()
}

/// Adds one line of code to a prompt.
pub(crate) fn push_code(text: &mut String, code: &str) {
    if code.bytes().fold(true, |plain, byte| plain & matches!(byte, b'\t' | b' '..=b'~')) {
        text.push_str(code);
    } else {
        // Spelled out, these can neither begin a line of their own nor carry unseen instructions.
        for c in code.chars() {
            if c != '\t' && is_unprintable(c) {
                text.extend(c.escape_default());
            } else {
                text.push(c);
            }
        }
    }
}

fn status(file: &FileChange) -> String {
    let mut status = file.status.as_str().to_owned();
    if let Some(old_path) = &file.old_path {
        let _ = write!(status, " from {}", printable(old_path.as_str()));
    }
    let _ = match (file.old_mode, file.new_mode) {
        (Some(old), Some(new)) if old != new => {
            write!(status, ", {} to {}", old.as_str(), new.as_str())
        }
        (_, Some(mode)) | (Some(mode), None) if mode != FileMode::Regular => {
            write!(status, ", {}", mode.as_str())
        }
        _ => Ok(()),
    };
    status
}

fn weave(hunks: &[Hunk], text: &str, shown: &LineSet) -> Writer {
    let last_in_diff =
        hunks.last().map_or(0, |hunk| hunk.range(Side::Old).end.max(hunk.range(Side::New).end));
    let last = text.lines().count().max(last_in_diff.saturating_sub(1) as usize);
    let mut writer =
        Writer { text: String::new(), numbers: Vec::new(), width: last.to_string().len(), next: 1 };
    // Else a change of nothing but line endings would look like no change.
    let has = |ending| hunks.iter().flat_map(Hunk::lines).any(|line| line.ending == ending);
    let mark_crlf = has(LineEnding::CrLf) && has(LineEnding::Lf);

    let mut context =
        (1..u32::MAX).zip(text.lines()).filter(|(number, _)| shown.contains(*number)).peekable();
    // The first line after the latest hunk, on the old and the new side.
    let mut resume = (1, 1);
    for hunk in hunks.iter().map(Some).chain([None]) {
        let until = hunk.map_or(u32::MAX, |hunk| hunk.range(Side::New).start);
        while let Some((new, code)) = context.next_if(|(number, _)| *number < until) {
            if let Some(beyond) = new.checked_sub(resume.1) {
                writer.skip_to(new);
                writer.line(
                    Some(beyond.saturating_add(resume.0)),
                    Some(new),
                    LineKind::Context,
                    code,
                    "",
                );
            }
        }
        let Some(hunk) = hunk else { break };
        writer.skip_to(until);
        for line in hunk.lines() {
            let ending = match line.ending {
                LineEnding::CrLf if mark_crlf => "\\r",
                LineEnding::None => "\n\\ no newline at the end",
                _ => "",
            };
            let ending = match line.encoding_remark {
                Some(remark) if line.kind != LineKind::Context => &format!("{ending}\n{remark}"),
                _ => ending,
            };
            writer.line(line.old, line.new, line.kind, line.text, ending);
        }
        resume = (hunk.range(Side::Old).end, hunk.range(Side::New).end);
    }
    if writer.next as usize <= text.lines().count() {
        writer.gap();
    }
    writer
}

struct Writer {
    text: String,
    numbers: Vec<Option<u32>>,
    width: usize,
    /// The number at the head that the next line has, unless there is a gap.
    next: u32,
}

impl Writer {
    fn gap(&mut self) {
        self.text.push_str(GAP);
        self.numbers.push(None);
    }

    fn skip_to(&mut self, number: u32) {
        if number > self.next {
            self.gap();
        }
        self.next = number;
    }

    fn number(&mut self, number: Option<u32>) {
        let digits = number.map_or(0, |number| number.max(1).ilog10() as usize + 1);
        self.text.extend(std::iter::repeat_n(' ', self.width.saturating_sub(digits)));
        if let Some(number) = number {
            let _ = write!(self.text, "{number}");
        }
        self.text.push(' ');
    }

    fn line(
        &mut self,
        old: Option<u32>,
        new: Option<u32>,
        kind: LineKind,
        code: &str,
        ending: &str,
    ) {
        self.number(old);
        self.number(new);
        self.text.push(kind.marker());
        push_code(&mut self.text, code);
        self.text.extend([ending, "\n"]);
        self.numbers.push(new);
        self.numbers.extend(ending.matches('\n').map(|_| None));
        self.next = new.map_or(self.next, |number| number.saturating_add(1));
    }
}

#[cfg(test)]
mod tests {
    use werkrevisor_core::testing::ChangeBuilder;

    use super::*;

    #[test]
    fn a_change_of_nothing_but_the_encoding_shows() {
        let diff = b"--- a/a\n+++ b/a\n@@ -1 +1 @@\n-caf\xc3\xa9\n+caf\xe9\n";
        let change = werkrevisor_core::Change::from_diff(diff).unwrap();
        assert_eq!(
            Listing::of_diff(&change.files[0]).lines,
            "1   -café\n  1 +café\n\\ not UTF-8: 1 byte shown as Latin-1, the first at column 4\n"
        );
    }

    #[test]
    fn context_keeps_both_numbers_and_gaps_are_marked() {
        let old: String = (1..=20).map(|number| format!("l{number}\n")).collect();
        let new = old.replace("l8\n", "");
        let (change, _) = ChangeBuilder::new().modified("a", &old, &new).build();
        let shown = LineSet::from_iter([1..=1, 10..=11, 15..=15]);
        let listing = Listing::with_context(&change.files[0], &new, &shown, Seen::Excerpt);
        assert_eq!(
            listing.lines,
            " 1  1  l1\n...\n 5  5  l5\n 6  6  l6\n 7  7  l7\n 8    -l8\n 9  8  l9\n10  9  l10\n11 10  l11\n\
             12 11  l12\n...\n16 15  l16\n...\n"
        );
        let numbers = listing.numbers.iter().map(|number| number.unwrap_or(0));
        assert_eq!(Vec::from_iter(numbers), [1, 0, 5, 6, 7, 0, 8, 9, 10, 11, 0, 15, 0]);
    }
}
