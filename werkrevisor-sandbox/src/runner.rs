//! The check runner.

use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::thread;

use async_trait::async_trait;
use tokio::sync::oneshot;
use werkrevisor_core::checks::{CheckKind, CheckReport, CheckRequest, CheckRunner};

use crate::checks;

/// Runs the four checks in bubblewrap boxes, as the config of each change says.
///
/// It works on threads of its own, so any runtime can await it. Dropping the future ends all boxes.
#[derive(Default)]
pub(crate) struct Sandbox {
    /// The folder that outlives a review.
    pub(crate) cache: Option<PathBuf>,
}

#[async_trait]
impl CheckRunner for Sandbox {
    async fn run(&self, request: CheckRequest) -> Vec<CheckReport> {
        let cancel = CancelOnDrop::default();
        let (cache, cancelled) = (self.cache.clone(), cancel.0.clone());
        let (sender, reports) = oneshot::channel();
        let work = move || drop(sender.send(checks::run(&request, cache.as_deref(), cancelled)));
        let cause = match thread::Builder::new().name("checks".into()).spawn(work) {
            Ok(_) => match reports.await {
                Ok(reports) => return reports,
                Err(_) => checks::CRASHED.to_owned(),
            },
            Err(error) => checks::no_thread(&error),
        };
        vec![CheckReport::unstarted(CheckKind::Tests, cause)]
    }
}

#[derive(Default)]
struct CancelOnDrop(Arc<AtomicBool>);

impl Drop for CancelOnDrop {
    fn drop(&mut self) {
        self.0.store(true, Ordering::SeqCst);
    }
}
