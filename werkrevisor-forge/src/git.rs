//! Turns a local git repository into a [`Change`].
//!
//! Commits are compared by their raw trees and blobs, so neither a `.gitattributes` in the change
//! nor the user's diff settings can hide a line. Nothing is written but a mirror's refs.

mod base_tip;
mod content;
mod error;
mod history;
mod hunks;
mod objects;
mod peek;
mod refs;
mod remote;
mod renames;
mod revert;
mod revision;
mod similarity;
mod source;
mod steps;
mod tree;
mod worktree;

use std::path::Path;
use std::sync::Arc;
use std::{env, fmt};

pub use error::GitError;
use error::{Stop, failed};
use gix::ObjectId;
pub use history::{Commit, Replayer};
use objects::SharedObjects;
use source::{Snapshots, Trees};
use tree::Delta;
use werkrevisor_core::{Change, CommitId, Source};
use worktree::Work;

/// Settings that take precedence over the user's.
const CONFIG_OVERRIDES: [&str; 2] = [
    // Mixed line endings are a reason to refuse a commit, not a review.
    "core.safecrlf=false",
    // A checkout that another user owns has large files too, and sizes are checked before loading.
    "gitoxide.objects.allocLimitIfReducedTrust=0",
];

/// A local git repository.
#[derive(Clone)]
pub struct Repository {
    shared: Arc<gix::ThreadSafeRepository>,
}

/// A change, and the files around it.
#[derive(Clone)]
#[non_exhaustive]
pub struct Comparison {
    /// Everything between the merge base and the head.
    pub change: Change,
    /// The files at the tip of the base, at the merge base and at the head.
    pub source: Arc<dyn Source>,
}

impl Repository {
    /// Opens the repository that `dir` is in.
    ///
    /// It may belong to another user. Commands named in its config are not run then.
    pub fn discover(dir: &Path) -> Result<Self, GitError> {
        let not_found = || GitError::NotARepository { dir: dir.to_owned() };
        let start = dir.canonicalize().ok().filter(|dir| dir.is_dir()).ok_or_else(not_found)?;
        let mut found = false;
        let opened = gix::ThreadSafeRepository::discover_opts(start, <_>::default(), |open, _| {
            found = true;
            with_our_settings(open)
        });
        match opened {
            Ok(shared) => Ok(Self { shared: Arc::new(shared) }),
            Err(error) if found => Err(failed("open the repository")(error)),
            Err(_) => Err(not_found()),
        }
    }

    /// Opens the repository that git would commit to: that of `GIT_DIR`, which git sets for a hook
    /// where it is needed, or else the one that the current folder is in.
    pub fn of_this_process() -> Result<Self, GitError> {
        if env::var_os("GIT_DIR").is_none_or(|dir| dir.is_empty()) {
            return Self::discover(Path::new("."));
        }
        let opened = gix::ThreadSafeRepository::open_with_environment_overrides(".", |open, _| {
            with_our_settings(open)
        });
        Ok(Self { shared: Arc::new(opened.map_err(failed("open the repository of GIT_DIR"))?) })
    }

    /// The top of the checkout; `None` for a bare repository.
    pub fn work_dir(&self) -> Option<&Path> {
        self.shared.work_tree.as_deref()
    }

    /// Whether the clone lacks the older part of its history.
    pub fn is_shallow(&self) -> bool {
        revision::is_shallow(&self.local())
    }

    /// `owner/name`, from the URL of the remote `origin`.
    pub fn name(&self) -> Option<String> {
        let repo = self.local();
        remote::project_name(&repo.config_snapshot().string("remote.origin.url")?)
    }

    /// The change from the merge base of `base` and `head` to `head`.
    ///
    /// Without `base`, it is the default branch. Without `head`, it is `HEAD` with all work that is
    /// not committed, as `git add --all` would stage it.
    pub fn compare(&self, base: Option<&str>, head: Option<&str>) -> Result<Comparison, GitError> {
        let repo = self.local();
        let head_id = revision::head(&repo, head)?;
        let (base_name, base_tip) = match base {
            Some(name) => (name.to_owned(), Some(revision::resolve(&repo, name)?)),
            None => match revision::default_branch(&repo)? {
                Some((name, id)) => (name, Some(id)),
                None if head_id.is_none() => (String::new(), None),
                None => return Err(GitError::NoDefaultBranch),
            },
        };
        let names = (base_name.as_str(), head.unwrap_or("HEAD"));
        let merge_base = base_tip.zip(head_id).map(|ids| revision::merge_base(&repo, ids, names));
        let commits = Commits { base_tip, merge_base: merge_base.transpose()?, head: head_id };

        let checkout = (head.is_none() && repo.workdir().is_some()).then_some(Work::All(&repo));
        let objects = SharedObjects::new(&repo);
        let mut comparison = commits.compare(&objects, checkout)?;
        if let Some((base, head)) = commits.merge_base.zip(head_id) {
            let change = &mut comparison.change;
            (change.title, change.description) = history::describe(&repo, base, head)?;
            if base != head && change.exceeded.is_none() {
                let range = steps::Range { base_tip, merge_base: base, head };
                change.history = range.load(&repo, &objects.lock(), change.uncommitted);
            }
        }
        Ok(comparison)
    }

    /// What `git commit` would record: the index against `HEAD`, which is also the base.
    ///
    /// `GIT_INDEX_FILE` names another index, as it does in the hooks of `git commit --all`.
    pub fn staged(&self) -> Result<Comparison, GitError> {
        let repo = self.local();
        let head = revision::head(&repo, None)?;
        let commits = Commits { base_tip: head, merge_base: head, head };
        commits.compare(&SharedObjects::new(&repo), Some(Work::Staged(&repo)))
    }

    /// The files as they are now: [`Snapshot::Head`](werkrevisor_core::Snapshot::Head) is `HEAD`
    /// with all work that is not committed.
    pub fn current_files(&self) -> Result<Arc<dyn Source>, GitError> {
        let repo = self.local();
        let head = revision::head(&repo, None)?;
        let commits = Commits { base_tip: head, merge_base: head, head };
        let checkout = repo.workdir().is_some().then_some(Work::All(&repo));
        Ok(commits.compare(&SharedObjects::new(&repo), checkout)?.source)
    }

    /// The `last` commits along the first parents of `head` or `HEAD`, newest first.
    ///
    /// In a shallow clone the oldest one may name a parent that was not fetched. Replaying it
    /// gives [`GitError::ShallowParent`].
    pub fn history(&self, head: Option<&str>, last: usize) -> Result<Vec<Commit>, GitError> {
        let repo = self.local();
        history::first_parents(&repo, revision::head(&repo, head)?, last)
    }

    /// A reader of many commits in a row. Use one per thread.
    pub fn replayer(&self) -> Replayer {
        Replayer::new(self.local())
    }

    /// A handle for this thread.
    fn local(&self) -> gix::Repository {
        let mut repo = self.shared.to_thread_local();
        // A replace ref would show other content than a merge brings in.
        repo.objects.ignore_replacements = true;
        repo
    }
}

impl fmt::Debug for Repository {
    // The config stays out: the URL of a remote may hold a token.
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Repository").field(&self.shared.git_dir()).finish()
    }
}

impl fmt::Debug for Comparison {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Comparison").field("change", &self.change).finish_non_exhaustive()
    }
}

/// The commits of a comparison. `None` stands for the empty tree.
#[derive(Clone, Copy)]
struct Commits {
    base_tip: Option<ObjectId>,
    merge_base: Option<ObjectId>,
    head: Option<ObjectId>,
}

impl Commits {
    /// Compares the merge base with the head, and with the work in `checkout` on top of it.
    fn compare(
        self,
        shared: &SharedObjects,
        checkout: Option<Work<'_>>,
    ) -> Result<Comparison, GitError> {
        let objects = &mut *shared.lock();
        let tree_of = |commit: Option<ObjectId>| commit.map(|id| objects.tree_of(id)).transpose();
        let trees = Trees {
            base_tip: tree_of(self.base_tip)?,
            merge_base: tree_of(self.merge_base)?,
            head: tree_of(self.head)?,
        };

        let work = checkout.map(|work| work.deltas(objects, trees.head));
        let work: Result<Vec<Delta>, Stop> = work.unwrap_or(Ok(Vec::new()));
        let uncommitted = !work.as_ref().is_ok_and(Vec::is_empty);
        let source = Snapshots::new(shared.clone(), trees, work.as_deref().unwrap_or_default());

        let files = work.and_then(|work| {
            let deltas = tree::compose(tree::diff(objects, trees.merge_base, trees.head)?, work);
            content::load(objects, renames::detect(objects, deltas)?)
        });
        let mut change = match files {
            Ok(files) => Change::new(files),
            Err(Stop::TooLarge(limit)) => Change::too_large(limit),
            Err(Stop::Failed(error)) => return Err(error),
        };
        change.base = self.merge_base.map(commit_id);
        change.head = self.head.map(commit_id);
        change.uncommitted = uncommitted;
        Ok(Comparison { change, source: Arc::new(source) })
    }
}

fn with_our_settings(options: gix::open::Options) -> gix::open::Options {
    options.object_store_slots(<_>::default()).config_overrides(CONFIG_OVERRIDES)
}

fn commit_id(id: ObjectId) -> CommitId {
    CommitId::new(id.to_string())
}
