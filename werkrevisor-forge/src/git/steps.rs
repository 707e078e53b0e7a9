//! What each commit of a change did on its own.

use std::collections::{HashMap, HashSet};

use gix::ObjectId;
use gix::revision::walk::Sorting;
use werkrevisor_core::internal::text;
use werkrevisor_core::{
    CommitChange, Content, FileChange, History, HistoryGap, Hunk, InputLimit, LineKind, Side,
};

use super::error::Stop;
use super::objects::{LARGE_BLOB, Objects};
use super::tree::{self, Delta};
use super::{content, history, renames};

const MAX_COMMITS: usize = 1000;
/// The most that is loaded for all commits together.
const MAX_LOADED_BYTES: u64 = 2 * InputLimit::MAX_BYTES as u64;
/// What a changed path counts for, beside its name and content.
const PATH_COST: u64 = 1024;

/// The commits that `head` has and the base has not.
pub(super) struct Range {
    pub(super) base_tip: Option<ObjectId>,
    pub(super) merge_base: ObjectId,
    pub(super) head: ObjectId,
}

impl Range {
    /// The commits before the head, and the head too if it is not the last step.
    pub(super) fn load(
        &self,
        repo: &gix::Repository,
        objects: &Objects,
        with_head: bool,
    ) -> History {
        let mut history = History::default();
        let ids = self.newest_first(repo, &mut history.gap);
        let mut loader = Loader { objects, bytes_left: MAX_LOADED_BYTES };
        for id in ids.into_iter().rev().filter(|&id| with_head || id != self.head) {
            match loader.commit(repo, id) {
                Ok(commit) => history.commits.push(commit),
                Err(Stop::Failed(_)) => history.gap = Some(HistoryGap::Unreadable),
                Err(Stop::TooLarge(_)) => {
                    history.gap = Some(HistoryGap::TooLarge);
                    break;
                }
            }
        }
        history
    }

    fn newest_first(&self, repo: &gix::Repository, gap: &mut Option<HistoryGap>) -> Vec<ObjectId> {
        if history::read(repo, self.head).is_ok_and(|(_, parents)| parents == [self.merge_base]) {
            return vec![self.head];
        }
        // The tip, because after merges in both directions one merge base does not hide all of it.
        let walk =
            repo.rev_walk([self.head]).with_hidden([self.base_tip.unwrap_or(self.merge_base)]);
        let Ok(walk) = walk.sorting(Sorting::ByCommitTime(<_>::default())).all() else {
            *gap = Some(HistoryGap::Unreadable);
            return Vec::new();
        };
        let mut ids = Vec::new();
        for info in walk {
            match info {
                Ok(info) if ids.len() < MAX_COMMITS => ids.push(info.id),
                other => {
                    *gap = Some(other.map_or(HistoryGap::Unreadable, |_| HistoryGap::TooLarge));
                    break;
                }
            }
        }
        ids
    }
}

struct Loader<'a> {
    objects: &'a Objects,
    bytes_left: u64,
}

impl Loader<'_> {
    fn commit(&mut self, repo: &gix::Repository, id: ObjectId) -> Result<CommitChange, Stop> {
        let (commit, parents) = history::read(repo, id)?;
        let tree = Some(self.objects.tree_of(id)?);
        let files = if parents.len() > 1 {
            self.merge(&parents, tree)?
        } else {
            let parent = parents.first().map(|&id| self.objects.tree_of(id)).transpose()?;
            let deltas = self.deltas(parent, tree)?;
            self.pay_for_content(&deltas)?;
            content::load(self.objects, renames::detect(self.objects, deltas)?)?
        };
        Ok(CommitChange::new(commit.id, files))
    }

    /// What the author wrote while merging: the lines that are new against every parent.
    fn merge(
        &mut self,
        parents: &[ObjectId],
        tree: Option<ObjectId>,
    ) -> Result<Vec<FileChange>, Stop> {
        let mut sides = Vec::new();
        let mut differing_parents = HashMap::<Vec<u8>, usize>::new();
        for &parent in parents {
            let deltas = self.deltas(Some(self.objects.tree_of(parent)?), tree)?;
            for delta in deltas.iter().filter(|delta| delta.new.is_some()) {
                *differing_parents.entry(delta.path.clone()).or_default() += 1;
            }
            sides.push(deltas);
        }
        let mut own: Option<Vec<FileChange>> = None;
        for mut deltas in sides {
            deltas.retain(|delta| differing_parents.get(&delta.path) == Some(&parents.len()));
            self.pay_for_content(&deltas)?;
            let mut files = content::load(self.objects, deltas)?;
            for (file, so_far) in files.iter_mut().zip(own.iter().flatten()) {
                keep_shared_additions(file, so_far);
            }
            own = Some(files);
        }
        Ok(own.unwrap_or_default())
    }

    /// The paths that differ, sorted.
    fn deltas(&mut self, old: Option<ObjectId>, new: Option<ObjectId>) -> Result<Vec<Delta>, Stop> {
        let deltas = tree::compose(tree::diff(self.objects, old, new)?, Vec::new());
        self.pay(deltas.iter().map(|delta| PATH_COST + delta.path.len() as u64).sum())?;
        Ok(deltas)
    }

    fn pay_for_content(&mut self, deltas: &[Delta]) -> Result<(), Stop> {
        let entries = deltas.iter().flat_map(|delta| [delta.old, delta.new]).flatten();
        for entry in entries.filter(|entry| entry.is_file()) {
            let size = self.objects.size(entry.id)?;
            if size < LARGE_BLOB {
                self.pay(size)?;
            } else {
                // Of a large binary file, only the start is ever loaded.
                let start = self.objects.blob_start(entry.id, size)?;
                self.pay(if text::is_binary(&start) { start.len() as u64 } else { size })?;
            }
        }
        Ok(())
    }

    fn pay(&mut self, bytes: u64) -> Result<(), Stop> {
        let left = self.bytes_left.checked_sub(bytes);
        self.bytes_left = left.ok_or(Stop::TooLarge(InputLimit::Bytes))?;
        Ok(())
    }
}

/// Leaves `file` with the added lines that `other` adds too. The rest of its new side is context.
fn keep_shared_additions(file: &mut FileChange, other: &FileChange) {
    let Content::Text(hunks) = &mut file.content else { return };
    let shared: HashSet<u32> = other.added_lines().map(|(number, _)| number).collect();
    for hunk in hunks.iter_mut() {
        let start = hunk.range(Side::New).start;
        let mut own = Hunk::new(start, start);
        for line in hunk.lines() {
            let Some(number) = line.new else { continue };
            let kind = if shared.contains(&number) { line.kind } else { LineKind::Context };
            own.push(kind, [line.text, line.ending.as_str()].concat().as_bytes());
        }
        *hunk = own;
    }
    hunks.retain(|hunk| hunk.added() > 0);
}
