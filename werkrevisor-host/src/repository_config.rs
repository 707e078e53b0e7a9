//! Reading the config that a repository is about to have.

use werkrevisor_core::internal::config::{self, REPOSITORY_FILE, RepositoryConfig};
use werkrevisor_core::{ReadError, Snapshot, Source};

use crate::HostError;

/// The repository's own config at the head of `source`, if it has one.
///
/// That is for checking the file. A review takes the one at the tip of the base.
pub fn repository_config(source: &dyn Source) -> Result<Option<RepositoryConfig>, HostError> {
    match source.read_one(Snapshot::Head, &REPOSITORY_FILE.into(), config::MAX_BYTES) {
        Ok(text) => Ok(Some(RepositoryConfig::parse(&text)?)),
        Err(ReadError::NotFound) => Ok(None),
        Err(error) => Err(HostError::RepositoryConfig(error)),
    }
}
