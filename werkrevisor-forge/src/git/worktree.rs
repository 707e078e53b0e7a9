//! Work that is not committed: from `HEAD` to the index, and from there to the files on disk.

mod disk;

use std::collections::{BTreeMap, BTreeSet};
use std::env;
use std::ops::ControlFlow;
use std::sync::atomic::AtomicBool;

use disk::Disk;
use gix::ObjectId;
use gix::dir::entry::{Kind, Status};
use gix::dir::walk::{Action, Delegate, EmissionMode};
use gix::index::entry::{Flags, Stage};
use gix::worktree::IndexPersistedOrInMemory;
use werkrevisor_core::InputLimit;

use super::error::{GitError, Stop, failed};
use super::objects::Objects;
use super::tree::{self, Delta, Entry};

/// How much of the uncommitted work in a repository counts.
#[derive(Clone, Copy)]
pub(super) enum Work<'a> {
    /// What a commit would record.
    Staged(&'a gix::Repository),
    /// What it would record after `git add --all`.
    All(&'a gix::Repository),
}

impl Work<'_> {
    /// What it changes in the tree `head`. The new contents go into the memory of `objects`.
    pub(super) fn deltas(
        self,
        objects: &mut Objects,
        head: Option<ObjectId>,
    ) -> Result<Vec<Delta>, Stop> {
        let (Self::Staged(repo) | Self::All(repo)) = self;
        let index = index_of(repo)?;
        // A clone made with `--no-checkout` has no index. Its files are not deleted.
        if head.is_some() && !index.path().exists() {
            return Ok(Vec::new());
        }
        let mut staged = staged(objects, &index, head)?;
        if let Self::All(_) = self {
            return with_unstaged(repo, objects, &index, staged);
        }
        if index.entries().iter().any(|entry| entry.stage() != Stage::Unconflicted) {
            return Err(GitError::Unmerged.into());
        }
        // A commit leaves out what `git add --intent-to-add` has only announced.
        let announced = entries(&index).filter(|(_, it)| it.flags.contains(Flags::INTENT_TO_ADD));
        let announced: BTreeSet<_> = announced.map(|(path, _)| path).collect();
        for delta in staged.iter_mut().filter(|delta| announced.contains(&*delta.path)) {
            delta.new = None;
        }
        staged.retain(|delta| delta.old != delta.new);
        Ok(staged)
    }
}

/// For git, a relative `GIT_INDEX_FILE` starts at the top of the checkout. For gix it starts in the
/// current folder, so a hook that has changed its folder would find nothing staged.
fn index_of(repo: &gix::Repository) -> Result<IndexPersistedOrInMemory, GitError> {
    let named = env::var_os("GIT_INDEX_FILE").filter(|path| !path.is_empty());
    let Some((top, named)) = repo.workdir().zip(named) else {
        return Ok(repo.index_or_empty().map_err(failed("read the index"))?.into());
    };
    let (path, hash) = (top.join(named), repo.object_hash());
    let index = gix::index::File::at_or_default(path, hash, false, <_>::default());
    Ok(index.map_err(failed("read the index"))?.into())
}

/// `staged`, and on top of it what differs between the index and the files on disk.
fn with_unstaged(
    repo: &gix::Repository,
    objects: &mut Objects,
    index: &gix::index::State,
    staged: Vec<Delta>,
) -> Result<Vec<Delta>, Stop> {
    // Each new file is one of the change, unless it only left the index.
    let untracked = untracked(repo, index, InputLimit::MAX_FILES + staged.len())?;

    let mut disk = Disk::new(repo, index)?;
    let mut suspects = Vec::new();
    for (path, entry) in entries(index) {
        // Outside a sparse checkout, or set aside by the user.
        if !entry.flags.intersects(Flags::SKIP_WORKTREE | Flags::ASSUME_VALID) {
            let is_settled =
                entry.stage() == Stage::Unconflicted && !entry.flags.contains(Flags::INTENT_TO_ADD);
            suspects.extend(disk.inspect(
                path,
                stored(entry),
                is_settled.then_some(&entry.stat),
            )?);
        }
    }
    for path in untracked {
        suspects.extend(disk.inspect(&path, None, None)?);
    }
    Ok(tree::compose(staged, disk.load(objects, suspects)?))
}

/// One entry per path. Which side of a conflict it is does not matter: the file on disk decides.
fn entries(index: &gix::index::State) -> impl Iterator<Item = (&[u8], &gix::index::Entry)> {
    let paths = index.entries().chunk_by(|a, b| a.path(index) == b.path(index));
    paths.filter_map(<[_]>::first).map(|entry| (&**entry.path(index), entry))
}

fn stored(entry: &gix::index::Entry) -> Option<Entry> {
    Entry::new(entry.mode.to_tree_entry_mode()?, entry.id)
}

fn staged(
    objects: &Objects,
    index: &gix::index::State,
    head: Option<ObjectId>,
) -> Result<Vec<Delta>, Stop> {
    // The index remembers its tree for as long as nothing is staged.
    if index.tree().is_some_and(|tree| tree.num_entries.is_some() && Some(tree.id) == head) {
        return Ok(Vec::new());
    }
    let mut indexed = BTreeMap::new();
    for (path, entry) in entries(index) {
        if entry.mode.is_sparse() {
            let below = tree::list(objects, Some(entry.id))?;
            indexed.extend(below.into_iter().map(|(rest, entry)| ([path, &rest].concat(), entry)));
        } else {
            indexed.extend(stored(entry).map(|entry| (path.to_vec(), entry)));
        }
    }
    let mut deltas = Vec::new();
    for (path, old) in tree::list(objects, head)? {
        let new = indexed.remove(&path);
        if new != Some(old) {
            deltas.push(Delta::new(path, Some(old), new));
        }
    }
    deltas.extend(indexed.into_iter().map(|(path, new)| Delta::new(path, None, Some(new))));
    Ok(deltas)
}

/// The paths that are neither in the index nor ignored.
fn untracked(
    repo: &gix::Repository,
    index: &gix::index::State,
    max: usize,
) -> Result<Vec<Vec<u8>>, Stop> {
    let failed = failed("look for untracked files");
    let options = repo.dirwalk_options().map_err(&failed)?.emit_untracked(EmissionMode::Matching);
    let mut found = Untracked { paths: Vec::new(), max };
    repo.dirwalk(index, None::<&str>, &AtomicBool::new(false), options, &mut found)
        .map_err(&failed)?;
    if found.paths.len() > max {
        return Err(Stop::TooLarge(InputLimit::Files));
    }
    Ok(found.paths)
}

struct Untracked {
    paths: Vec<Vec<u8>>,
    max: usize,
}

impl Delegate for Untracked {
    fn emit(&mut self, entry: gix::dir::EntryRef<'_>, _: Option<Status>) -> Action {
        if entry.status == Status::Untracked
            && matches!(entry.disk_kind, Some(Kind::File | Kind::Symlink | Kind::Repository))
        {
            self.paths.push(entry.rela_path.to_vec());
        }
        if self.paths.len() > self.max { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
    }
}
