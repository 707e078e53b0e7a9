//! Finding and reading the host config.

use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::{env, fmt};

use werkrevisor_core::internal::config::{self, Config, HostConfig};

use crate::{HostError, folders};

/// Is told what went wrong without stopping anything.
pub(crate) type Warn = Arc<dyn Fn(&str) + Send + Sync>;

/// A host config, on this machine.
#[derive(Clone)]
pub struct Host {
    layers: HostConfig,
    file: Option<PathBuf>,
    pub(crate) warn: Warn,
}

impl Host {
    /// The config at `path`; else at `$WERKREVISOR_CONFIG`; else `werkrevisor/config.toml` in the
    /// user's config folder; else the defaults.
    pub fn find(path: Option<&Path>) -> Result<Self, HostError> {
        let named =
            || env::var_os("WERKREVISOR_CONFIG").filter(|path| !path.is_empty()).map(PathBuf::from);
        // A link that leads nowhere is an error to report, not a wish for the defaults.
        let users_own = || folders::config_file().filter(|path| path.symlink_metadata().is_ok());
        let path = path.map(Path::to_owned).or_else(named).or_else(users_own);
        path.map_or_else(|| Ok(HostConfig::default().into()), Self::read)
    }

    fn read(path: PathBuf) -> Result<Self, HostError> {
        let mut bytes = Vec::new();
        File::open(&path)
            .and_then(|file| file.take(config::MAX_FILE_BYTES as u64 + 1).read_to_end(&mut bytes))
            .map_err(|error| HostError::Read(path.clone(), error))?;
        let layers = HostConfig::from_file(&path, &bytes, env::home_dir().as_deref())?;
        Ok(Self { file: Some(path), ..layers.into() })
    }

    /// Tells `warn` what goes wrong without stopping a review, such as a lost usage record.
    ///
    /// Without this, nobody is told. The text may quote a server, so clean it before it is shown.
    #[must_use]
    pub fn with_warnings(self, warn: impl Fn(&str) + Send + Sync + 'static) -> Self {
        Self { warn: Arc::new(warn), ..self }
    }

    /// The config as it applies to the repository `owner/name`, or `forge:owner/name`.
    #[must_use]
    pub fn for_repository(&self, name: Option<&str>) -> Self {
        let layers = self.layers.for_repository(name.unwrap_or_default());
        Self { layers, file: self.file.clone(), warn: self.warn.clone() }
    }

    /// The file that it came from.
    pub fn file(&self) -> Option<&Path> {
        self.file.as_deref()
    }

    /// All of the config, with the forges and the tables of single repositories.
    pub fn layers(&self) -> &HostConfig {
        &self.layers
    }

    /// The settings that hold, before a repository's own file is read.
    pub fn config(&self) -> &Config {
        self.layers.config()
    }

    /// The folder of a server's database and mirrors. It may not exist yet.
    #[doc(hidden)]
    pub fn data_dir(&self) -> Result<PathBuf, HostError> {
        let no_home = HostError::NoHome { purpose: "the data", key: "[server] data_dir" };
        self.config().server.data_dir.clone().or_else(folders::data_dir).ok_or(no_home)
    }

    pub(crate) fn cache_dir(&self) -> Option<PathBuf> {
        self.config().cache.dir.clone().or_else(folders::cache_dir)
    }
}

impl From<HostConfig> for Host {
    fn from(layers: HostConfig) -> Self {
        Self { layers, file: None, warn: Arc::new(|_| ()) }
    }
}

impl fmt::Debug for Host {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Host").field("file", &self.file).finish_non_exhaustive()
    }
}

/// A variable of this process. All keys and tokens are looked up with it.
pub fn environment(name: &str) -> Option<String> {
    env::var(name).ok()
}
