use std::fs::{self, File, TryLockError};
use std::io::{self, ErrorKind, Write};
use std::path::{Path, PathBuf};
use std::sync::OnceLock;

use async_trait::async_trait;
use werkrevisor_gate::forge::PullRequest;
use werkrevisor_gate::{GateState, GateStore, StoreError};

use crate::address::Hosted;
use crate::mirror::{locked, private_dir};

/// Names the format of the files.
const FOLDER: &str = "gate-1";

/// One file of JSON for each pull request of a repository.
#[derive(Debug)]
pub struct FileStore {
    dir: PathBuf,
    _turn: Option<File>,
    /// The lock on merging in the repository, once it is taken.
    merging: OnceLock<File>,
}

impl FileStore {
    /// The store for `repository` inside of `dir`.
    pub fn new(dir: &Path, repository: &Hosted) -> Self {
        Self { dir: dir.join(FOLDER).join(repository.key()), _turn: None, merging: OnceLock::new() }
    }

    /// Waits until no other process acts on the pull request `number`, and keeps them waiting
    /// until the store is dropped.
    pub fn exclusive(self, number: u64) -> Result<Self, StoreError> {
        let lock =
            private_dir(&self.dir).and_then(|()| locked(&self.dir.join(format!("{number}.lock"))));
        Ok(Self { _turn: Some(lock.map_err(|error| self.failed(&error))?), ..self })
    }

    fn path(&self, pull_request: &PullRequest) -> PathBuf {
        self.dir.join(format!("{}.json", pull_request.number))
    }

    /// Renamed into place, so that a killed run leaves the old state and never half of one.
    fn write(&self, path: &Path, state: &GateState) -> io::Result<()> {
        let json = serde_json::to_vec(state)?;
        if fs::read(path).is_ok_and(|stored| stored == json) {
            return Ok(());
        }
        private_dir(&self.dir)?;
        let draft = path.with_extension("tmp");
        let mut file = File::create(&draft)?;
        file.write_all(&json).and_then(|()| file.sync_data())?;
        fs::rename(draft, path)
    }

    fn failed(&self, error: &io::Error) -> StoreError {
        StoreError(format!(
            "cannot keep the gate's state in {}: {error}; fix that, or set [gate] state_key_env",
            self.dir.display()
        ))
    }
}

#[async_trait]
impl GateStore for FileStore {
    async fn load(&self, pull_request: &PullRequest) -> Result<Option<GateState>, StoreError> {
        match fs::read(self.path(pull_request)) {
            Ok(json) => Ok(serde_json::from_slice(&json).ok()),
            Err(error) if error.kind() == ErrorKind::NotFound => Ok(None),
            Err(error) => Err(self.failed(&error)),
        }
    }

    async fn save(&self, pull_request: &PullRequest, state: &GateState) -> Result<(), StoreError> {
        self.write(&self.path(pull_request), state).map_err(|error| self.failed(&error))
    }

    async fn reserve_merging(&self) -> Result<bool, StoreError> {
        if self.merging.get().is_none() {
            let file =
                private_dir(&self.dir).and_then(|()| File::create(self.dir.join("merging.lock")));
            let file = file.map_err(|error| self.failed(&error))?;
            match file.try_lock() {
                Ok(()) => drop(self.merging.set(file)),
                Err(TryLockError::WouldBlock) => return Ok(false),
                Err(TryLockError::Error(error)) => return Err(self.failed(&error)),
            }
        }
        Ok(true)
    }
}
