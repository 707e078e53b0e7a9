//! The install and the test results of one merge base.
//!
//! Only that tree's own code made them, and the key is the whole tree. So no review gets anything
//! from here that its own base would not have given it. No box can reach the folder.

use std::cmp::Reverse;
use std::fs::{self, DirBuilder, File};
use std::io::{self, BufReader, BufWriter, Read, Seek, SeekFrom, Write};
use std::ops::ControlFlow;
use std::os::unix::fs::DirBuilderExt;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use aws_lc_rs::digest::{Context, SHA256, SHA256_OUTPUT_LEN};
use tempfile::NamedTempFile;
use werkrevisor_core::{Snapshot, Source, Subject};

use super::Halt;
use crate::jail::{Jail, Workspace};

/// Names the format of the entries.
const FOLDER: &str = "checks-1";
/// For one entry, and for all together.
pub(super) const MAX_BYTES: u64 = 4 << 30;
/// Without a lock file, the same commands install other versions over time.
const MAX_AGE: Duration = Duration::from_secs(24 * 60 * 60);
const BUFFER_BYTES: usize = 1 << 18;

#[derive(Clone, Copy, Debug)]
pub(super) enum Entry {
    Install,
    Results,
}

pub(super) struct Cache {
    folder: PathBuf,
    key: String,
    was_damaged: AtomicBool,
    /// What holds the folder of a cache that ends with the review.
    _scratch: Option<Workspace>,
}

impl Cache {
    /// The cache in `dir`, or without a usable one, a cache for this review alone.
    pub(super) fn open(
        dir: Option<&Path>,
        jail: &Jail,
        subject: &Subject,
        source: &dyn Source,
        commands: &[String],
    ) -> Result<Self, Halt> {
        let make = |folder: &Path| DirBuilder::new().recursive(true).mode(0o700).create(folder);
        let was_damaged = AtomicBool::new(false);
        if let Some(folder) = dir.map(|it| it.join(FOLDER)).filter(|it| make(it).is_ok())
            && let Some(key) = key(jail, subject, source, commands)
        {
            return Ok(Self { folder, key, was_damaged, _scratch: None });
        }
        let scratch = jail.workspace()?;
        let folder = scratch.private_folder();
        // If this fails, nothing is kept, and each side installs for itself.
        let _ = make(&folder);
        Ok(Self { folder, key: "base".into(), was_damaged, _scratch: Some(scratch) })
    }

    fn path(&self, entry: Entry) -> PathBuf {
        self.folder.join(format!("{}.{entry:?}", self.key).to_lowercase())
    }

    pub(super) fn has(&self, entry: Entry) -> bool {
        self.path(entry).metadata().is_ok_and(|it| is_recent(&it))
    }

    /// The content of `entry`. One that is not as it was written is removed.
    pub(super) fn get(&self, entry: Entry) -> Option<impl Read + use<>> {
        let path = self.path(entry);
        let mut file = self.has(entry).then(|| File::open(&path).ok())??;
        let mut stated = [0; SHA256_OUTPUT_LEN];
        let actual = file.read_exact(&mut stated).and_then(|()| checksum(&path, &file));
        if actual.is_ok_and(|it| it == stated) {
            return Some(BufReader::with_capacity(BUFFER_BYTES, file));
        }
        self.was_damaged.store(true, Ordering::Relaxed);
        let _ = fs::remove_file(path);
        None
    }

    /// Keeps what `write` gives, whole or not at all. A failure only costs the next review time.
    pub(super) fn put(&self, entry: Entry, write: impl FnOnce(&mut dyn Write) -> io::Result<()>) {
        let keep = || {
            let (path, draft) = (self.path(entry), NamedTempFile::new_in(&self.folder)?);
            let mut file = draft.as_file();
            let mut writer = BufWriter::with_capacity(BUFFER_BYTES, file);
            writer.write_all(&[0; SHA256_OUTPUT_LEN])?;
            write(&mut writer)?;
            writer.flush()?;
            drop(writer);
            let sum = checksum(&path, file)?;
            file.rewind()?;
            file.write_all(&sum)?;
            draft.persist(path)?;
            prune(&self.folder, MAX_BYTES)
        };
        let _ = keep();
    }

    pub(super) fn was_damaged(&self) -> bool {
        self.was_damaged.load(Ordering::Relaxed)
    }
}

/// Stands for all that a run on base depends on. None if the tree cannot be read.
fn key(jail: &Jail, subject: &Subject, source: &dyn Source, commands: &[String]) -> Option<String> {
    let config = subject.config();
    let mut hash = Context::new(&SHA256);
    let mut add = |bytes: &[u8]| {
        hash.update(&(bytes.len() as u64).to_be_bytes());
        hash.update(bytes);
    };
    add(env!("CARGO_PKG_VERSION").as_bytes());
    add(&serde_json::to_vec(&(&config.checks, &config.sandbox, commands)).ok()?);
    add(jail.programs().as_bytes());
    let max_bytes = (config.sandbox.max_disk_mib.get() as usize).saturating_mul(1 << 20);
    let mut bytes = 0_usize;
    let walked = source.walk(Snapshot::MergeBase, max_bytes, &mut |file| {
        [file.path.as_bytes(), file.mode.as_str().as_bytes(), file.bytes]
            .into_iter()
            .for_each(&mut add);
        bytes = bytes.saturating_add(file.bytes.len() + 4096);
        if bytes > max_bytes { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
    });
    (walked.is_ok() && bytes <= max_bytes).then(|| hex::encode(hash.finish()))
}

/// That of an entry's name and content. It leaves `file` at the start of the content.
fn checksum(path: &Path, mut file: &File) -> io::Result<Vec<u8>> {
    let content = SeekFrom::Start(SHA256_OUTPUT_LEN as u64);
    let mut hash = Context::new(&SHA256);
    hash.update(path.file_name().unwrap_or_default().as_encoded_bytes());
    let mut buffer = vec![0; BUFFER_BYTES];
    file.seek(content)?;
    while let count @ 1.. = file.read(&mut buffer)? {
        hash.update(&buffer[..count]);
    }
    file.seek(content)?;
    Ok(hash.finish().as_ref().into())
}

fn is_recent(file: &fs::Metadata) -> bool {
    file.modified().is_ok_and(|time| time.elapsed().unwrap_or_default() < MAX_AGE)
}

/// Removes what is too old, and the oldest of the rest beyond `max_bytes`.
fn prune(folder: &Path, max_bytes: u64) -> io::Result<()> {
    let files =
        folder.read_dir()?.flatten().filter_map(|it| Some((it.path(), it.metadata().ok()?)));
    let mut files = Vec::from_iter(files);
    files.sort_by_key(|(_, file)| Reverse(file.modified().ok()));
    let mut bytes = 0;
    for (path, file) in files {
        bytes += file.len();
        if bytes > max_bytes || !is_recent(&file) {
            // Another review may have been quicker.
            let _ = fs::remove_file(path);
        }
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use std::time::SystemTime;

    use super::*;

    #[test]
    fn the_oldest_entries_go_beyond_the_size_and_all_beyond_the_age() {
        let folder = tempfile::tempdir().unwrap();
        for (name, hours) in [("new", 1), ("middle", 2), ("old", 3), ("expired", 25)] {
            let file = File::create(folder.path().join(name)).unwrap();
            file.set_len(10).unwrap();
            file.set_modified(SystemTime::now() - Duration::from_secs(hours * 3600)).unwrap();
        }
        let after = |max_bytes| {
            prune(folder.path(), max_bytes).unwrap();
            ["new", "middle", "old", "expired"].map(|name| folder.path().join(name).exists())
        };
        assert_eq!(after(100), [true, true, true, false]);
        assert_eq!(after(25), [true, true, false, false]);
    }
}
