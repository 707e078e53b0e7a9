//! The places on this machine that are the user's own.

use std::path::{Path, PathBuf};

use etcetera::{BaseStrategy, choose_base_strategy};

const NAME: &str = "werkrevisor";

pub(crate) fn data_dir() -> Option<PathBuf> {
    Some(choose_base_strategy().ok()?.data_dir().join(NAME))
}

pub(crate) fn cache_dir() -> Option<PathBuf> {
    Some(choose_base_strategy().ok()?.cache_dir().join(NAME))
}

pub(crate) fn config_file() -> Option<PathBuf> {
    Some(choose_base_strategy().ok()?.config_dir().join(NAME).join("config.toml"))
}

pub(crate) fn state_dir() -> Option<PathBuf> {
    let folders = choose_base_strategy().ok()?;
    Some(folders.state_dir().unwrap_or_else(|| folders.data_dir()).join(NAME))
}

/// Whether the way to `path` ends in `folder`, or follows a link that lies there.
pub(crate) fn is_inside(path: &Path, folder: &Path) -> bool {
    let (Ok(path), Ok(folder)) = (std::path::absolute(path), folder.canonicalize()) else {
        return false;
    };
    let lies_inside = |path: &Path| path.canonicalize().is_ok_and(|real| real.starts_with(&folder));
    path.ancestors().find(|step| step.exists()).is_some_and(lies_inside)
        || path.ancestors().any(|step| step.is_symlink() && step.parent().is_some_and(lies_inside))
}
