//! The places on this machine: those that the config names, or else the user's own.

use std::path::{Path, PathBuf};

use etcetera::{BaseStrategy, choose_base_strategy};

use crate::{Host, HostError};

const NAME: &str = "werkrevisor";

impl Host {
    /// The folder of a server's database and mirrors. It may not exist yet.
    #[doc(hidden)]
    pub fn data_dir(&self) -> Result<PathBuf, HostError> {
        let users_own = || Some(choose_base_strategy().ok()?.data_dir().join(NAME));
        let no_home = HostError::NoHome { purpose: "the data", key: "[server] data_dir" };
        self.config().server.data_dir.clone().or_else(users_own).ok_or(no_home)
    }

    pub(crate) fn cache_dir(&self) -> Option<PathBuf> {
        let users_own = || Some(choose_base_strategy().ok()?.cache_dir().join(NAME));
        self.config().cache.dir.clone().or_else(users_own)
    }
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
