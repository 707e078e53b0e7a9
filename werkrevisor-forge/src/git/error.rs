//! Why a repository gives no change.

use std::path::PathBuf;

use werkrevisor_core::InputLimit;
use werkrevisor_core::internal::text;

/// Why a repository gives no change. Each message names the cause and the way out.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum GitError {
    /// Neither the folder nor one above it is a repository.
    #[error("the folder {dir:?} is not in a git repository; run this inside a clone")]
    NotARepository {
        /// Where the search began.
        dir: PathBuf,
    },
    /// A name stands for no commit.
    #[error(
        "`{revision}` names no commit; check the spelling (`git branch --all` lists the branches), \
         or get it with `git fetch`; a range is given as `--base` and `--head`"
    )]
    UnknownRevision {
        /// The name as it was given.
        revision: String,
    },
    /// No base was named, and there is no usual one.
    #[error("there is no default branch to compare with; pass `--base` with a branch or commit")]
    NoDefaultBranch,
    /// The two histories have no commit in common.
    #[error(
        "`{base}` and `{head}` have no commit in common; pass `--base` with the branch that the \
         change started from"
    )]
    NoMergeBase {
        /// The name of the base.
        base: String,
        /// The name of the head.
        head: String,
    },
    /// A shallow clone ends before the two histories meet.
    #[error(
        "this shallow clone lacks the merge base of `{base}` and `{head}`; run \
         `git fetch --unshallow`"
    )]
    ShallowMergeBase {
        /// The name of the base.
        base: String,
        /// The name of the head.
        head: String,
    },
    /// A shallow clone ends before a parent that is needed.
    #[error(
        "this shallow clone ends before `{revision}`; run `git fetch --unshallow`, or \
         `git fetch --deepen=N` for N more commits"
    )]
    ShallowParent {
        /// The name of the parent, such as `HEAD~1`.
        revision: String,
    },
    /// A name stands for no commit in a shallow clone, which often holds a single branch.
    #[error(
        "`{revision}` names no commit in this shallow clone; check the spelling, or run \
         `git fetch --unshallow origin \"+refs/heads/*:refs/remotes/origin/*\"`"
    )]
    ShallowRevision {
        /// The name as it was given.
        revision: String,
    },
    /// The index holds several versions of a file, so nothing can be committed yet.
    #[error(
        "some files still have conflicts (`git status` lists them); resolve and `git add` them"
    )]
    Unmerged,
    /// A commit, tree or blob is not in the repository.
    #[error(
        "object {id} is missing; in a partial clone run `git fetch --refetch --no-filter`, \
         otherwise check the repository with `git fsck`"
    )]
    MissingObject {
        /// The object's full id.
        id: String,
    },
    /// The branches are stored in a reftable, and the `git` program could not read them.
    #[error(
        "this repository keeps its branches in a reftable, which takes git 2.45 or later on the \
         PATH ({cause}); install it, or clone with `--ref-format=files`"
    )]
    Reftable {
        /// What went wrong with `git`.
        cause: String,
    },
    /// The repository is damaged or not readable.
    #[error("could not {action}: {cause}; check the repository with `git status` and `git fsck`")]
    Unreadable {
        /// What was tried.
        action: String,
        /// What went wrong.
        cause: String,
    },
}

/// Why loading a change ends early.
#[derive(Debug)]
pub(super) enum Stop {
    TooLarge(InputLimit),
    Failed(GitError),
}

impl From<GitError> for Stop {
    fn from(error: GitError) -> Self {
        Self::Failed(error)
    }
}

/// Turns an error of gix or the system into [`GitError::Unreadable`].
pub(super) fn failed<E>(action: &str) -> impl Fn(E) -> GitError
where
    E: std::error::Error + 'static,
{
    move |error| {
        let error: &(dyn std::error::Error + 'static) = &error;
        let cause = error.downcast_ref().map_or(error, gix::Error::probable_cause);
        unreadable(action, &cause.to_string())
    }
}

/// [`GitError::Unreadable`], safe to show although file names come from the change's author.
pub(super) fn unreadable(action: &str, cause: &str) -> GitError {
    let (action, cause) = (text::printable(action).into(), text::printable(cause).into());
    GitError::Unreadable { action, cause }
}
