//! The records that wait for one server, a file each.
//!
//! Runs share it without a lock: a file appears whole, and the server takes each id once.

use std::fs::{self, File};
use std::io::{self, ErrorKind, Write};
use std::path::{Path, PathBuf};

use werkrevisor_core::internal::config::BaseUrl;
use werkrevisor_core::internal::text;

use crate::folders;

const EXTENSION: &str = "json";

pub(super) struct Spool(PathBuf);

impl Spool {
    /// None without a home folder.
    pub(super) fn of(server: &BaseUrl) -> Option<Self> {
        let name = format!("{:.16}", text::digest(&[server.as_str()]));
        Some(Self(folders::state_dir()?.join("usage").join(name)))
    }

    pub(super) fn folder(&self) -> &Path {
        &self.0
    }

    /// Where the records lie that the server refused for good.
    pub(super) fn refused(&self) -> Self {
        Self(self.0.join("refused"))
    }

    /// Records quote code, so the folder is the user's alone.
    pub(super) fn create(&self) -> io::Result<()> {
        werkrevisor_forge::private_dir(&self.0)
    }

    pub(super) fn add(&self, id: &str, json: &[u8]) -> io::Result<PathBuf> {
        self.create()?;
        let draft = self.0.join(id).with_extension("part");
        let path = draft.with_extension(EXTENSION);
        let written = File::create(&draft)
            .and_then(|mut file| file.write_all(json).and_then(|()| file.sync_data()))
            .and_then(|()| fs::rename(&draft, &path));
        if written.is_err() {
            let _ = fs::remove_file(&draft);
        }
        written.map(|()| path)
    }

    pub(super) fn list(&self) -> io::Result<Vec<PathBuf>> {
        let entries = unless_gone(fs::read_dir(&self.0))?.into_iter().flatten();
        let mut paths = entries.map(|entry| Ok(entry?.path())).collect::<io::Result<Vec<_>>>()?;
        paths.retain(|path| path.extension().is_some_and(|it| it == EXTENSION));
        Ok(paths)
    }

    /// Moves the record at `path` here.
    pub(super) fn take(&self, path: &Path) -> io::Result<()> {
        self.create()?;
        unless_gone(fs::rename(path, self.0.join(path.file_name().unwrap_or_default()))).map(drop)
    }
}

/// Another run may have dealt with a file since it was listed.
pub(super) fn unless_gone<T>(result: io::Result<T>) -> io::Result<Option<T>> {
    match result {
        Err(error) if error.kind() == ErrorKind::NotFound => Ok(None),
        other => other.map(Some),
    }
}
