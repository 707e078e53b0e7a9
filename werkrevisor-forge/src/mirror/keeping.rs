//! Which mirrors are in use, and removing the others.

use std::fs::{self, File, TryLockError};
use std::io;
use std::ops::ControlFlow;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::{Duration, SystemTime};

use werkrevisor_core::{ReadError, RepoPath, Snapshot, Source, TreeFile};

use super::{LOCK, private_dir};

/// Ends the name of the file whose lock users share, and whose time is that of the last use.
/// It lies beside the mirror and outlives it, so that all always lock the same file.
const USE: &str = ".use";
/// Ends the name of a mirror while it is removed, so that no run finds half of one.
const GONE: &str = ".gone";
const KEPT_FOR: Duration = Duration::from_secs(30 * 86_400);

/// Keeps a mirror from being removed, until it is dropped or the process ends.
pub(super) struct Use {
    _shared: File,
}

impl Use {
    pub(super) fn of(mirror: &Path) -> io::Result<Self> {
        mirror.parent().map(private_dir).transpose()?;
        let file = use_file(mirror)?;
        file.lock_shared()?;
        file.set_modified(SystemTime::now())?;
        Ok(Self { _shared: file })
    }

    /// `source`, which makes the use last for as long as it can be read.
    pub(super) fn while_reading(self, source: Arc<dyn Source>) -> Arc<dyn Source> {
        Arc::new(Reading { source, _use: self })
    }
}

struct Reading {
    source: Arc<dyn Source>,
    _use: Use,
}

impl Source for Reading {
    fn list(&self, snapshot: Snapshot) -> Result<Vec<RepoPath>, ReadError> {
        self.source.list(snapshot)
    }

    fn read_bytes(
        &self,
        snapshot: Snapshot,
        path: &RepoPath,
        max_bytes: usize,
    ) -> Result<Vec<u8>, ReadError> {
        self.source.read_bytes(snapshot, path, max_bytes)
    }

    fn read(
        &self,
        snapshot: Snapshot,
        paths: &[&RepoPath],
        max_bytes: usize,
    ) -> Vec<Result<String, ReadError>> {
        self.source.read(snapshot, paths, max_bytes)
    }

    fn walk(
        &self,
        snapshot: Snapshot,
        max_bytes: usize,
        visit: &mut dyn FnMut(TreeFile<'_>) -> ControlFlow<()>,
    ) -> Result<(), ReadError> {
        self.source.walk(snapshot, max_bytes, visit)
    }
}

/// Removes each mirror in `dir` that has not been used for a month, and then the least recently
/// used ones until the rest fits into `max_bytes`. One that a run of any process uses stays.
///
/// This blocks.
pub fn prune_mirrors(dir: &Path, max_bytes: u64) -> io::Result<()> {
    let mut mirrors = Vec::new();
    for (path, _) in entries(dir).filter(|(_, metadata)| metadata.is_dir()) {
        if path.to_string_lossy().ends_with(GONE) {
            remove(&path)?;
        } else if path.join(LOCK).exists() {
            let last_use =
                fs::metadata(beside(&path, USE)).or_else(|_| fs::metadata(path.join(LOCK)));
            let last_use = last_use.and_then(|it| it.modified()).unwrap_or(SystemTime::UNIX_EPOCH);
            mirrors.push((last_use, size(&path), path));
        }
    }
    mirrors.sort();
    let mut total: u64 = mirrors.iter().map(|(_, bytes, _)| bytes).sum();
    for (last_use, bytes, path) in mirrors {
        if total <= max_bytes && last_use.elapsed().unwrap_or_default() < KEPT_FOR {
            break;
        }
        let (file, gone) = (use_file(&path)?, beside(&path, GONE));
        match file.try_lock() {
            Ok(()) if path.exists() => fs::rename(&path, &gone)?,
            // Another process has removed it.
            Ok(()) => {}
            Err(TryLockError::WouldBlock) => continue,
            Err(TryLockError::Error(error)) => return Err(error),
        }
        drop(file);
        remove(&gone)?;
        total -= bytes;
    }
    Ok(())
}

/// What is in `dir`, without following links. Git may remove any of it meanwhile.
pub(super) fn entries(dir: &Path) -> impl Iterator<Item = (PathBuf, fs::Metadata)> + use<> {
    let entries = fs::read_dir(dir).into_iter().flatten().flatten();
    entries.filter_map(|entry| Some((entry.path(), entry.metadata().ok()?)))
}

fn size(dir: &Path) -> u64 {
    entries(dir).map(|(path, it)| if it.is_dir() { size(&path) } else { it.len() }).sum()
}

fn remove(dir: &Path) -> io::Result<()> {
    match fs::remove_dir_all(dir) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(()),
        result => result,
    }
}

fn use_file(mirror: &Path) -> io::Result<File> {
    File::options().create(true).append(true).open(beside(mirror, USE))
}

fn beside(mirror: &Path, ending: &str) -> PathBuf {
    let mut name = mirror.as_os_str().to_owned();
    name.push(ending);
    name.into()
}
