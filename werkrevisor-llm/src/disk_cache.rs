//! The answer cache as a folder of small files.

use std::cmp::Reverse;
use std::fs::{self, DirBuilder};
use std::io;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::{AtomicU32, Ordering};

use async_trait::async_trait;

use crate::cache::{Cache, CacheKey};

/// Names the format of the entries.
const FOLDER: &str = "answers-1";
const MAX_BYTES: u64 = 64 << 20;
/// What the smallest file takes on a disk.
const BLOCK_BYTES: u64 = 4096;
/// A process looks at the folder's size with its first entry, and again after this many.
const PRUNE_EVERY: u32 = 100;

/// Keeps each answer in a file, and drops the oldest beyond 64 MiB. Whoever can write there can
/// forge a review.
#[derive(Clone, Debug)]
pub struct DiskCache {
    folder: PathBuf,
    written: Arc<AtomicU32>,
}

impl DiskCache {
    /// A cache inside of `dir`, which is created with the first entry.
    pub fn new(dir: &Path) -> Self {
        Self { folder: dir.join(FOLDER), written: Arc::default() }
    }

    /// Whether an entry could be kept. It creates the folder, and leaves nothing in it.
    pub fn try_writing(&self) -> io::Result<()> {
        let draft = self.new_draft()?;
        fs::write(&draft, "{}").and_then(|()| fs::remove_file(&draft))
    }

    fn new_draft(&self) -> io::Result<PathBuf> {
        let mut folder = DirBuilder::new();
        #[cfg(unix)]
        std::os::unix::fs::DirBuilderExt::mode(&mut folder, 0o700);
        folder.recursive(true).create(&self.folder)?;
        Ok(self.folder.join(format!("{:016x}.tmp", fastrand::u64(..))))
    }

    fn write(&self, key: &CacheKey, entry: &str) -> io::Result<()> {
        // Renamed into place, so that a concurrent run never reads half an entry.
        let draft = self.new_draft()?;
        let written = fs::write(&draft, entry)
            .and_then(|()| fs::rename(&draft, self.folder.join(key.as_str())));
        written.or_else(|_| fs::remove_file(&draft))
    }

    /// Another run may be removing the same files.
    fn prune(&self) {
        let entries = fs::read_dir(&self.folder).into_iter().flatten().flatten();
        let mut files =
            Vec::from_iter(entries.filter_map(|it| Some((it.path(), it.metadata().ok()?))));
        files.sort_by_key(|(_, metadata)| Reverse(metadata.modified().ok()));
        let mut total = 0;
        for (path, metadata) in files {
            total += metadata.len().max(BLOCK_BYTES);
            if total > MAX_BYTES {
                let _ = fs::remove_file(path);
            }
        }
    }
}

#[async_trait]
impl Cache for DiskCache {
    fn folder(&self) -> Option<&Path> {
        self.folder.parent()
    }

    async fn get(&self, key: &CacheKey) -> Option<String> {
        fs::read_to_string(self.folder.join(key.as_str())).ok()
    }

    async fn put(&self, key: &CacheKey, entry: &str) {
        if self.written.fetch_add(1, Ordering::Relaxed).is_multiple_of(PRUNE_EVERY) {
            self.prune();
        }
        let _ = self.write(key, entry);
    }
}

#[cfg(test)]
mod tests {
    use std::time::{Duration, SystemTime};

    use super::*;

    #[test]
    fn the_oldest_answers_go_once_the_folder_is_full() {
        let dir = tempfile::tempdir().unwrap();
        let cache = DiskCache::new(dir.path());
        cache.try_writing().unwrap();
        for (age, name) in (0..).zip(["new", "old", "oldest"]) {
            let file = fs::File::create(cache.folder.join(name)).unwrap();
            file.set_len(MAX_BYTES / 2).unwrap();
            file.set_modified(SystemTime::now() - Duration::from_secs(age)).unwrap();
        }
        cache.prune();
        assert_eq!(
            ["new", "old", "oldest"].map(|it| cache.folder.join(it).exists()),
            [true, true, false]
        );
    }
}
