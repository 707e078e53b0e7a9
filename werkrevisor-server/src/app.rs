//! What all parts of a running server share.

use std::path::PathBuf;

use tokio::sync::watch;
use werkrevisor_core::config::HostConfig;

use crate::activity::Activity;
use crate::bots::Bots;
use crate::metrics::Metrics;
use crate::store::Store;

pub(crate) struct App {
    pub(crate) host: HostConfig,
    pub(crate) store: Store,
    pub(crate) metrics: Metrics,
    pub(crate) bots: Bots,
    pub(crate) activity: Activity,
    pub(crate) mirrors: PathBuf,
    /// Turns true when the server is to stop.
    pub(crate) stopping: watch::Receiver<bool>,
}
