//! The files of a checkout, read the way git would store them.

use std::collections::HashMap;
use std::fs::{self, File};
use std::io::{self, ErrorKind, Read};
use std::path::{Component, Path, PathBuf};
use std::sync::atomic::AtomicBool;

use gix::ObjectId;
use gix::bstr::ByteSlice;
use gix::filter::plumbing::pipeline::convert::ToGitOutcome;
use gix::index::entry::{Stat, stat};
use gix::index::fs::Metadata;
use gix::objs::Kind;
use werkrevisor_core::internal::text;
use werkrevisor_core::{FileMode, InputLimit, RepoPath};

use crate::git::error::{GitError, Stop, failed, unreadable};
use crate::git::objects::{LARGE_BLOB, Objects, UnsavedBlob};
use crate::git::peek::START_BYTES;
use crate::git::revision;
use crate::git::tree::{Delta, Entry, MAX_DELTAS};

/// A path that may differ from the index.
pub(super) struct Suspect {
    path: Vec<u8>,
    /// The same path for the file system, relative to the top of the checkout.
    relative: PathBuf,
    old: Option<Entry>,
    found: Found,
}

enum Found {
    Nothing,
    /// Known without reading a file.
    Entry(Entry),
    Link,
    File {
        mode: FileMode,
        size: u64,
    },
}

pub(super) struct Disk<'a> {
    repo: &'a gix::Repository,
    index: &'a gix::index::State,
    top: &'a Path,
    has_symlinks: bool,
    has_executable_bit: bool,
    stat_options: stat::Options,
    /// Whether each path that was asked about is a folder, and no link to one.
    folders: HashMap<PathBuf, bool>,
}

impl<'a> Disk<'a> {
    pub(super) fn new(
        repo: &'a gix::Repository,
        index: &'a gix::index::State,
    ) -> Result<Self, GitError> {
        let abilities = repo.filesystem_options().map_err(failed("read the config"))?;
        Ok(Self {
            repo,
            index,
            top: repo.workdir().ok_or_else(|| unreadable("read the checkout", "there is none"))?,
            has_symlinks: abilities.symlink,
            has_executable_bit: abilities.executable_bit,
            stat_options: repo.stat_options().map_err(failed("read the config"))?,
            folders: HashMap::new(),
        })
    }

    /// Looks at the metadata of `path`. `None` if that shows it to be `old` still.
    pub(super) fn inspect(
        &mut self,
        path: &[u8],
        old: Option<Entry>,
        recorded: Option<&Stat>,
    ) -> Result<Option<Suspect>, GitError> {
        let relative = path.to_path().map_err(|error| cannot_read(path, error))?;
        let found = match self.metadata(relative).map_err(|error| cannot_read(path, error))? {
            Some(metadata) if metadata.is_dir() => self.submodule(relative, old)?,
            Some(metadata) if metadata.is_file() || metadata.is_symlink() => {
                let mode = self.mode(&metadata, old.map(|old| old.mode));
                let is_untouched = recorded.is_some_and(|stat| self.is_untouched(stat, &metadata));
                match old {
                    Some(old) if is_untouched && old.mode == mode => Found::Entry(old),
                    _ if metadata.is_symlink() => Found::Link,
                    _ => Found::File { mode, size: metadata.len() },
                }
            }
            _ => Found::Nothing,
        };
        Ok(match found {
            Found::Entry(entry) if Some(entry) == old => None,
            _ => Some(Suspect { path: path.to_vec(), relative: relative.to_owned(), old, found }),
        })
    }

    /// Reads the suspects, and returns those that differ from the index.
    pub(super) fn load(
        &self,
        objects: &mut Objects,
        suspects: Vec<Suspect>,
    ) -> Result<Vec<Delta>, Stop> {
        if suspects.is_empty() {
            return Ok(Vec::new());
        }
        let mut filters = self.repo.filter_pipeline(None).map_err(failed("read the attributes"))?.0;
        // New text can only be matched by old text. What exceeds that is certain to be in the diff.
        let old_sizes = suspects.iter().filter_map(|it| objects.size(it.old?.id).ok());
        let mut text_left = old_sizes.fold(InputLimit::MAX_BYTES as u64, u64::saturating_add);
        let mut binary_left = InputLimit::MAX_BYTES as u64;

        let mut deltas = Vec::new();
        for suspect in suspects {
            let (mode, (id, mut blob)) = match suspect.found {
                Found::Nothing => {
                    deltas.push(Delta::new(suspect.path, suspect.old, None));
                    continue;
                }
                Found::Entry(entry) => {
                    deltas.push(Delta::new(suspect.path, suspect.old, Some(entry)));
                    continue;
                }
                Found::Link => (FileMode::Symlink, self.read_link(&suspect)?),
                Found::File { mode, size } => {
                    (mode, self.read_file(&mut filters, &suspect, size, text_left)?)
                }
            };
            if !text::is_binary(&blob.bytes) {
                text_left = text_left.saturating_sub(blob.size);
            } else if blob.size < LARGE_BLOB.min(binary_left) {
                binary_left -= blob.size;
            } else {
                // The rest would only serve to find a rename with edits.
                blob.bytes.truncate(START_BYTES);
                blob.bytes.shrink_to_fit();
            }
            let new = Some(Entry { mode, id });
            // `git add --intent-to-add` names the empty blob, whether it is stored or not.
            if new != suspect.old || blob.size == 0 {
                objects.remember(id, blob);
            }
            if new != suspect.old {
                deltas.push(Delta::new(suspect.path, suspect.old, new));
            }
            if deltas.len() > MAX_DELTAS {
                return Err(Stop::TooLarge(InputLimit::Files));
            }
        }
        Ok(deltas)
    }

    /// `None` if there is nothing, or if the way to it leads through a link or out of the checkout.
    fn metadata(&mut self, relative: &Path) -> io::Result<Option<Metadata>> {
        let is_plain = relative.components().all(|part| matches!(part, Component::Normal(_)));
        if !is_plain || !self.is_folder(relative.parent().unwrap_or(relative))? {
            return Ok(None);
        }
        metadata_if_any(&self.top.join(relative))
    }

    fn is_folder(&mut self, folder: &Path) -> io::Result<bool> {
        let is_known = |path: &Path| path.as_os_str().is_empty() || self.folders.contains_key(path);
        let unknown: Vec<_> = folder.ancestors().take_while(|path| !is_known(path)).collect();
        let known = folder.ancestors().nth(unknown.len()).and_then(|path| self.folders.get(path));
        let mut is_folder = known.copied().unwrap_or(true);
        for path in unknown.into_iter().rev() {
            is_folder =
                is_folder && metadata_if_any(&self.top.join(path))?.is_some_and(|it| it.is_dir());
            self.folders.insert(path.to_owned(), is_folder);
        }
        Ok(is_folder)
    }

    /// Where the file system lacks links or the executable bit, the index's mode stands.
    fn mode(&self, metadata: &Metadata, old: Option<FileMode>) -> FileMode {
        match old {
            _ if metadata.is_symlink() => FileMode::Symlink,
            Some(FileMode::Symlink) if !self.has_symlinks => FileMode::Symlink,
            Some(FileMode::Executable) if !self.has_executable_bit => FileMode::Executable,
            _ if self.has_executable_bit && metadata.is_executable() => FileMode::Executable,
            _ => FileMode::Regular,
        }
    }

    fn is_untouched(&self, recorded: &Stat, metadata: &Metadata) -> bool {
        // Git records size 0 for a file that changed within the tick in which it was staged.
        recorded.size != 0
            && !recorded.is_racy(self.index.timestamp(), self.stat_options)
            && Stat::from_fs(metadata).is_ok_and(|now| recorded.matches(&now, self.stat_options))
    }

    /// What a folder stands for. A submodule that is not checked out has not moved.
    fn submodule(&self, relative: &Path, old: Option<Entry>) -> Result<Found, GitError> {
        let head = match gix::open::Options::isolated().open(self.top.join(relative).join(".git")) {
            Ok(inner) => revision::head(&inner, None)?,
            Err(_) => None,
        };
        let entry = head.map(|id| Entry { mode: FileMode::Submodule, id });
        let entry = entry.or(old.filter(|old| old.mode == FileMode::Submodule));
        Ok(entry.map_or(Found::Nothing, Found::Entry))
    }

    fn read_link(&self, suspect: &Suspect) -> Result<(ObjectId, UnsavedBlob), GitError> {
        let target = fs::read_link(self.top.join(&suspect.relative));
        let target = target.map_err(|error| cannot_read(&suspect.path, error))?;
        let target = gix::path::into_bstr(target).map_err(failed("read a link"))?;
        self.hashed(gix::path::to_unix_separators_on_windows(target).to_vec())
    }

    /// Reads a file of `size` bytes through the conversions of `git add`, such as `core.autocrlf`.
    fn read_file(
        &self,
        filters: &mut gix::filter::Pipeline<'_>,
        suspect: &Suspect,
        size: u64,
        max_text: u64,
    ) -> Result<(ObjectId, UnsavedBlob), Stop> {
        let io_error = |error: io::Error| cannot_read(&suspect.path, error);
        let file = File::open(self.top.join(&suspect.relative)).map_err(io_error)?;
        let content = filters.convert_to_git(file, &suspect.relative, self.index);
        let mut content = content.map_err(|it| cannot_read(&suspect.path, it.probable_cause()))?;
        let has_size = matches!(content, ToGitOutcome::Unchanged(_));

        let mut bytes = Vec::new();
        (&mut content).take(START_BYTES as u64).read_to_end(&mut bytes).map_err(io_error)?;
        let is_binary = text::is_binary(&bytes);
        if is_binary && has_size && size >= LARGE_BLOB {
            let id = gix::objs::compute_stream_hash(
                self.repo.object_hash(),
                Kind::Blob,
                &mut bytes.as_slice().chain(content),
                size,
                &mut gix::progress::Discard,
                &AtomicBool::new(false),
            );
            return Ok((id.map_err(failed("hash a file"))?, UnsavedBlob { size, bytes }));
        }
        let max = if is_binary { u64::MAX } else { max_text };
        if has_size && size > max {
            return Err(Stop::TooLarge(InputLimit::Bytes));
        }
        content.take(max).read_to_end(&mut bytes).map_err(io_error)?;
        if bytes.len() as u64 > max {
            return Err(Stop::TooLarge(InputLimit::Bytes));
        }
        Ok(self.hashed(bytes)?)
    }

    fn hashed(&self, bytes: Vec<u8>) -> Result<(ObjectId, UnsavedBlob), GitError> {
        let id = gix::objs::compute_hash(self.repo.object_hash(), Kind::Blob, &bytes);
        Ok((id.map_err(failed("hash a file"))?, UnsavedBlob { size: bytes.len() as u64, bytes }))
    }
}

fn metadata_if_any(path: &Path) -> io::Result<Option<Metadata>> {
    match Metadata::from_path_no_follow(path) {
        Ok(metadata) => Ok(Some(metadata)),
        Err(error) if matches!(error.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory) => {
            Ok(None)
        }
        Err(error) => Err(error),
    }
}

fn cannot_read(path: &[u8], cause: impl std::fmt::Display) -> GitError {
    unreadable(&format!("read {}", RepoPath::from_bytes(path)), &cause.to_string())
}
