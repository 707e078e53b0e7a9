//! The folder of the SQLite file and the mirrors.

use std::io;
use std::path::{Path, PathBuf};

/// Makes it, and gives its absolute path. It holds other people's code, so only the owner may
/// look into a new one.
pub(crate) fn make(path: &Path) -> io::Result<PathBuf> {
    werkrevisor_forge::private_dir(path)?;
    std::path::absolute(path)
}

/// Whether a fetch into `dir` would find any room.
pub(crate) fn try_writing(dir: &Path) -> io::Result<()> {
    make(dir)?;
    let probe = dir.join(format!("probe-{:016x}", fastrand::u64(..)));
    let written = std::fs::write(&probe, vec![0; 64 << 10]);
    written.and(std::fs::remove_file(probe))
}
