//! Evidence by execution: the port that runs a change, and the reports that it returns.
//!
//! A report holds only what was seen. What is missing from it was not observed, which never means
//! that it did not happen.

mod progress;
mod remark;
mod rule;

use std::sync::Arc;

use async_trait::async_trait;
pub use progress::{Phase, Progress};
pub use remark::{Remark, Weight};
pub use rule::{CheckRule, Evidence, Found, HardRule};

pub use crate::verdict::check_report::*;
use crate::{Source, Subject};

/// Runs the code of a change, out of harm's way.
#[async_trait]
pub trait CheckRunner: Send + Sync {
    /// Runs each check that applies to the change. One that fails leaves the others' reports whole.
    async fn run(&self, request: CheckRequest) -> Vec<CheckReport>;
}

/// What a [`CheckRunner`] works from.
#[derive(Clone)]
#[non_exhaustive]
pub struct CheckRequest {
    /// The change and its config.
    pub subject: Arc<Subject>,
    /// The repository.
    pub source: Arc<dyn Source>,
    /// The scripts that the model proposed.
    pub probes: Vec<Probe>,
    /// Who wants to know what the checks are doing.
    pub progress: Progress,
}

impl CheckRequest {
    /// A request without probes.
    pub fn new(subject: Arc<Subject>, source: Arc<dyn Source>) -> Self {
        Self { subject, source, probes: Vec::new(), progress: Progress::default() }
    }
}
