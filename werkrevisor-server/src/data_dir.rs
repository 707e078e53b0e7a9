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

/// Whether a fetch into `dir` would find any room.
pub(crate) fn try_writing(dir: &Path) -> io::Result<()> {
    make(dir)?;
    let probe = dir.join(format!("probe-{:016x}", fastrand::u64(..)));
    let written = std::fs::write(&probe, vec![0; 64 << 10]);
    written.and(std::fs::remove_file(probe))
}
