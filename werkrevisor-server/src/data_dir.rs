//! The folder of the SQLite file and the mirrors.

use std::fs::DirBuilder;
use std::io;
use std::os::unix::fs::DirBuilderExt;
use std::path::{Path, PathBuf};

/// Makes it, and gives its absolute path. It holds other people's code, so only the owner may
/// look into a new one.
pub(crate) fn make(path: &Path) -> io::Result<PathBuf> {
    DirBuilder::new().recursive(true).mode(0o700).create(path)?;
    std::path::absolute(path)
}
