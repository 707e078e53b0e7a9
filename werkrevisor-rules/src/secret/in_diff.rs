//! The secrets in a file's hunks, with their lines.

use std::collections::HashSet;

use werkrevisor_core::{FileChange, Hunk, LineKind, Side};

use crate::secret_scan::{self, Certainty, Found, private_key};

/// What authors write to tell a scanner that a value is harmless, in lowercase.
const ALLOW_MARKS: [&str; 10] = [
    "werkrevisor:allow",
    "gitleaks:allow",
    "betterleaks:allow",
    "trufflehog:ignore",
    "allowlist secret",
    "allowlist nextline secret",
    "ggignore",
    "nosec",
    "nosecret",
    "notsecret",
];

/// A secret on one line of a diff.
pub(super) struct Hit {
    pub(super) value: String,
    pub(super) name: &'static str,
    pub(super) certainty: Certainty,
    pub(super) kind: LineKind,
    /// Its number at the head.
    pub(super) line: Option<u32>,
    /// Whether the author marks it as harmless.
    pub(super) is_marked: bool,
}

impl Hit {
    pub(super) fn is_added_secret(&self) -> bool {
        self.kind == LineKind::Added && self.certainty >= Certainty::Likely
    }

    /// A key that seems too short counts, since the edge of a hunk may have cut it off.
    pub(super) fn is_confidential(&self) -> bool {
        self.certainty >= Certainty::Likely || self.name == private_key::NAME
    }
}

pub(super) fn hits(file: &FileChange) -> Vec<Hit> {
    let suspects = file.hunks().iter().filter(|hunk| !secret_scan::secrets(hunk.body()).is_empty());
    suspects
        .flat_map(|hunk| [Side::Old, Side::New].map(|side| on_side(hunk, side)))
        .flatten()
        .collect()
}

fn on_side(hunk: &Hunk, side: Side) -> Vec<Hit> {
    let text = hunk.text(side);
    let found = most_certain(secret_scan::secrets(&text));
    if found.is_empty() {
        return Vec::new();
    }
    let lines: Vec<_> = hunk.lines().filter(|line| line.number(side).is_some()).collect();
    let ends: Vec<_> = memchr::memchr_iter(b'\n', text.as_bytes()).collect();
    let index_of = |offset: usize| ends.partition_point(|&end| end < offset);
    let taken: HashSet<_> = found.iter().map(|it| index_of(it.span.start)).collect();
    let mut marked = HashSet::new();
    for index in allow_marks(&text).into_iter().map(index_of) {
        marked.insert(index);
        if !taken.contains(&index) {
            marked.insert(index + 1);
        }
    }
    let hit = |found: Found| {
        let line = lines.get(index_of(found.span.start))?;
        Some(Hit {
            is_marked: marked.contains(&index_of(found.anchor)),
            value: text.get(found.span)?.to_owned(),
            name: found.name,
            certainty: found.certainty,
            kind: line.kind,
            line: line.new,
        })
    };
    found.into_iter().filter_map(hit).collect()
}

/// Of findings that overlap, the most certain one, and of equals the one with the later keyword.
fn most_certain(mut found: Vec<Found>) -> Vec<Found> {
    found.dedup_by(|next, kept| {
        let overlaps = next.span.start < kept.span.end;
        if overlaps && next.certainty >= kept.certainty && kept.certainty != Certainty::Certain {
            std::mem::swap(next, kept);
        }
        overlaps
    });
    found
}

/// The offsets of the marks that stand as words of their own, unlike the one in `nanoseconds`.
fn allow_marks(text: &str) -> Vec<usize> {
    let text = text.to_ascii_lowercase();
    let is_letter = |at: usize| text.as_bytes().get(at).is_some_and(u8::is_ascii_alphanumeric);
    let marks = ALLOW_MARKS.iter().flat_map(|mark| text.match_indices(mark));
    let words =
        marks.filter(|&(at, mark)| !is_letter(at.wrapping_sub(1)) && !is_letter(at + mark.len()));
    words.map(|(at, _)| at).collect()
}
