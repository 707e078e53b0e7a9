//! The place where a finding was fixed.

use serde::{Deserialize, Serialize};
use werkrevisor_core::{MAX_FILE_BYTES, ReadError, Recheck, RepoPath, Snapshot, Source};

use super::lines::Lines;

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
    /// The place that `recheck` names, if it differs from the file's text `before`.
    pub(crate) fn new(
        recheck: &Recheck,
        before: Option<&str>,
        source: &dyn Source,
    ) -> Option<Self> {
        let path = recheck.path.clone()?;
        let text = match source.read_one(Snapshot::Head, &path, MAX_FILE_BYTES) {
            Err(ReadError::NotFound) => {
                return before.map(|_| Self { path, lines: None, before: 0 });
            }
            text => text.ok()?,
        };
        let last = recheck.end_line.or(recheck.start_line).unwrap_or(u32::MAX);
        let named = (1..=last)
            .zip(text.lines())
            .skip_while(|(number, _)| Some(*number) < recheck.start_line);
        let before = before.unwrap_or_default();
        let lines = Lines::first_new(named.map(|(_, line)| line), &text, before)?;
        Some(Self { path, before: lines.count_in(before.lines()), lines: Some(lines) })
    }

    pub(crate) fn has_lines(&self) -> bool {
        self.lines.is_some()
    }

    pub(super) fn is_there(&self, source: &dyn Source) -> bool {
        match (source.read_one(Snapshot::Head, &self.path, MAX_FILE_BYTES), &self.lines) {
            (Ok(text), Some(lines)) => lines.count_in(text.lines()) > self.before,
            (text, lines) => text == Err(ReadError::NotFound) && lines.is_none(),
        }
    }
}
