//! Reading the config that a repository is about to have.

use werkrevisor_core::internal::config::RepositoryConfig;
use werkrevisor_core::{ReadError, Snapshot, Source};

use crate::HostError;

/// The repository's own config at the head of `source`, if it has one.
///
/// That is for checking the file. A review takes the one at the tip of the base.
pub fn repository_config(source: &dyn Source) -> Result<Option<RepositoryConfig>, HostError> {
    match RepositoryConfig::read_text(source, Snapshot::Head) {
        Ok(text) => Ok(Some(RepositoryConfig::parse(&text)?)),
        Err(ReadError::NotFound) => Ok(None),
        Err(error) => Err(HostError::RepositoryConfig(error)),
    }
}
