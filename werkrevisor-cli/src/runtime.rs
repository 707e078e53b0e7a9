//! What the commands need around them: the host config, and a runtime for network calls.

use std::path::Path;

use werkrevisor_host::{Host, Recorder};

use crate::failure::Failure;
use crate::output;

/// The host config at `path`, or else the usual one. Its warnings go to standard error.
pub(crate) fn host(path: Option<&Path>) -> Result<Host, Failure> {
    let host = Host::find(path)?;
    host.layers().warnings.iter().for_each(|warning| output::warn(&warning.to_string()));
    Ok(host.with_warnings(output::warn))
}

/// Sends the usage records that wait. A runtime is started only if there is a server.
pub(crate) fn deliver(usage: &Recorder) {
    if usage.has_server()
        && let Err(failure) = block_on(usage.deliver())
    {
        output::warn(&failure.to_string());
    }
}

/// Awaits network calls. They only wait, so one thread is enough.
pub(crate) fn block_on<F: Future>(future: F) -> Result<F::Output, Failure> {
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build();
    Ok(runtime.map_err(Failure::Runtime)?.block_on(future))
}
