//! Collecting entries into one change, in which each path appears once.

use std::collections::BTreeMap;

use super::error::Fault;
use crate::{Content, FileChange, FileStatus, Hunk, LineKind, RepoPath, Side};

#[derive(Default)]
pub(super) struct Files {
    files: Vec<FileChange>,
    /// The number of the commit that is being read.
    commit: usize,
    /// The commit that changed each path.
    changed: BTreeMap<RepoPath, usize>,
    /// The commit that renamed each path. Within one commit, another file may take its place.
    vacated: BTreeMap<RepoPath, usize>,
}

impl Files {
    pub(super) fn len(&self) -> usize {
        self.files.len()
    }

    pub(super) fn is_empty(&self) -> bool {
        self.files.is_empty()
    }

    pub(super) fn into_vec(self) -> Vec<FileChange> {
        self.files
    }

    pub(super) fn start_commit(&mut self) {
        self.commit += 1;
    }

    pub(super) fn add(&mut self, file: FileChange) -> Result<(), Fault> {
        if let Some(commit) = self.changed.insert(file.path.clone(), self.commit) {
            let last = if commit == self.commit { self.files.last_mut() } else { None };
            let deleted = last.filter(|last| is_type_change(last, &file));
            join(deleted.ok_or(Fault::ChangedTwice)?, file);
            return Ok(());
        }
        let source = if file.status == FileStatus::Renamed { file.old_path.as_ref() } else { None };
        for name in source.into_iter().chain([&file.path]) {
            let mut commits = self.changed.get(name).into_iter().chain(self.vacated.get(name));
            if commits.any(|&commit| commit != self.commit) {
                return Err(Fault::ChangedTwice);
            }
        }
        self.vacated.extend(source.map(|source| (source.clone(), self.commit)));
        self.files.push(file);
        Ok(())
    }
}

/// Git prints a file that becomes a link, say, as a deletion and an addition.
fn is_type_change(first: &FileChange, second: &FileChange) -> bool {
    (first.status, second.status) == (FileStatus::Deleted, FileStatus::Added)
        && first.path == second.path
        && first.old_mode != second.new_mode
}

fn join(deleted: &mut FileChange, added: FileChange) {
    match (deleted.whole_text(Side::Old), added.whole_text(Side::New)) {
        (Some(old), Some(new)) => {
            let mut hunk = Hunk::new(1, 1);
            hunk.push(LineKind::Removed, old.as_bytes());
            hunk.push(LineKind::Added, new.as_bytes());
            let hunks = if hunk.body().is_empty() { Vec::new() } else { vec![hunk] };
            deleted.content = Content::Text(hunks);
        }
        (_, None) => deleted.content = added.content,
        (None, _) => {}
    }
    deleted.status = FileStatus::Modified;
    deleted.new_mode = added.new_mode;
}
