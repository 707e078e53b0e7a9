//! A bare copy of a forge's repository, from which pull requests are compared.
//!
//! The `git` program fetches, because it knows the host's proxy and certificate settings.

mod fetching;
mod keeping;
mod merging;

use std::fs::{DirBuilder, File};
use std::io;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, PoisonError};
use std::time::Duration;

use async_trait::async_trait;
use fetching::{Writer, remove_leftovers};
use keeping::Use;
pub use keeping::prune_mirrors;
use werkrevisor_core::{CommitId, RepoPath, Source};
use werkrevisor_gate::forge::{Compared, ForgeError, Lifecycle, Mirror, PullRequest, Reverted};

use crate::git::{Comparison, GitError, Repository};
use crate::remote::{GitAccess, Remote};

/// A forge's API may know a head a moment before its git does.
const WAITS: [Duration; 2] = [Duration::from_secs(1), Duration::from_secs(3)];
/// The file in a mirror that its writer locks.
const LOCK: &str = "werkrevisor.lock";
/// The base that was fetched or forgotten last. Without any ref, git would fetch everything anew.
const KEPT_REF: &str = "refs/werkrevisor/kept";

pub(crate) struct GitMirror {
    remote: Arc<dyn Remote>,
    dir: PathBuf,
    /// The pull requests whose heads come along with the next fetch.
    expected: Mutex<Vec<u64>>,
}

/// What to fetch, and what to compare then.
#[derive(Clone)]
struct Job {
    dir: PathBuf,
    number: u64,
    refspecs: Vec<String>,
    /// For the heads of the expected pull requests.
    extra_refspecs: Vec<String>,
    recorded_base: Option<CommitId>,
    base_tip: Option<CommitId>,
    head: CommitId,
}

#[async_trait]
impl Mirror for GitMirror {
    async fn change(&self, pull_request: &PullRequest) -> Result<Compared, ForgeError> {
        let job = self.job(pull_request)?;
        let mut waits = WAITS.into_iter();
        loop {
            let (job, access) = (job.clone(), self.remote.git_access().await?);
            match (blocking(move || job.run(&access)).await, waits.next()) {
                (Err(ForgeError::Unavailable(_)), Some(wait)) => tokio::time::sleep(wait).await,
                (result, _) => return result,
            }
        }
    }

    async fn tip(&self, branch: &str) -> Result<CommitId, ForgeError> {
        let told = self.remote.recent_commits(branch).await?.into_iter().next();
        let lost =
            || ForgeError::Unavailable("git did not fetch the base branch; run again".into());
        let told =
            told.filter(|it| is_commit_id(it) && !branch.contains([':', '*'])).ok_or_else(lost)?;
        let (dir, access) = (self.dir.clone(), self.remote.git_access().await?);
        let refspecs = [format!("+refs/heads/{branch}:{KEPT_REF}")];
        blocking(move || {
            let _use = Use::of(&dir).map_err(unusable(&dir))?;
            let writer = Writer::wait_for(&dir).map_err(unusable(&dir))?;
            let kept = || existing(&dir)?.target_of(KEPT_REF);
            if kept().as_ref() != Some(&told) {
                writer.fetch(&access, &refspecs, &told)?;
            }
            kept().ok_or_else(lost)
        })
        .await
    }

    async fn conflicts(
        &self,
        tip: &CommitId,
        head: &CommitId,
    ) -> Result<Vec<RepoPath>, ForgeError> {
        let (dir, sides) = (self.dir.clone(), [tip.clone(), head.clone()]);
        self.read(move |_| {
            Ok(merging::merge(&dir, &sides)?.map(|it| it.conflicts).unwrap_or_default())
        })
        .await
    }

    async fn clean_merge(&self, commit: &CommitId) -> Result<Option<[CommitId; 2]>, ForgeError> {
        let (dir, commit) = (self.dir.clone(), commit.clone());
        self.read(move |mirror| {
            let (tree, parents) = mirror.tree_and_parents(&commit).map_err(refused)?;
            let Ok(parents) = <[CommitId; 2]>::try_from(parents) else { return Ok(None) };
            let merged = merging::merge(&dir, &parents)?;
            Ok(merged
                .is_some_and(|it| it.conflicts.is_empty() && it.tree == tree)
                .then_some(parents))
        })
        .await
    }

    async fn files_at(&self, commit: &CommitId) -> Result<Arc<dyn Source>, ForgeError> {
        let (dir, commit) = (self.dir.clone(), commit.clone());
        let access = self.remote.git_access().await?;
        self.read(move |mirror| {
            let in_use = Use::of(&dir).map_err(unusable(&dir))?;
            let at =
                |mirror: &Repository| mirror.compare(Some(commit.as_str()), Some(commit.as_str()));
            let found = match at(mirror) {
                // A forced push has replaced it, and this mirror is newer.
                Err(_) if is_commit_id(&commit) => {
                    let writer = Writer::wait_for(&dir).map_err(unusable(&dir))?;
                    writer.fetch(&access, &[commit.to_string()], &commit)?;
                    Repository::discover(&dir).and_then(|mirror| at(&mirror))
                }
                found => found,
            };
            Ok(in_use.while_reading(found.map_err(refused)?.source))
        })
        .await
    }

    async fn history(&self, tip: &CommitId, last: usize) -> Result<Vec<CommitId>, ForgeError> {
        let tip = tip.clone();
        let commits =
            self.read(move |mirror| mirror.history(Some(tip.as_str()), last).map_err(refused));
        Ok(commits.await?.into_iter().map(|commit| commit.id).collect())
    }

    async fn reverted_by(
        &self,
        head: &CommitId,
        tip: &CommitId,
        last: usize,
    ) -> Result<Option<Reverted>, ForgeError> {
        let (head, tip) = (head.clone(), tip.clone());
        self.read(move |mirror| mirror.reverted_by(&head, &tip, last).map_err(refused)).await
    }

    fn expect(&self, numbers: &[u64]) {
        numbers.clone_into(&mut self.expected.lock().unwrap_or_else(PoisonError::into_inner));
    }

    async fn forget(&self, number: u64) -> Result<(), ForgeError> {
        let dir = self.dir.clone();
        blocking(move || forget(&dir, number)).await
    }
}

impl GitMirror {
    pub(crate) fn new(remote: Arc<dyn Remote>, dir: PathBuf) -> Self {
        Self { remote, dir, expected: Mutex::default() }
    }

    /// Asks about commits that were fetched before.
    async fn read<T: Send + 'static>(
        &self,
        ask: impl FnOnce(&Repository) -> Result<T, ForgeError> + Send + 'static,
    ) -> Result<T, ForgeError> {
        let dir = self.dir.clone();
        blocking(move || {
            let _use = Use::of(&dir).map_err(unusable(&dir))?;
            let pruned = || ForgeError::Unavailable("the mirror was just pruned; run again".into());
            ask(&existing(&dir).ok_or_else(pruned)?)
        })
        .await
    }

    fn job(&self, pull_request: &PullRequest) -> Result<Job, ForgeError> {
        let PullRequest { number, head, base_branch, recorded_base, lifecycle, .. } = pull_request;
        let recorded_base =
            if *lifecycle != Lifecycle::Open { recorded_base.as_ref() } else { None };
        if !recorded_base.into_iter().chain([head]).all(is_commit_id)
            || base_branch.contains([':', '*'])
        {
            return Err(ForgeError::Refused(
                "the forge names a commit or a branch that git cannot have".into(),
            ));
        }
        let base_tip = pull_request.base_tip.clone();
        let [base_ref, head_ref] = refs_of(*number);
        Ok(Job {
            dir: self.dir.clone(),
            number: *number,
            refspecs: vec![
                format!("+refs/heads/{base_branch}:{base_ref}"),
                format!("+refs/heads/{base_branch}:{KEPT_REF}"),
                format!("+{}:{head_ref}", self.remote.head_ref(*number)),
            ],
            // Where the forge does not tell the tip, each of them has to fetch anyway.
            extra_refspecs: base_tip.as_ref().map_or_else(Vec::new, |_| self.heads_beside(*number)),
            recorded_base: recorded_base.cloned(),
            base_tip,
            head: head.clone(),
        })
    }

    /// They are patterns, because a plain ref that the forge lacks would fail the whole fetch.
    fn heads_beside(&self, number: u64) -> Vec<String> {
        let expected = self.expected.lock().unwrap_or_else(PoisonError::into_inner);
        let refspec = |&other| {
            let [_, head_ref] = refs_of(other);
            format!("+{}*:{head_ref}*", self.remote.head_ref(other))
        };
        expected.iter().filter(|other| **other != number).map(refspec).collect()
    }
}

impl Job {
    fn run(&self, access: &GitAccess) -> Result<Compared, ForgeError> {
        let in_use = Use::of(&self.dir).map_err(unusable(&self.dir))?;
        let (mirror, tip) = self.up_to_date().map_or_else(|| self.fetch(access), Ok)?;
        let tip = self.recorded_base.clone().unwrap_or(tip);
        match mirror.compare(Some(tip.as_str()), Some(self.head.as_str())) {
            Ok(Comparison { change, source }) => {
                Ok(Compared { change, source: in_use.while_reading(source), tip })
            }
            Err(GitError::UnknownRevision { .. } | GitError::MissingObject { .. }) => {
                Err(ForgeError::Unavailable(format!(
                    "the forge's git does not have the head {}; run again",
                    self.head
                )))
            }
            Err(error) => Err(refused(error)),
        }
    }

    /// The mirror and the base's tip, if a fetch would bring nothing.
    ///
    /// Git moves a ref only once all its objects are there.
    fn up_to_date(&self) -> Option<(Repository, CommitId)> {
        let (tip, mirror) = (self.base_tip.clone()?, existing(&self.dir)?);
        let is_at = |name: &str, commit| mirror.target_of(name).as_ref() == Some(commit);
        let [base_ref, head_ref] = refs_of(self.number);
        let has_tip = is_at(&base_ref, &tip) || is_at(KEPT_REF, &tip);
        (has_tip && is_at(&head_ref, &self.head)).then_some((mirror, tip))
    }

    fn fetch(&self, access: &GitAccess) -> Result<(Repository, CommitId), ForgeError> {
        let writer = Writer::wait_for(&self.dir).map_err(unusable(&self.dir))?;
        // The writer before may have brought this head along.
        if let Some(fetched) = self.up_to_date() {
            return Ok(fetched);
        }
        let all = [&self.refspecs[..], &self.extra_refspecs].concat();
        match writer.fetch(access, &all, &self.head) {
            // What is wrong with another pull request must not fail this one.
            Err(_) if !self.extra_refspecs.is_empty() => {
                writer.fetch(access, &self.refspecs, &self.head)?;
            }
            result => result?,
        }
        let mirror = Repository::discover(&self.dir).map_err(refused)?;
        let [base_ref, _] = refs_of(self.number);
        let lost =
            || ForgeError::Unavailable("git did not fetch the base branch; run again".into());
        let tip = mirror.target_of(&base_ref).ok_or_else(lost)?;
        Ok((mirror, tip))
    }
}

fn forget(dir: &Path, number: u64) -> Result<(), ForgeError> {
    if !dir.exists() {
        return Ok(());
    }
    let _use = Use::of(dir).map_err(unusable(dir))?;
    let _writer = Writer::wait_for(dir).map_err(unusable(dir))?;
    let Some(mirror) = existing(dir) else { return Ok(()) };
    let [base_ref, head_ref] = refs_of(number);
    let drop_refs = || {
        mirror.remove_ref(&base_ref, Some(KEPT_REF))?;
        mirror.remove_ref(&head_ref, None)
    };
    let dropped = match drop_refs() {
        Err(_) if remove_leftovers(dir) > 0 => drop_refs(),
        result => result,
    };
    dropped.map_err(refused)
}

/// The repository in `dir` itself, and never one around it.
fn existing(dir: &Path) -> Option<Repository> {
    is_made(dir).then(|| Repository::discover(dir).ok())?
}

/// An `init` that was killed has made only some of the parts.
fn is_made(dir: &Path) -> bool {
    ["HEAD", "refs", "objects"].iter().all(|part| dir.join(part).exists())
}

/// The base's and the head's. Each pull request has its own, so that concurrent runs do not move each other's.
fn refs_of(number: u64) -> [String; 2] {
    ["base", "head"].map(|end| format!("refs/werkrevisor/{number}/{end}"))
}

pub(crate) fn is_commit_id(id: &CommitId) -> bool {
    matches!(id.as_str().len(), 40 | 64) && id.as_str().bytes().all(|byte| byte.is_ascii_hexdigit())
}

async fn blocking<T: Send + 'static>(
    work: impl FnOnce() -> Result<T, ForgeError> + Send + 'static,
) -> Result<T, ForgeError> {
    let done = tokio::task::spawn_blocking(work).await;
    done.map_err(|error| ForgeError::Unavailable(error.to_string()))?
}

fn refused(error: GitError) -> ForgeError {
    ForgeError::Refused(error.to_string())
}

fn unusable(dir: &Path) -> impl Fn(io::Error) -> ForgeError {
    move |error| {
        let way_out = "check [cache] dir, or a server's data_dir";
        ForgeError::Refused(format!("cannot use {}: {error}; {way_out}", dir.display()))
    }
}

/// Creates a folder that only its owner can enter.
pub fn private_dir(dir: &Path) -> io::Result<()> {
    let mut builder = DirBuilder::new();
    #[cfg(unix)]
    std::os::unix::fs::DirBuilderExt::mode(&mut builder, 0o700);
    builder.recursive(true).create(dir)
}

/// Waits for the lock on `path`, which holds until the file is dropped or the process ends.
pub(crate) fn locked(path: &Path) -> io::Result<File> {
    let file = File::options().read(true).append(true).create(true).open(path)?;
    file.lock()?;
    Ok(file)
}
