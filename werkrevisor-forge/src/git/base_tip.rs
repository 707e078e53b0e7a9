//! The files for a diff that comes from elsewhere than the repository.

use std::sync::Arc;

use werkrevisor_core::{DiffOnly, ReadError, RepoPath, Snapshot, Source};

use super::{GitError, Repository};

impl Repository {
    /// The tip of `base`, or else of the default branch, whose config is to govern a diff.
    ///
    /// The diff's own two sides stay unknown, since nothing shows that it was made here.
    pub fn base_of_a_diff(&self, base: Option<&str>) -> Result<Arc<dyn Source>, GitError> {
        Ok(Arc::new(BaseTipOnly(self.compare(base, Some(base.unwrap_or("HEAD")))?.source)))
    }
}

struct BaseTipOnly(Arc<dyn Source>);

impl BaseTipOnly {
    fn of(&self, snapshot: Snapshot) -> &dyn Source {
        if snapshot == Snapshot::BaseTip { &*self.0 } else { &DiffOnly }
    }
}

impl Source for BaseTipOnly {
    fn list(&self, snapshot: Snapshot) -> Result<Vec<RepoPath>, ReadError> {
        self.of(snapshot).list(snapshot)
    }

    fn read_bytes(
        &self,
        snapshot: Snapshot,
        path: &RepoPath,
        max_bytes: usize,
    ) -> Result<Vec<u8>, ReadError> {
        self.of(snapshot).read_bytes(snapshot, path, max_bytes)
    }

    fn read(
        &self,
        snapshot: Snapshot,
        paths: &[&RepoPath],
        max_bytes: usize,
    ) -> Vec<Result<String, ReadError>> {
        self.of(snapshot).read(snapshot, paths, max_bytes)
    }
}
