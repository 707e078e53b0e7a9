//! The folders on the host that outlive a box.

use std::ffi::CString;
use std::io::{self, Read};
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::sync::Mutex;

use rustix::fs::{self, FlockOperation, Gid, Mode, Uid};
use rustix::io::Errno;
use rustix::process::geteuid;

use super::account::Account;
use super::disk::Usage;
use super::folder::Folder;
use crate::mounts::{CACHE, JOB_FILES, TREE};
use crate::token::Token;

const PREFIX: &str = "werkrevisor-box-";
/// The folders of a workspace, by the path that a box has them at.
const PARTS: [(&str, &str); 3] = [(TREE, "tree"), (CACHE, "cache"), (JOB_FILES, "job")];

/// A tree and a cache on the host, which boxes use one after another. Dropping it removes them.
///
/// Its methods take paths as a box sees them: below [`TREE`] or [`CACHE`], or relative to the tree.
/// They follow no symbolic link.
pub(crate) struct Workspace {
    path: PathBuf,
    /// It is locked, which tells [`sweep`] that its process lives.
    pub(super) folder: Folder,
    pub(super) usage: Mutex<Usage>,
}

/// Why a file that a command wrote is not read.
#[derive(Debug, thiserror::Error)]
pub(crate) enum FileFault {
    #[error("it does not exist")]
    Missing,
    #[error("it is no regular file, or the way to it leads over a symbolic link")]
    Irregular,
    #[error("it is larger than {0} bytes")]
    TooLarge(usize),
    #[error("it cannot be read: {0}")]
    Io(#[from] io::Error),
}

impl Workspace {
    pub(super) fn create(dir: &Path, account: Account) -> io::Result<Self> {
        let (path, folder) = claim(dir)?;
        let usage = Mutex::new(Usage::of_empty(&folder));
        let workspace = Self { path, folder, usage };
        for (_, name) in PARTS {
            let part = workspace.folder.make_folder(name.as_ref())?;
            if let Some((user, group)) = account.dropped() {
                fs::fchown(part, Some(Uid::from_raw(user)), Some(Gid::from_raw(group)))?;
            }
        }
        // The account may pass through, but cannot swap what bubblewrap is about to mount.
        if let Some((_, group)) = account.dropped() {
            fs::fchown(&workspace.folder, None, Some(Gid::from_raw(group)))?;
            fs::fchmod(&workspace.folder, Mode::from(0o710))?;
        }
        Ok(workspace)
    }

    /// A folder on the host that no box sees, and that goes with the workspace.
    pub(crate) fn private_folder(&self) -> PathBuf {
        self.path.join("private")
    }

    /// Each folder's path in a box and on the host.
    pub(super) fn mounts(&self) -> impl Iterator<Item = (&'static str, PathBuf)> {
        PARTS.into_iter().map(|(inside, name)| (inside, self.path.join(name)))
    }

    /// The folder of the workspace that holds `path`, and the way from there.
    pub(super) fn locate(&self, path: &str) -> io::Result<(Folder, PathBuf)> {
        let path = Path::new(TREE).join(path);
        let part = PARTS.iter().find_map(|(at, name)| Some((name, path.strip_prefix(at).ok()?)));
        let (name, rest) = part.ok_or(Errno::XDEV)?;
        Ok((self.folder.force(*name)?, Path::new(".").join(rest)))
    }

    /// Undoes what the last box did to the folders themselves, and lays out a job's files.
    pub(super) fn prepare(&self, account: Account, files: &[(String, Vec<u8>)]) -> io::Result<()> {
        self.locate(TREE)?;
        self.locate(CACHE)?;
        let (job, _) = self.locate(JOB_FILES)?;
        job.clear()?;
        let _acting = account.act();
        files.iter().try_for_each(|(name, bytes)| job.make_file(name.as_ref(), 0o755, bytes))
    }

    fn open(&self, path: &str) -> Result<std::fs::File, FileFault> {
        let opened = self.locate(path).and_then(|(part, rest)| part.file(rest));
        opened.map_err(|error| match Errno::from_io_error(&error) {
            Some(Errno::NOENT | Errno::NOTDIR) => FileFault::Missing,
            Some(Errno::LOOP | Errno::XDEV | Errno::NXIO) => FileFault::Irregular,
            _ => FileFault::Io(error),
        })
    }

    pub(crate) fn read(&self, path: &str, max_bytes: usize) -> Result<Vec<u8>, FileFault> {
        let file = self.open(path)?;
        let metadata = file.metadata()?;
        if !metadata.is_file() {
            return Err(FileFault::Irregular);
        }
        if metadata.len() > max_bytes as u64 {
            return Err(FileFault::TooLarge(max_bytes));
        }
        let mut bytes = Vec::new();
        file.take(max_bytes as u64).read_to_end(&mut bytes)?;
        Ok(bytes)
    }

    /// The names in a folder, sorted. For a regular file it is `None`.
    pub(crate) fn list(&self, path: &str) -> Result<Option<Vec<String>>, FileFault> {
        let file = self.open(path)?;
        match file.metadata()? {
            metadata if metadata.is_file() => Ok(None),
            metadata if metadata.is_dir() => {
                let names = Folder::from(file).names()?;
                let mut names: Vec<_> = names.map(|it| it.to_string_lossy().into_owned()).collect();
                names.sort();
                Ok(Some(names))
            }
            _ => Err(FileFault::Irregular),
        }
    }

    /// Removes a file, a link or a whole folder, if it is there.
    pub(crate) fn remove(&self, path: &str) -> io::Result<()> {
        let (part, rest) = self.locate(path)?;
        let Some((parent, name)) = rest.parent().zip(rest.file_name()) else {
            return if rest == Path::new(".") { part.clear() } else { Err(Errno::INVAL.into()) };
        };
        match part.force(parent) {
            Ok(parent) => parent.remove(&CString::new(name.as_bytes())?),
            Err(error) => match error.kind() {
                io::ErrorKind::NotFound | io::ErrorKind::NotADirectory => Ok(()),
                _ => Err(error),
            },
        }
    }
}

impl Drop for Workspace {
    fn drop(&mut self) {
        // What cannot be removed now is left to the next sweep.
        let _ = self.folder.clear().and_then(|()| std::fs::remove_dir(&self.path));
    }
}

/// A new, locked folder in `dir`.
fn claim(dir: &Path) -> io::Result<(PathBuf, Folder)> {
    loop {
        let path = dir.join(format!("{PREFIX}{:.16}", Token::fresh()?.as_str()));
        fs::mkdir(&path, Mode::RWXU)?;
        // Until it is locked, another process's sweep may take it.
        let folder = match Folder::at(&path) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => continue,
            opened => opened?,
        };
        rustix::io::retry_on_intr(|| fs::flock(&folder, FlockOperation::LockExclusive))?;
        if path.try_exists()? {
            return Ok((path, folder));
        }
    }
}

/// Removes the workspaces in `dir` whose process was killed.
pub(super) fn sweep(dir: &Path) -> io::Result<()> {
    let dir = Folder::at(dir)?;
    for name in dir.names()?.filter(|name| name.to_bytes().starts_with(PREFIX.as_bytes())) {
        let Ok(folder) = dir.folder(&name) else { continue };
        let is_ours = fs::fstat(&folder).is_ok_and(|stat| stat.st_uid == geteuid().as_raw());
        if is_ours && fs::flock(&folder, FlockOperation::NonBlockingLockExclusive).is_ok() {
            // One that resists must not keep the others, or the review, from their turn.
            let _ = dir.remove(&name);
        }
    }
    Ok(())
}
