//! The hunks between two texts, as `git diff` cuts them by default.

use std::hash::{Hash, Hasher};
use std::ops::Range;

use gix::diff::blob::{Algorithm, InternedInput, Token, TokenSource, diff_with_slider_heuristics};
use werkrevisor_core::{Hunk, LineKind};

const CONTEXT_LINES: u32 = 3;

/// Compared eight bytes at a time: nearly every line has a twin, and musl compares byte by byte.
#[derive(Clone, Copy, Default, Eq)]
struct Line<'a>(&'a [u8]);

impl PartialEq for Line<'_> {
    fn eq(&self, other: &Self) -> bool {
        let [(one, one_rest), (two, two_rest)] = [self.0, other.0].map(<[u8]>::as_chunks::<8>);
        one.iter().eq(two) && one_rest.iter().eq(two_rest)
    }
}

impl Hash for Line<'_> {
    fn hash<H: Hasher>(&self, state: &mut H) {
        state.write(self.0);
    }
}

impl AsRef<[u8]> for Line<'_> {
    fn as_ref(&self) -> &[u8] {
        self.0
    }
}

pub(super) fn between(old: &[u8], new: &[u8]) -> Vec<Hunk> {
    if old == new {
        return Vec::new();
    }
    if old.is_empty() || new.is_empty() {
        let mut hunk = Hunk::new(1, 1);
        hunk.push(LineKind::Removed, old);
        hunk.push(LineKind::Added, new);
        return vec![hunk];
    }

    let mut input = InternedInput::default();
    input.reserve(old.estimate_tokens(), new.estimate_tokens());
    input.update_before(old.tokenize().map(Line));
    input.update_after(new.tokenize().map(Line));
    let edits: Vec<_> = diff_with_slider_heuristics(Algorithm::Myers, &input).hunks().collect();
    let push = |hunk: &mut Hunk, kind, lines: &[Token], range: Range<u32>| {
        for &line in lines.iter().take(range.end as usize).skip(range.start as usize) {
            hunk.push(kind, input.interner[line].0);
        }
    };
    let groups = edits.chunk_by(|a, b| b.before.start - a.before.end <= 2 * CONTEXT_LINES);
    let hunks = groups.filter_map(|edits| {
        let first = edits.first()?;
        let lead = first.before.start.min(CONTEXT_LINES);
        let mut next = first.before.start - lead;
        let mut hunk = Hunk::new(next + 1, first.after.start.saturating_sub(lead) + 1);
        for edit in edits {
            push(&mut hunk, LineKind::Context, &input.before, next..edit.before.start);
            push(&mut hunk, LineKind::Removed, &input.before, edit.before.clone());
            push(&mut hunk, LineKind::Added, &input.after, edit.after.clone());
            next = edit.before.end;
        }
        push(&mut hunk, LineKind::Context, &input.before, next..next + CONTEXT_LINES);
        Some(hunk)
    });
    hunks.collect()
}
