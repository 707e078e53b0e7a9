//! The usage records in a file, one line of JSON each.

use std::fs::{self, File, OpenOptions};
use std::io::{self, BufRead, BufReader, Read, Seek, SeekFrom, Write};
use std::path::{Path, PathBuf};

use werkrevisor_core::Spent;

use super::Scope;
use crate::HostError;

pub(crate) struct UsageFile(PathBuf);

impl UsageFile {
    /// Fails if the file could not take a record.
    pub(crate) fn open(path: PathBuf) -> Result<Self, HostError> {
        path.parent()
            .map_or(Ok(()), fs::create_dir_all)
            .and_then(|()| open(&path))
            .map_err(|error| HostError::Write(path.clone(), error))?;
        Ok(Self(path))
    }

    pub(super) fn append(&self, json: &[u8]) -> Result<(), HostError> {
        append_line(&self.0, json).map_err(|error| HostError::Write(self.0.clone(), error))
    }

    pub(super) fn spent(&self, scope: &Scope) -> io::Result<Spent> {
        let mut spent = Spent::default();
        for line in BufReader::new(File::open(&self.0)?).split(b'\n') {
            scope.count(&line?, &mut spent);
        }
        Ok(spent)
    }
}

fn open(path: &Path) -> io::Result<File> {
    OpenOptions::new().create(true).read(true).append(true).open(path)
}

/// One write under a lock, so that concurrent runs append whole lines.
fn append_line(path: &Path, json: &[u8]) -> io::Result<()> {
    let mut line = [json, b"\n"].concat();
    let mut file = open(path)?;
    file.lock()?;
    let mut last = [b'\n'];
    if file.seek(SeekFrom::End(-1)).is_ok() {
        file.read_exact(&mut last)?;
    }
    if last != [b'\n'] {
        line.insert(0, b'\n');
    }
    file.write_all(&line)
}
