//! The answer cache as a folder of small files.

use std::fs::{self, DirBuilder};
use std::io;
use std::path::{Path, PathBuf};

use async_trait::async_trait;

use crate::cache::{Cache, CacheKey};

/// Names the format of the entries.
const FOLDER: &str = "answers-1";

/// Keeps each answer in a file. Whoever can write there can forge a review.
#[derive(Clone, Debug)]
pub struct DiskCache {
    folder: PathBuf,
}

impl DiskCache {
    /// A cache inside of `dir`, which is created with the first entry.
    pub fn new(dir: &Path) -> Self {
        Self { folder: dir.join(FOLDER) }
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
}

#[async_trait]
impl Cache for DiskCache {
    async fn get(&self, key: &CacheKey) -> Option<String> {
        fs::read_to_string(self.folder.join(key.as_str())).ok()
    }

    async fn put(&self, key: &CacheKey, entry: &str) {
        let _ = self.write(key, entry);
    }
}
