//! What keeps the server from starting, or from going on.

use std::io::{self, Write};
use std::net::SocketAddr;
use std::path::PathBuf;
use std::process::ExitCode;

use werkrevisor_host::HostError;

use crate::store::DatabaseError;

#[derive(Debug, thiserror::Error)]
pub(crate) enum Failure {
    #[error(transparent)]
    Host(#[from] HostError),
    #[error("{0}")]
    Usage(String),
    #[error("cannot make the folder {}: {error}; set [server] data_dir", path.display())]
    DataDir { path: PathBuf, error: io::Error },
    #[error(transparent)]
    Database(#[from] DatabaseError),
    #[error("cannot listen on {address}: {error}; free it, or change [server] listen")]
    Listen { address: SocketAddr, error: io::Error },
    #[error("cannot start the runtime: {0}")]
    Runtime(io::Error),
    #[error("cannot write the script: {0}")]
    Output(io::Error),
    #[error("the workers ended unasked; start the server again, and report this with its log")]
    WorkersEnded,
    #[error("ended before the work was handed back; the queue takes it up again by itself")]
    CutShort,
}

impl Failure {
    /// With 3, another start may succeed. With 2, it will not.
    pub(crate) fn report(&self) -> ExitCode {
        if tracing::dispatcher::has_been_set() {
            tracing::error!("{self}");
        } else {
            let text = werkrevisor_rules::fit_for_terminal(&self.to_string());
            // There is nowhere left to report a failure of standard error.
            let _ = writeln!(io::stderr(), "error: {text}");
        }
        let is_wrong = matches!(self, Self::Host(_) | Self::Usage(_) | Self::DataDir { .. });
        ExitCode::from(if is_wrong { 2 } else { 3 })
    }
}
