//! One run of the gate on one pull request. It blocks at times, so it needs a thread of its own.

use std::sync::Arc;

use jiff::Timestamp;
use werkrevisor_forge::Connection;
use werkrevisor_gate::forge::{Action, Forge, ForgeError};
use werkrevisor_gate::{Gate, GateError, GateRun, Trigger};

use super::gate_store::{LeasedStore, Progress};
use super::ports::{SharedLedger, detached};
use super::{Work, merge_log};
use crate::outbox::Outbox;
use crate::store::{Allowance, DatabaseError, Job, Outcome};

pub(super) const UNSERVED: &str = "[[forges]] no longer names its repository";

/// What a turn is to do.
#[derive(Clone, Debug)]
pub(super) enum Purpose {
    Run,
    /// To put ERROR on the pull request, with this cause.
    GiveUp(String),
}

/// What a turn did.
#[derive(Debug)]
pub(super) enum Report {
    /// With `trouble` it has failed.
    Ran(Box<Outcome>),
    /// The forge has no such pull request.
    Absent,
    /// The forge takes no calls until then.
    RateLimited(Timestamp),
}

impl Report {
    pub(super) fn failed(cause: impl ToString) -> Self {
        Self::Ran(Box::new(Outcome::failed(cause)))
    }
}

pub(super) async fn take(work: &Work, job: &Job, purpose: &Purpose, progress: &Progress) -> Report {
    try_to_take(work, job, purpose, progress).await.unwrap_or_else(Report::failed)
}

pub(super) fn connection(work: &Work, job: &Job) -> Result<Arc<Connection>, ForgeError> {
    let unserved = || ForgeError::Refused(UNSERVED.into());
    let access = work.repositories.access(&job.id).ok_or_else(unserved)?;
    work.repositories.connection(access, &job.id.repository)
}

async fn try_to_take(
    work: &Work,
    job: &Job,
    purpose: &Purpose,
    progress: &Progress,
) -> Result<Report, Box<dyn std::error::Error>> {
    let (app, began) = (&*work.app, Timestamp::now());
    let connection = connection(work, job)?;
    let reviewer = work.repositories.reviewer(&job.id.scope())?;
    connection.mirror.expect(&app.store.changed_beside(&job.id).await?);
    let forge = &*connection.forge;
    let store = LeasedStore { app, job, reviewer: &reviewer, progress, began };
    let mut gate = Gate::new(&reviewer, forge, &*connection.mirror, &store, began);
    (gate.publish, gate.trigger) = (true, job.request.trigger);
    gate.merge_group.clone_from(&job.request.merge_group);
    gate.ledger = Some(Arc::new(SharedLedger::new(app.store.clone(), job.id.clone())));
    let outboxes = Outbox::all(app, Some((&job.id.forge, &job.id.repository)));
    gate.notifiers.extend(outboxes.into_iter().map(|it| Arc::new(it) as _));
    let run = match purpose {
        Purpose::Run => gate.run(job.id.number).await,
        Purpose::GiveUp(cause) => gate.give_up(job.id.number, cause).await,
    };

    let is_refused = matches!(run.failure, Some(GateError::Forge(ForgeError::Refused(_))));
    if is_refused && progress.head().is_none() && is_unlisted(forge, job.id.number).await {
        return Ok(Report::Absent);
    }
    for warning in &run.warnings {
        tracing::warn!(pull_request = %job.id, "{}", reviewer.redact(warning));
    }
    if run.actions.iter().any(|action| matches!(action, Action::Merge(_))) {
        app.metrics.merged();
    }
    keep_records(&store, &run).await?;
    merge_log::keep(&store, forge, &run).await?;
    if let Some(GateError::Forge(ForgeError::RateLimited(until))) = run.failure {
        tracing::warn!(forge = job.id.forge, %until, "the forge limits the bot's calls");
        return Ok(Report::RateLimited(until));
    }
    Ok(Report::Ran(Box::new(Outcome {
        trouble: run.failure.map(|failure| reviewer.redact(&failure.to_string())),
        summary: run.summary,
        is_owed: false,
        allowance: Allowance::new(&reviewer.host().config().budget, began),
        has_reviewed: run.is_new,
        line: run.line,
        wake: run.wake,
    })))
}

/// A forge refuses a bad token as it refuses an unknown number, but then it refuses its list too.
async fn is_unlisted(forge: &dyn Forge, number: u64) -> bool {
    forge.open_pull_requests().await.is_ok_and(|open| open.iter().all(|it| it.number != number))
}

async fn keep_records(leased: &LeasedStore<'_>, run: &GateRun) -> Result<(), DatabaseError> {
    let (store, id) = (leased.app.store.clone(), leased.job.id.clone());
    // If its state could not be saved, the state's review is the one before, which has its record.
    if let Some(review) = run.review.as_ref()
        && run.is_new
    {
        leased.record(review).await?;
    }
    let Some(summary) = run.summary.clone() else { return Ok(()) };
    let before = store.last_summary(&id).await?.unwrap_or_default();
    let is_decided = !(summary.decisions.is_empty() && before.decisions.is_empty());
    let decided = if is_decided && summary.result.is_some() { leased.recorded_as() } else { None };
    // Pull requests with one head share its statuses, and their turns can overlap.
    let has_moved = (summary.stage, &summary.result) != (before.stage, &before.result);
    detached(async move {
        if let Some(record) = decided {
            store.set_decisions(&record, &summary.decisions).await?;
        }
        if has_moved {
            store.enqueue_all(&store.siblings(&id, &summary.head).await?, Trigger::Event).await?;
        }
        Ok(())
    })
    .await
}
