//! The place where a finding was fixed.

use std::collections::HashSet;

use serde::{Deserialize, Serialize};
use werkrevisor_core::{MAX_FILE_BYTES, ReadError, Recheck, RepoPath, Snapshot, Source};

use super::lines::Lines;

/// Stands before and after a file, so that lines that go from either end leave a gap like any other.
const EDGE: &str = "\0";
const MAX_MOVED_FILES: usize = 100;

/// Lines that the model names as a fix, and that were not there when it raised the finding.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Fix {
    path: RepoPath,
    /// None for a file that is gone.
    lines: Option<Lines>,
    /// How often they stood in the file before.
    before: usize,
}

impl Fix {
    /// The place that `recheck` names, if it differs between the heads of `then` and `now`.
    pub(crate) fn new(recheck: &Recheck, then: &dyn Source, now: &dyn Source) -> Option<Self> {
        let path = recheck.path.clone()?;
        let (before, text) = match (read(then, &path), read(now, &path)) {
            (Ok(before), Ok(text)) => (before, text),
            // A file under a new name is no fix, by either name.
            (Err(ReadError::NotFound), Ok(text)) => (only_in(then, now)?, text),
            (Ok(before), Err(ReadError::NotFound)) => {
                let has_moved = Lines::of(before.lines().filter(|it| *it != EDGE))?
                    .occur_in(only_in(now, then)?.lines());
                return (!has_moved).then_some(Self { path, lines: None, before: 0 });
            }
            _ => return None,
        };
        let lines = Vec::from_iter(text.lines());
        let count = lines.len().checked_sub(2)?;
        let first = recheck.start_line.map_or(1, |it| it as usize);
        let last =
            recheck.end_line.or(recheck.start_line).map_or(count, |it| it as usize).min(count);
        if !(1..=last).contains(&first) {
            return None;
        }
        let with_edges = first - usize::from(first == 1)..=last + usize::from(last == count);
        let new = |range| Lines::first_new(lines.get(range)?, &text, &before);
        let lines = new(first..=last).or_else(|| new(with_edges))?;
        Some(Self { path, before: lines.count_in(before.lines()), lines: Some(lines) })
    }

    pub(super) fn is_there(&self, source: &dyn Source) -> bool {
        match (read(source, &self.path), &self.lines) {
            (Ok(text), Some(lines)) => lines.count_in(text.lines()) > self.before,
            (text, lines) => text == Err(ReadError::NotFound) && lines.is_none(),
        }
    }
}

fn read(source: &dyn Source, path: &RepoPath) -> Result<String, ReadError> {
    let text = source.read_one(Snapshot::Head, path, MAX_FILE_BYTES)?;
    Ok(format!("{EDGE}\n{}\n{EDGE}\n", text.strip_suffix('\n').unwrap_or(&text)))
}

/// The texts of the files that `one` has and `other` lacks, unless they are too many.
fn only_in(one: &dyn Source, other: &dyn Source) -> Option<String> {
    let shared: HashSet<_> = other.list(Snapshot::Head).ok()?.into_iter().collect();
    let mut paths = one.list(Snapshot::Head).ok()?;
    paths.retain(|path| !shared.contains(path));
    (paths.len() <= MAX_MOVED_FILES)
        .then(|| paths.iter().filter_map(|path| read(one, path).ok()).collect())
}

#[cfg(test)]
mod tests {
    use werkrevisor_core::testing::ChangeBuilder;

    use super::*;

    #[test]
    fn only_what_has_changed_at_the_named_place_is_a_fix() {
        let head = |path, text| ChangeBuilder::new().added(path, text).build().1;
        let then = head("a", "one\ntwo\nthree\n");
        for (file, text, named, lines, is_fix) in [
            ("a", "one\nnew\ntwo\nthree\n", "a", [2, 2], true),
            ("a", "one\nnew\ntwo\nthree\n", "a", [3, 4], false),
            ("a", "one\nthree\n", "a", [1, 2], true),
            ("a", "one\ntwo\n", "a", [2, 2], true),
            ("a", "  one\n\n  two\nthree", "a", [1, 99], false),
            ("a", "new\n", "a", [7, 9], false),
            ("b", "one\ntwo\nthree\n", "a", [1, 3], false),
            ("b", "one\ntwo\nthree\n", "b", [1, 3], false),
            ("b", "other\n", "a", [1, 3], true),
            ("b", "other\n", "b", [1, 1], true),
        ] {
            let mut recheck = Recheck::default();
            (recheck.path, [recheck.start_line, recheck.end_line]) =
                (Some(named.into()), lines.map(Some));
            let now = head(file, text);
            let fix = Fix::new(&recheck, &*then, &*now);
            assert_eq!(fix.is_some(), is_fix, "{text:?} {named} {lines:?}");
            assert!(fix.is_none_or(|fix| fix.is_there(&*now) && !fix.is_there(&*then)));
        }
    }
}
