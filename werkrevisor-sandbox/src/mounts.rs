//! Where things lie inside a box.

/// Where a box has its workspace's tree. It is the working directory.
pub(crate) const TREE: &str = "/ws";
/// Where it has the folder that tools keep their downloads and builds in. It outlives the box.
pub(crate) const CACHE: &str = "/cache";
/// Where it has the files of its job, read-only.
pub(crate) const JOB_FILES: &str = "/run/job";
/// The home of its user, which holds the decoys.
pub(crate) const HOME: &str = "/home/builder";
