//! Which commits of a branch a change takes back. Only the patch tells, never a message.

use std::borrow::Cow;

use gix::ObjectId;
use jiff::Timestamp;
use werkrevisor_core::CommitId;
use werkrevisor_core::internal::text;
use werkrevisor_gate::forge::Reverted;

use super::error::{GitError, Stop, failed};
use super::history::{first_parents, object_id};
use super::objects::{LARGE_BLOB, Objects, SharedObjects};
use super::tree::{self, Delta, Entry};
use super::{Commits, Repository, commit_id, hunks, revision};

impl Repository {
    /// The run among the `last` commits of `tip` that `head` takes back, and does nothing else.
    pub(crate) fn reverted_by(
        &self,
        head: &CommitId,
        tip: &CommitId,
        last: usize,
    ) -> Result<Option<Reverted>, GitError> {
        let repo = self.local();
        let (head_id, tip_id) = (object_id(head)?, object_id(tip)?);
        let fork = revision::merge_base(&repo, (tip_id, head_id), (tip.as_str(), head.as_str()))?;
        // One more, for the state before the oldest.
        let history = first_parents(&repo, Some(tip_id), last + 1)?;
        let in_the_head = history.iter().skip_while(|commit| commit.id != commit_id(fork));
        let line: Vec<_> =
            in_the_head.map(|commit| object_id(&commit.id)).collect::<Result<_, _>>()?;

        let objects = SharedObjects::new(&repo);
        let found = find(&objects.lock(), &line, fork, head_id);
        let (run, before) = match found {
            Ok(Some(found)) => found,
            Ok(None) | Err(Stop::TooLarge(_)) => return Ok(None),
            Err(Stop::Failed(error)) => return Err(error),
        };
        let (Some(&newest), Some(&oldest)) = (run.first(), run.last()) else { return Ok(None) };
        let oldest = repo.find_commit(oldest).map_err(failed("read a commit"))?;
        let seconds = oldest.time().map_err(failed("read a commit"))?.seconds;
        let commits =
            Commits { base_tip: Some(before), merge_base: Some(before), head: Some(newest) };
        Ok(Some(Reverted {
            commits: run.iter().copied().map(commit_id).collect(),
            since: Timestamp::from_second(seconds).unwrap_or_default(),
            change: commits.compare(&objects, None)?.change,
        }))
    }
}

/// The run in `line`, which has its newest commit first, and the commit before it.
fn find<'a>(
    objects: &Objects,
    line: &'a [ObjectId],
    fork: ObjectId,
    head: ObjectId,
) -> Result<Option<(&'a [ObjectId], ObjectId)>, Stop> {
    let between = |old, new| -> Result<Vec<Delta>, Stop> {
        let deltas = tree::diff(objects, Some(objects.tree_of(old)?), Some(objects.tree_of(new)?))?;
        Ok(tree::compose(deltas, Vec::new()))
    };
    // Read backwards, a revert is the patch that it takes back.
    let undone = between(head, fork)?;
    let is_undone = |it: &Delta| undone.binary_search_by(|own| own.path.cmp(&it.path)).is_ok();
    // The newest commit from which on all have kept to those paths.
    let mut start = 0;
    for (end, &before) in line.iter().enumerate().skip(1) {
        let own = match between(before, line[end - 1]) {
            Err(Stop::TooLarge(_)) => Vec::new(),
            other => other?,
        };
        if own.is_empty() || !own.iter().all(is_undone) {
            start = end;
        }
        for newest in (start..end).rev() {
            if is_same_patch(objects, &between(before, line[newest])?, &undone)? {
                return Ok(Some((&line[newest..end], before)));
            }
        }
    }
    Ok(None)
}

fn is_same_patch(objects: &Objects, one: &[Delta], other: &[Delta]) -> Result<bool, GitError> {
    let outline =
        |it: &Delta| (it.path.clone(), it.old.map(|old| old.mode), it.new.map(|new| new.mode));
    if one.is_empty() || !one.iter().map(outline).eq(other.iter().map(outline)) {
        return Ok(false);
    }
    for (one, other) in one.iter().zip(other).filter(|(a, b)| (a.old, a.new) != (b.old, b.new)) {
        // A later commit has changed another part of the file.
        let edits = edits_of(objects, one)?;
        if edits.is_none() || edits != edits_of(objects, other)? {
            return Ok(false);
        }
    }
    Ok(true)
}

/// The hunks of an edited text, with their context and without their line numbers.
fn edits_of(objects: &Objects, delta: &Delta) -> Result<Option<Vec<String>>, GitError> {
    let text_of = |entry: Option<Entry>| match entry {
        Some(entry) if entry.is_file() && objects.size(entry.id)? < LARGE_BLOB => {
            objects.blob(entry.id).map(|bytes| (!text::is_binary(&bytes)).then_some(bytes))
        }
        _ => Ok(None),
    };
    let bodies = |(old, new): (Cow<'_, [u8]>, Cow<'_, [u8]>)| {
        hunks::between(&old, &new).iter().map(|hunk| hunk.body().to_owned()).collect()
    };
    Ok(text_of(delta.old)?.zip(text_of(delta.new)?).map(bodies))
}
