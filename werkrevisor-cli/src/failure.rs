//! What ends a command without its result.

use std::io;
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use werkrevisor_core::DiffError;
use werkrevisor_core::config::ConfigError;
use werkrevisor_forge::GitError;
use werkrevisor_gate::GateError;
use werkrevisor_gate::forge::ForgeError;
use werkrevisor_host::{HostError, SetupError};

/// Wrong usage, config or input, or a forge that failed.
#[derive(Debug, thiserror::Error)]
pub(crate) enum Failure {
    #[error(transparent)]
    Config(#[from] ConfigError),
    #[error(transparent)]
    Setup(#[from] SetupError),
    #[error(transparent)]
    Git(#[from] GitError),
    #[error("cannot list the repository's files: {0}")]
    Listing(#[from] werkrevisor_core::ReadError),
    #[error(transparent)]
    Forge(#[from] ForgeError),
    #[error(transparent)]
    Host(#[from] HostError),
    #[error("{0}\nThe gate did not finish; the next run completes its work.")]
    Unfinished(GateError),
    #[error("{0}")]
    Usage(String),
    #[error("{name}: {error}")]
    Diff { name: String, error: DiffError },
    #[error("cannot read {}: {error}", path.display())]
    Read { path: PathBuf, error: io::Error },
    #[error("cannot write {}: {error}", path.display())]
    Write { path: PathBuf, error: io::Error },
    #[error("cannot write the report: {0}")]
    Output(io::Error),
    #[error("cannot start the runtime for network calls: {0}")]
    Runtime(io::Error),
}

impl Failure {
    pub(crate) fn reading(path: &Path) -> impl FnOnce(io::Error) -> Self {
        move |error| Self::Read { path: path.to_owned(), error }
    }

    pub(crate) fn exit_code(&self) -> ExitCode {
        let is_unfinished =
            matches!(self, Self::Unfinished(_) | Self::Forge(ForgeError::Unavailable(_)));
        ExitCode::from(if is_unfinished { 3 } else { 2 })
    }
}
