//! Finding the commits that a list of defects names.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use werkrevisor_forge::{Commit, GitError, Repository};

use crate::eval::defects::{Defect, Entry};
use crate::eval::scoring::SkippedCase;

/// Where the repositories of the list are.
pub(super) enum Clones {
    /// All commits are in this one.
    One(Repository),
    /// Each is below this folder.
    Below(PathBuf),
}

/// A commit that is at hand, with all its known defects.
pub(super) struct Listed {
    pub(super) name: String,
    pub(super) repository: Repository,
    pub(super) commit: Commit,
    pub(super) defects: Vec<Defect>,
}

impl Clones {
    /// Each commit of `entries` once, however its id is abbreviated, and those that are missing.
    pub(super) fn find(&self, entries: Vec<Entry>) -> (Vec<Listed>, Vec<SkippedCase>) {
        let (mut listed, mut skipped) = (Vec::<Listed>::new(), Vec::new());
        let mut opened = HashMap::new();
        for Entry { repository: name, commit: id, defect } in entries {
            let repository = opened.entry(name.clone()).or_insert_with(|| self.open(&name)).clone();
            match repository.and_then(|it| Ok((commit(&it, &id)?, it))) {
                Ok((commit, repository)) => {
                    let is_same = |it: &&mut Listed| it.commit.id == commit.id;
                    match listed.iter_mut().find(is_same) {
                        Some(known) => known.defects.extend(defect),
                        None => listed.push(Listed {
                            name,
                            repository,
                            commit,
                            defects: Vec::from_iter(defect),
                        }),
                    }
                }
                Err(cause) => {
                    let case = SkippedCase { repository: name, commit: id, cause };
                    if !skipped.contains(&case) {
                        skipped.push(case);
                    }
                }
            }
        }
        (listed, skipped)
    }

    fn open(&self, name: &str) -> Result<Repository, String> {
        let dir = match self {
            Self::One(repository) => return Ok(repository.clone()),
            Self::Below(dir) => dir,
        };
        let stems = [name, &name.replace('/', "+"), name.rsplit('/').next().unwrap_or(name)];
        let mut folders = stems
            .iter()
            .flat_map(|stem| ["", ".git", "/repo"].map(|end| dir.join(format!("{stem}{end}"))));
        let folder = folders.find(|folder| is_repository(folder)).ok_or_else(|| {
            format!("the repository is missing; clone it to {}", dir.join(name).display())
        })?;
        Repository::discover(&folder).map_err(|error| error.to_string())
    }
}

/// A plain folder would be taken for the repository that it lies in.
fn is_repository(folder: &Path) -> bool {
    folder.join(".git").exists()
        || (folder.join("HEAD").is_file() && folder.join("objects").is_dir())
}

fn commit(repository: &Repository, id: &str) -> Result<Commit, String> {
    let missing = || "the repository lacks this commit; check its id, or fetch it".to_owned();
    match repository.history(Some(id), 1) {
        Ok(mut commits) => commits.pop().ok_or_else(missing),
        Err(GitError::UnknownRevision { .. }) => Err(missing()),
        Err(error) => Err(error.to_string()),
    }
}
