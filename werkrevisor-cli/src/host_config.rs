//! Finding and reading the host config, and the places on this machine that it names.

use std::env;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use etcetera::BaseStrategy;
use werkrevisor_core::Reviewer;
use werkrevisor_core::internal::Cache;
use werkrevisor_core::internal::config::{self, Config, HostConfig};
use werkrevisor_llm::DiskCache;

use crate::args::ConfigArg;
use crate::failure::Failure;
use crate::input::read_file;
use crate::output;

/// A host config and the file that it came from.
#[derive(Clone, Default)]
pub(crate) struct Host {
    layers: HostConfig,
    pub(crate) file: Option<PathBuf>,
}

impl Host {
    /// The config that the option, the environment or the user's config folder names.
    pub(crate) fn load(arg: &ConfigArg) -> Result<Self, Failure> {
        let named =
            || env::var_os("WERKREVISOR_CONFIG").filter(|path| !path.is_empty()).map(PathBuf::from);
        let users_own = || {
            let path =
                etcetera::choose_base_strategy().ok()?.config_dir().join("werkrevisor/config.toml");
            // A link that leads nowhere is an error to report, not a wish for the defaults.
            path.symlink_metadata().is_ok().then_some(path)
        };
        let path = arg.path.clone().or_else(named).or_else(users_own);
        path.map_or_else(|| Ok(Self::default()), |path| Self::read(&path))
    }

    pub(crate) fn read(path: &Path) -> Result<Self, Failure> {
        let bytes = read_file(path, config::MAX_FILE_BYTES)?;
        let layers = HostConfig::from_file(path, &bytes, env::home_dir().as_deref())?;
        Ok(Self { layers, file: Some(path.to_owned()) })
    }

    /// The config as it applies to the repository `owner/name`.
    pub(crate) fn for_repository(&self, name: Option<&str>) -> Self {
        Self {
            layers: self.layers.for_repository(name.unwrap_or_default()),
            file: self.file.clone(),
        }
    }

    pub(crate) fn layers(&self) -> &HostConfig {
        &self.layers
    }

    pub(crate) fn config(&self) -> &Config {
        self.layers.config()
    }

    /// A reviewer with the rules alone.
    pub(crate) fn rules(&self) -> Reviewer {
        werkrevisor_rules::reviewer(self.layers.clone()).hiding_own_secrets(&environment)
    }

    /// A reviewer with all that is configured, for a change in `checkout`.
    pub(crate) fn reviewer(&self, checkout: Option<&Path>) -> Result<Reviewer, Failure> {
        Ok(werkrevisor_sandbox::equip(self.rules_and_models(checkout)?))
    }

    /// The same without the sandbox.
    pub(crate) fn rules_and_models(&self, checkout: Option<&Path>) -> Result<Reviewer, Failure> {
        Ok(werkrevisor_llm::equip(self.rules(), &environment, self.cache(checkout))?)
    }

    pub(crate) fn usage_file(&self) -> Option<PathBuf> {
        self.config().usage.file.clone()
    }

    pub(crate) fn cache_dir(&self) -> Option<PathBuf> {
        let users_own =
            || Some(etcetera::choose_base_strategy().ok()?.cache_dir().join("werkrevisor"));
        self.config().cache.dir.clone().or_else(users_own)
    }

    pub(crate) fn mirrors_dir(&self) -> Result<PathBuf, Failure> {
        let no_home =
            || Failure::Usage("there is no home folder for the git mirror; set [cache] dir".into());
        Ok(self.cache_dir().ok_or_else(no_home)?.join("mirrors"))
    }

    pub(crate) fn state_dir() -> Result<PathBuf, Failure> {
        let no_home = |_| {
            Failure::Usage(
                "there is no home folder for the gate's state; set [gate] state_key_env".into(),
            )
        };
        let folders = etcetera::choose_base_strategy().map_err(no_home)?;
        Ok(folders.state_dir().unwrap_or_else(|| folders.data_dir()).join("werkrevisor"))
    }

    fn cache(&self, checkout: Option<&Path>) -> Option<Arc<dyn Cache>> {
        let config = self.config();
        let is_used = config.cache.enabled && config.engine.mode != config::Mode::Rules;
        let dir = is_used.then(|| self.cache_dir())??;
        if checkout.is_some_and(|checkout| is_inside(&dir, checkout)) {
            output::warn(
                "the cache is off: it lies in the reviewed repository, where a change could plant answers; move [cache] dir",
            );
            return None;
        }
        Some(Arc::new(DiskCache::new(&dir)))
    }
}

pub(crate) fn environment(name: &str) -> Option<String> {
    env::var(name).ok()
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
