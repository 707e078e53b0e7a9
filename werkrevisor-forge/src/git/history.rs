//! Past commits, their messages, and each of them as a change.

use gix::ObjectId;
use gix::odb::pack::cache::lru::MemoryCappedHashmap;
use gix::revision::walk::Sorting;
use werkrevisor_core::CommitId;
use werkrevisor_core::internal::text;

use super::error::{GitError, failed};
use super::objects::{SharedObjects, missing};
use super::{Commits, Comparison, commit_id, revision};

/// How many subjects describe a change of several commits.
const MAX_SUBJECTS: usize = 50;
/// The size of each of a replayer's two caches.
const CACHE_BYTES: usize = 16 << 20;

/// A commit in the history of a branch.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Commit {
    /// Its id.
    pub id: CommitId,
    /// Its first parent. `None` only for a root commit, also in a shallow clone.
    pub parent: Option<CommitId>,
    /// The subject of its message. Untrusted.
    pub title: String,
    /// The rest of its message. Untrusted.
    pub body: String,
}

/// Turns commits into changes, and keeps its caches from one to the next.
///
/// Neighbouring commits share most of their objects, so a run of them is the quickest.
pub struct Replayer {
    repo: gix::Repository,
    objects: SharedObjects,
}

impl Replayer {
    pub(super) fn new(mut repo: gix::Repository) -> Self {
        repo.object_cache_size(CACHE_BYTES);
        repo.objects.set_pack_cache(|| Box::new(MemoryCappedHashmap::new(CACHE_BYTES)));
        Self { objects: SharedObjects::new(&repo), repo }
    }

    /// `commit` against its first parent, or against the empty tree if it has none.
    pub fn replay(&mut self, commit: &Commit) -> Result<Comparison, GitError> {
        let parent = commit.parent.as_ref().map(object_id).transpose()?;
        if parent.is_some_and(|id| is_cut_off(&self.repo, id)) {
            return Err(GitError::ShallowParent { revision: format!("{}~1", commit.id.short()) });
        }
        let head = Some(object_id(&commit.id)?);
        let commits = Commits { base_tip: parent, merge_base: parent, head };
        let mut comparison = commits.compare(&self.objects, None)?;
        comparison.change.title.clone_from(&commit.title);
        comparison.change.description.clone_from(&commit.body);
        Ok(comparison)
    }
}

pub(super) fn first_parents(
    repo: &gix::Repository,
    head: Option<ObjectId>,
    last: usize,
) -> Result<Vec<Commit>, GitError> {
    let mut commits = Vec::new();
    let mut next = head;
    while let Some(id) = next.filter(|&id| commits.len() < last && !is_cut_off(repo, id)) {
        let (commit, parents) = read(repo, id)?;
        commits.push(commit);
        next = parents.first().copied();
    }
    Ok(commits)
}

/// The title and the description of the commits after `base` up to `head`.
pub(super) fn describe(
    repo: &gix::Repository,
    base: ObjectId,
    head: ObjectId,
) -> Result<(String, String), GitError> {
    if base == head {
        return Ok(<_>::default());
    }
    let (newest, parents) = read(repo, head)?;
    if parents == [base] {
        return Ok((newest.title, newest.body));
    }
    // A shallow clone may end the walk early. The subjects up to there are description enough.
    let newest_first = Sorting::ByCommitTime(<_>::default());
    let walk = repo.rev_walk([head]).with_hidden([base]).sorting(newest_first).all();
    let commits = walk.into_iter().flatten().map_while(|info| read(repo, info.ok()?.id).ok());
    let mut subjects: Vec<_> =
        commits.take(MAX_SUBJECTS + 1).map(|(commit, _)| format!("- {}", commit.title)).collect();
    if subjects.len() <= 1 {
        return Ok((newest.title, newest.body));
    }
    if let Some(surplus) = subjects.get_mut(MAX_SUBJECTS) {
        *surplus = "- … and earlier commits".into();
    }
    Ok((newest.title, subjects.join("\n")))
}

/// A commit with all the parents that it names, fetched or not.
pub(super) fn read(
    repo: &gix::Repository,
    id: ObjectId,
) -> Result<(Commit, Vec<ObjectId>), GitError> {
    let object = repo.try_find_object(id).map_err(failed("read a commit"))?;
    let object = object.ok_or_else(|| missing(id))?;
    let commit = gix::objs::CommitRef::from_bytes(&object.data, id.kind());
    let commit = commit.map_err(failed("read a commit"))?;
    let parents: Vec<_> = commit.parents().collect();

    let message = text::decode(commit.message);
    let mut lines = message.trim().lines();
    let subject: Vec<_> = lines.by_ref().map(str::trim).take_while(|it| !it.is_empty()).collect();
    let body: Vec<_> = lines.skip_while(|line| line.trim().is_empty()).collect();
    let (id, parent) = (commit_id(id), parents.first().copied().map(commit_id));
    Ok((Commit { id, parent, title: subject.join(" "), body: body.join("\n") }, parents))
}

/// Whether `commit` lies beyond the end of a shallow clone.
fn is_cut_off(repo: &gix::Repository, commit: ObjectId) -> bool {
    !repo.has_object(commit) && revision::is_shallow(repo)
}

pub(super) fn object_id(id: &CommitId) -> Result<ObjectId, GitError> {
    ObjectId::from_hex(id.as_str().as_bytes())
        .map_err(|_| GitError::UnknownRevision { revision: id.to_string() })
}
