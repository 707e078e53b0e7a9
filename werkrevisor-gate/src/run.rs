//! One run of the gate on one pull request: what a frontend sets, and what it gets back.

mod driver;

use std::sync::Arc;

use driver::Task;
use jiff::Timestamp;
use werkrevisor_core::{CommitId, Ledger, Review, Reviewer};

use crate::forge::{Action, Forge, ForgeError, Mirror};
use crate::next_step::NextStep;
use crate::notice::Notifier;
use crate::store::{GateStore, StoreError};
use crate::summary::Summary;
use crate::waiting::Wake;

/// Why the gate runs.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Trigger {
    /// The change may be new: it is reviewed unless it has a complete result.
    #[default]
    Change,
    /// A vote, a comment or a check: only a command leads to a paid review.
    Event,
}

/// The gate of one repository.
pub struct Gate<'a> {
    reviewer: &'a Reviewer,
    forge: &'a dyn Forge,
    mirror: &'a dyn Mirror,
    store: &'a dyn GateStore,
    now: Timestamp,
    /// Whether to act. Else nothing is written, and the first plan is returned.
    pub publish: bool,
    /// Why it runs.
    pub trigger: Trigger,
    /// What other reviews have spent.
    pub ledger: Option<Arc<dyn Ledger>>,
    /// The names of the CI job that it runs in, which it must not wait for.
    pub own_checks: Vec<String>,
    /// A merge queue's commit, which gets the statuses too.
    pub merge_group: Option<CommitId>,
    /// Who is told when a human is needed.
    pub notifiers: Vec<Arc<dyn Notifier>>,
}

/// What a run did.
#[derive(Debug, Default)]
pub struct GateRun {
    /// The review of the head: a new one, the remembered one, or else what the rules say, never as GREEN.
    pub review: Option<Review>,
    /// Whether the review was made in this run, and so belongs into the usage records.
    pub is_new: bool,
    /// The actions that were applied, or that would be.
    pub actions: Vec<Action>,
    /// What the forge refused without stopping the run.
    pub warnings: Vec<String>,
    /// The one thing between the pull request and its merge.
    pub next_step: Option<NextStep>,
    /// Where the pull request stands, unless the run failed before that was known.
    pub summary: Option<Summary>,
    /// The base branch in whose line it is.
    pub line: Option<String>,
    /// What the next run should wait for, beside events.
    pub wake: Option<Wake>,
    /// What stopped the run. The next one completes the work.
    pub failure: Option<GateError>,
}

/// What stops a run.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum GateError {
    /// The forge or its git failed.
    #[error(transparent)]
    Forge(#[from] ForgeError),
    /// The store failed.
    #[error(transparent)]
    Store(#[from] StoreError),
}

impl<'a> Gate<'a> {
    /// A gate that only plans, at the time `now`.
    pub fn new(
        reviewer: &'a Reviewer,
        forge: &'a dyn Forge,
        mirror: &'a dyn Mirror,
        store: &'a dyn GateStore,
        now: Timestamp,
    ) -> Self {
        Self {
            reviewer,
            forge,
            mirror,
            store,
            now,
            publish: false,
            trigger: Trigger::Change,
            ledger: None,
            own_checks: Vec::new(),
            merge_group: None,
            notifiers: Vec::new(),
        }
    }

    /// Reviews the pull request if that is due, and brings it in line with the result.
    pub async fn run(&self, number: u64) -> GateRun {
        driver::drive(self, number, Task::Decide).await
    }

    /// Tells the receivers, once, that the commit `by` takes back a merge of the bot.
    pub async fn report_revert(&self, number: u64, by: &CommitId) -> GateRun {
        driver::drive(self, number, Task::ReportRevert(by)).await
    }

    /// Ends the head in ERROR after runs have failed for `cause`. It needs neither git nor a model.
    ///
    /// No approval opens that ERROR: a command, a push or a run for a [`Trigger::Change`] ends it.
    /// A result that holds for the head stays, and nothing is ever opened, approved or merged.
    pub async fn give_up(&self, number: u64, cause: &str) -> GateRun {
        driver::drive(self, number, Task::GiveUp(cause)).await
    }
}
