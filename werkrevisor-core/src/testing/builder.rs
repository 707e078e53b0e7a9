use std::collections::BTreeMap;
use std::ops::ControlFlow;
use std::sync::Arc;

use similar::{ChangeTag, TextDiff};

use crate::{
    BinaryFormat, Change, CommitChange, CommitId, Content, DiffOnly, FileChange, FileMode,
    FileStatus, HistoryGap, Hunk, LineKind, ReadError, RepoPath, Reviewer, Screening, Snapshot,
    Source, TreeFile, text,
};

/// Builds a change, and the repository that it belongs to, from the texts of files.
#[derive(Clone, Debug, Default)]
#[must_use]
pub struct ChangeBuilder {
    change: Change,
    repository: MemorySource,
    diff_only: bool,
}

impl ChangeBuilder {
    /// An empty change in an empty repository.
    pub fn new() -> Self {
        Self::default()
    }

    /// A file that is the same at base and head.
    pub fn unchanged(mut self, path: &str, text: &str) -> Self {
        self.repository.base.insert(path.into(), text.to_owned());
        self.repository.head.insert(path.into(), text.to_owned());
        self
    }

    /// A new file.
    pub fn added(self, path: &str, text: &str) -> Self {
        self.changed(FileStatus::Added, (path, ""), (path, text))
    }

    /// A file that is gone.
    pub fn deleted(self, path: &str, text: &str) -> Self {
        self.changed(FileStatus::Deleted, (path, text), (path, ""))
    }

    /// An edited file.
    pub fn modified(self, path: &str, old: &str, new: &str) -> Self {
        self.changed(FileStatus::Modified, (path, old), (path, new))
    }

    /// A file that moved, with its texts before and after.
    pub fn renamed(self, from: &str, to: &str, old: &str, new: &str) -> Self {
        self.changed(FileStatus::Renamed, (from, old), (to, new))
    }

    /// Any other file, such as a symbolic link.
    pub fn file(mut self, file: FileChange) -> Self {
        self.change.files.push(file);
        self
    }

    /// A commit on the way to the head, which changes the files of `step`. Oldest first.
    pub fn earlier_commit(mut self, id: &str, step: Self) -> Self {
        self.change.history.commits.push(CommitChange::new(CommitId::new(id), step.change.files));
        self
    }

    /// Not all earlier commits could be read.
    pub fn history_gap(mut self, gap: HistoryGap) -> Self {
        self.change.history.gap = Some(gap);
        self
    }

    /// Leaves the repository out, as in a review of a diff text.
    pub fn diff_only(mut self) -> Self {
        self.diff_only = true;
        self
    }

    /// The change of a diff text in place of the files so far. Those are known at the tip of the
    /// base branch only, where they may hold the config.
    pub fn of_diff(mut self, change: Change) -> Self {
        (self.change, self.repository.base_tip_only) = (change, true);
        self
    }

    /// The change and its repository.
    pub fn build(self) -> (Change, Arc<dyn Source>) {
        (self.change, if self.diff_only { Arc::new(DiffOnly) } else { Arc::new(self.repository) })
    }

    /// Runs the rules of `reviewer` on the change.
    pub fn screen(self, reviewer: &Reviewer) -> Screening {
        let (change, source) = self.build();
        reviewer.screen(change, source)
    }

    fn changed(mut self, status: FileStatus, old: (&str, &str), new: (&str, &str)) -> Self {
        if status != FileStatus::Added {
            self.repository.base.insert(old.0.into(), old.1.to_owned());
        }
        if status != FileStatus::Deleted {
            self.repository.head.insert(new.0.into(), new.1.to_owned());
        }
        let mut file = FileChange::new(new.0, status, content(old.1, new.1));
        file.old_path = (old.0 != new.0).then(|| old.0.into());
        self.file(file)
    }
}

fn content(old: &str, new: &str) -> Content {
    if old != new && [old, new].iter().any(|side| text::is_binary(side.as_bytes())) {
        return Content::Binary(BinaryFormat::of(
            if new.is_empty() { old } else { new }.as_bytes(),
        ));
    }
    // Split here, because `similar` would also end a line at a lone carriage return.
    let [old, new] = [old, new].map(|text| text.split_inclusive('\n').collect::<Vec<_>>());
    let diff = TextDiff::from_slices(&old, &new);
    let number = |index: usize| u32::try_from(index + 1).unwrap_or(u32::MAX);
    let hunks = diff.grouped_ops(3).into_iter().filter_map(|ops| {
        let first = ops.first()?;
        let mut hunk = Hunk::new(number(first.old_range().start), number(first.new_range().start));
        for line in ops.iter().flat_map(|op| diff.iter_changes(op)) {
            let kind = match line.tag() {
                ChangeTag::Equal => LineKind::Context,
                ChangeTag::Delete => LineKind::Removed,
                ChangeTag::Insert => LineKind::Added,
            };
            hunk.push(kind, line.value().as_bytes());
        }
        Some(hunk)
    });
    Content::Text(hunks.collect())
}

#[derive(Clone, Debug, Default)]
struct MemorySource {
    base: BTreeMap<RepoPath, String>,
    head: BTreeMap<RepoPath, String>,
    base_tip_only: bool,
}

impl MemorySource {
    fn files(&self, snapshot: Snapshot) -> Result<&BTreeMap<RepoPath, String>, ReadError> {
        match snapshot {
            Snapshot::BaseTip => Ok(&self.base),
            _ if self.base_tip_only => Err(ReadError::NoRepository),
            Snapshot::MergeBase => Ok(&self.base),
            Snapshot::Head => Ok(&self.head),
        }
    }
}

impl Source for MemorySource {
    fn list(&self, snapshot: Snapshot) -> Result<Vec<RepoPath>, ReadError> {
        Ok(self.files(snapshot)?.keys().cloned().collect())
    }

    fn read(
        &self,
        snapshot: Snapshot,
        paths: &[&RepoPath],
        max_bytes: usize,
    ) -> Vec<Result<String, ReadError>> {
        let read = |path: &&RepoPath| match self.files(snapshot)?.get(*path) {
            None => Err(ReadError::NotFound),
            Some(text) if text.len() > max_bytes => Err(ReadError::TooLarge { max_bytes }),
            Some(text) if text::is_binary(text.as_bytes()) => Err(ReadError::NotText),
            Some(text) => Ok(text.clone()),
        };
        paths.iter().map(read).collect()
    }

    fn walk(
        &self,
        snapshot: Snapshot,
        max_bytes: usize,
        visit: &mut dyn FnMut(TreeFile<'_>) -> ControlFlow<()>,
    ) -> Result<(), ReadError> {
        for (path, text) in self.files(snapshot)? {
            if text.len() > max_bytes {
                return Err(ReadError::TooLarge { max_bytes });
            }
            if visit(TreeFile { path, mode: FileMode::Regular, bytes: text.as_bytes() }).is_break()
            {
                break;
            }
        }
        Ok(())
    }
}
