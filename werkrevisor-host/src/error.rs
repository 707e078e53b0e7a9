//! Why a host cannot give what it is asked for.

use std::io;
use std::path::PathBuf;

use werkrevisor_core::ReadError;
use werkrevisor_core::config::{ConfigError, REPOSITORY_FILE};
use werkrevisor_gate::StoreError;
use werkrevisor_gate::forge::ForgeError;
use werkrevisor_llm::SetupError;

/// What is wrong with the config or the machine. Each message names the cause.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum HostError {
    /// A config file has a mistake.
    #[error(transparent)]
    Config(#[from] ConfigError),
    /// A model lacks its key or a setting.
    #[error(transparent)]
    Model(#[from] SetupError),
    /// The config does not cover a repository, or its forge lacks a token.
    #[doc(hidden)]
    #[error(transparent)]
    Forge(#[from] ForgeError),
    /// The gate's state has no place.
    #[doc(hidden)]
    #[error(transparent)]
    Store(#[from] StoreError),
    /// The host config cannot be read.
    #[error("cannot read {}: {}", .0.display(), .1)]
    Read(PathBuf, io::Error),
    /// The repository's own config cannot be read.
    #[error("cannot read {REPOSITORY_FILE}: {0}")]
    RepositoryConfig(ReadError),
    /// The usage file cannot be written.
    #[error("cannot write {}: {}", .0.display(), .1)]
    Write(PathBuf, io::Error),
    /// The config names no folder, and the user has none.
    #[error("there is no home folder for {purpose}; set {key}")]
    #[non_exhaustive]
    NoHome {
        /// What the folder would hold.
        purpose: &'static str,
        /// The key of the config that does without a home folder.
        key: &'static str,
    },
}
