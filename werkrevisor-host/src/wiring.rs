//! Putting a reviewer together from the rules, the models and the sandbox.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use werkrevisor_core::Reviewer;
use werkrevisor_core::internal::config::Mode;
use werkrevisor_llm::{Cache, DiskCache, SetupError};

use crate::folders::is_inside;
use crate::indexes::Indexes;
use crate::{Host, environment};

/// Where answers are kept on disk, or why they are not.
pub(crate) enum CachePlace {
    Unwanted,
    NoHome,
    /// A change could plant answers there.
    InCheckout,
    Folder(PathBuf),
}

impl Host {
    /// A reviewer with the rules alone.
    pub fn rules(&self) -> Reviewer {
        werkrevisor_rules::reviewer(self.layers().clone()).hiding_own_secrets(&environment)
    }

    /// A reviewer with all that the config asks for. It keeps the models' answers and the base's
    /// test results in `cache`.
    ///
    /// Pass [`Host::disk_cache`] or `None`; implementing a cache is no API.
    /// Nothing is sent yet, so a missing key shows before any call.
    pub fn reviewer(&self, cache: Option<Arc<dyn Cache>>) -> Result<Reviewer, SetupError> {
        let folder = cache.as_ref().and_then(|it| it.folder()).map(Path::to_owned);
        Ok(werkrevisor_sandbox::equip_with_cache(self.rules_and_models(cache)?, folder))
    }

    /// The same without the sandbox.
    pub fn rules_and_models(&self, cache: Option<Arc<dyn Cache>>) -> Result<Reviewer, SetupError> {
        let mut reviewer = self.rules();
        if self.config().dependencies.lookups {
            reviewer = reviewer.with_index(Arc::new(Indexes::new(self.layers(), cache.clone())));
        }
        werkrevisor_llm::equip(reviewer, &environment, cache)
    }

    /// The cache of `[cache] dir`, unless it is off or lies in the `checkout` under review.
    pub fn disk_cache(&self, checkout: Option<&Path>) -> Option<Arc<dyn Cache>> {
        match self.cache_place(checkout) {
            CachePlace::Unwanted | CachePlace::NoHome => None,
            CachePlace::InCheckout => {
                (self.warn)(
                    "the cache is off: it lies in the reviewed repository, where a change could plant answers; move [cache] dir",
                );
                None
            }
            CachePlace::Folder(dir) => Some(Arc::new(DiskCache::new(&dir))),
        }
    }

    pub(crate) fn cache_place(&self, checkout: Option<&Path>) -> CachePlace {
        let config = self.config();
        if !config.cache.enabled
            || (config.engine.mode == Mode::Rules
                && !config.dependencies.lookups
                && !config.sandbox.enabled)
        {
            return CachePlace::Unwanted;
        }
        match self.cache_dir() {
            None => CachePlace::NoHome,
            Some(dir) if checkout.is_some_and(|it| is_inside(&dir, it)) => CachePlace::InCheckout,
            Some(dir) => CachePlace::Folder(dir),
        }
    }
}
