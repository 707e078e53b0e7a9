//! Seeing one job through: keeping its lease, stopping its turn, and deciding what follows.

use std::sync::Arc;
use std::time::Duration;

use jiff::Timestamp;
use tokio::runtime::Handle;
use tokio::sync::{oneshot, watch};
use tokio::time::{Instant, sleep, timeout_at};
use werkrevisor_core::CommitId;
use werkrevisor_gate::{Stage, Wake};

use super::Work;
use super::gate_store::Progress;
use super::turn::{self, Purpose, Report};
use crate::metrics::TurnEnd;
use crate::store::{DatabaseError, Job, Outcome, Release, Renewal, Store};

/// How a lease is kept.
#[derive(Clone, Copy)]
pub(super) struct Pace {
    pub(super) lease: Duration,
    beat: Duration,
    /// After this long without a renewal the turn stops, in time before the lease ends.
    trusted_for: Duration,
}

pub(super) const PACE: Pace = Pace {
    lease: Duration::from_secs(12),
    beat: Duration::from_secs(1),
    trusted_for: Duration::from_secs(10),
};

/// The pause after each failed turn. The failure after the last one is final.
const BACK_OFFS: [Duration; 4] = [
    Duration::from_secs(2),
    Duration::from_secs(10),
    Duration::from_secs(40),
    Duration::from_secs(180),
];
/// When a pull request that was given up is tried anew.
const NEW_TRY_AFTER: Duration = Duration::from_secs(900);
/// A server that is killed takes all its turns along, so this is more than failures get.
const MAX_DEATHS: u64 = 10;
/// How long a turn may go on once the server is stopping.
const GRACE: Duration = Duration::from_secs(3);
/// As much as the command's main thread has, for the same rules.
const STACK_BYTES: usize = 8 << 20;

const GONE: &str = "the bot can write to no repository of this name, so it counts as closed; \
                    unless that was renamed, archived or deleted, give the bot write access";

/// Why a turn is dropped.
enum Interruption {
    Superseded,
    Stopping,
}

pub(super) async fn work_on(work: Arc<Work>, job: Job, claimed_at: Instant) {
    let (announce, pushes) = watch::channel(None);
    let worker = Worker { work, job, pushes };
    let Worker { work, job, .. } = &worker;
    let ending = tokio::select! {
        biased;
        ending = worker.see_through() => ending,
        () = keep_lease(&work.app.store, job, PACE, claimed_at, &announce) => {
            Ok((Some(TurnEnd::LeaseLost), Outcome::default()))
        }
    };
    let (end, outcome) =
        ending.unwrap_or_else(|error| (Some(TurnEnd::LeaseLost), Outcome::failed(error)));
    let (after, summary) = (claimed_at.elapsed(), outcome.summary.as_ref());
    if let Some(end) = end {
        work.app.metrics.turn_ended(end, after);
    }
    tracing::info!(
        pull_request = %job.id,
        trigger = ?job.request.trigger,
        end = end.map_or_else(|| "HandedBack".to_owned(), |end| format!("{end:?}")),
        head = summary.map(|it| it.head.short()),
        stage = summary.map(|it| tracing::field::debug(it.stage)),
        verdict = summary.and_then(|it| it.verdict).map(|it| it.as_str()),
        reviewed = outcome.has_reviewed,
        trouble = outcome.trouble,
        milliseconds = u64::try_from(after.as_millis()).unwrap_or(u64::MAX),
        "turn ended"
    );
}

/// Renews the lease, and ends when that has failed for too long. It announces pushes meanwhile.
async fn keep_lease(
    store: &Store,
    job: &Job,
    pace: Pace,
    mut renewed_at: Instant,
    pushes: &watch::Sender<Option<CommitId>>,
) {
    loop {
        let renewing = async {
            sleep(pace.beat).await;
            (Instant::now(), store.renew(job, pace.lease).await)
        };
        match timeout_at(renewed_at + pace.trusted_for, renewing).await {
            Ok((asked_at, Ok(Renewal::Held(pushed)))) => {
                renewed_at = asked_at;
                pushes.send_replace(pushed);
            }
            Ok((_, Err(_))) => {}
            Ok((_, Ok(Renewal::Lost))) | Err(_) => return,
        }
    }
}

struct Worker {
    work: Arc<Work>,
    job: Job,
    pushes: watch::Receiver<Option<CommitId>>,
}

impl Worker {
    /// Without an end the job was handed back.
    async fn see_through(&self) -> Result<(Option<TurnEnd>, Outcome), DatabaseError> {
        let (store, job) = (&self.work.app.store, &self.job);
        let (end, outcome, release) = match self.try_or_give_up().await {
            Ok(ending) => ending,
            Err(interruption) => {
                store.release(job, Release::Unfinished).await?;
                let is_superseded = matches!(interruption, Interruption::Superseded);
                return Ok((is_superseded.then_some(TurnEnd::Superseded), Outcome::default()));
            }
        };
        if let Some(outcome) = &outcome {
            store.note_outcome(job, outcome).await?;
        }
        store.release(job, release).await?;
        Ok((Some(end), outcome.unwrap_or_default()))
    }

    async fn try_or_give_up(&self) -> Result<(TurnEnd, Option<Outcome>, Release), Interruption> {
        let Job { failures, deaths, .. } = self.job;
        if self.work.repositories.access(&self.job.id).is_none() {
            return Ok((TurnEnd::GivenUp, Some(self.dropped(turn::UNSERVED).await), Release::Done));
        }
        if self.is_over().await {
            return Ok((TurnEnd::Done, None, Release::Done));
        }
        let mut outcome = if deaths >= MAX_DEATHS {
            Outcome::failed(format!("the server died {deaths} times while it worked on this"))
        } else {
            match self.turn(Purpose::Run).await? {
                Report::Ran(outcome) => *outcome,
                Report::Absent => return Ok((TurnEnd::Done, self.closed().await, Release::Done)),
                Report::RateLimited(until) => {
                    let pause =
                        Timestamp::now().duration_until(until).try_into().unwrap_or_default();
                    return Ok((TurnEnd::Retried, None, Release::Postponed { pause }));
                }
            }
        };
        let Some(cause) = outcome.trouble.clone() else {
            return Ok((TurnEnd::Done, Some(outcome), Release::Done));
        };
        let back_off = usize::try_from(failures).ok().and_then(|it| BACK_OFFS.get(it));
        if let Some(&back_off) = back_off
            && deaths < MAX_DEATHS
        {
            return Ok((TurnEnd::Retried, Some(outcome), Release::Failed { back_off }));
        }
        match self.turn(Purpose::GiveUp(cause)).await? {
            Report::Ran(last) if last.trouble.is_none() => {
                outcome.summary = last.summary;
                // What kills servers must not come back by itself.
                let time = Timestamp::now().checked_add(NEW_TRY_AFTER).ok();
                outcome.wake = if deaths < MAX_DEATHS { time.map(Wake::Review) } else { None };
            }
            _ if self.work.repositories.is_gone(&self.job.id).await => {
                outcome = self.dropped(GONE).await;
            }
            _ => outcome.is_owed = true,
        }
        outcome.line = None;
        Ok((TurnEnd::GivenUp, Some(outcome), Release::Done))
    }

    /// Whether an earlier turn has seen the bot's own merge through. Nothing can change after that.
    async fn is_over(&self) -> bool {
        let tracked = self.work.app.store.tracked(&self.job.id).await.ok().flatten();
        tracked.is_some_and(|it| {
            it.trouble.is_none()
                && matches!(it.summary.stage, Stage::MergedAlone | Stage::MergedApproved)
        })
    }

    /// One that was deleted counts as closed. One that never was leaves no trace.
    async fn closed(&self) -> Option<Outcome> {
        let (store, id) = (&self.work.app.store, &self.job.id);
        let mut summary = store.last_summary(id).await.ok()??;
        summary.stage = if summary.stage.has_ended() { summary.stage } else { Stage::Closed };
        Some(Outcome { summary: Some(summary), ..Outcome::default() })
    }

    /// Out of reach, it would be tried and shown as waiting for ever. A poll or an event revives it.
    async fn dropped(&self, cause: &str) -> Outcome {
        Outcome { trouble: Some(cause.into()), ..self.closed().await.unwrap_or_default() }
    }

    /// Dropping this stops the turn at its next wait.
    async fn turn(&self, purpose: Purpose) -> Result<Report, Interruption> {
        let progress = Progress::default();
        let (work, job, seen) = (self.work.clone(), self.job.clone(), progress.clone());
        let mut thread =
            match Thread::start(async move || turn::take(&work, &job, &purpose, &seen).await) {
                Ok(thread) => thread,
                Err(error) => return Ok(Report::failed(format!("no thread starts: {error}"))),
            };
        let stopped = async {
            self.work.stopping().await;
            sleep(GRACE).await;
        };
        tokio::pin!(stopped);
        tokio::select! {
            report = &mut thread.result => {
                return Ok(report.unwrap_or_else(|_| {
                    Report::failed("werkrevisor has crashed on this; the server's log tells where")
                }));
            }
            () = self.superseded(&progress) => {}
            () = &mut stopped => return Err(Interruption::Stopping),
        }
        // A rule that is still running keeps its worker, so that pushes cannot pile up threads.
        drop(thread.wanted);
        tokio::select! {
            _ = thread.result => Err(Interruption::Superseded),
            () = stopped => Err(Interruption::Stopping),
        }
    }

    /// Ends when the turn's head is no longer the latest. Deliveries come late, twice and out of
    /// order, so a push is only a reason to ask the forge.
    async fn superseded(&self, progress: &Progress) {
        let (mut pushes, mut settled) = (self.pushes.clone(), None);
        while pushes.changed().await.is_ok() {
            let pushed = pushes.borrow_and_update().clone();
            if pushed != settled
                && progress.head().is_some()
                && let Ok(connection) = turn::connection(&self.work, &self.job)
                && let Ok(now) = connection.forge.pull_request(self.job.id.number).await
            {
                if progress.head() != Some(now.head) {
                    return;
                }
                settled = pushed;
            }
        }
        std::future::pending().await
    }
}

/// Asynchronous work that may block or panic, on a thread of its own.
struct Thread<T> {
    /// Once this is dropped, so is the work.
    wanted: oneshot::Sender<()>,
    /// It fails after a panic, and once dropped work is gone.
    result: oneshot::Receiver<T>,
}

impl<T: Send + 'static> Thread<T> {
    fn start(work: impl AsyncFnOnce() -> T + Send + 'static) -> std::io::Result<Self> {
        let ((wanted, unwanted), (finish, result)) = (oneshot::channel(), oneshot::channel());
        let runtime = Handle::current();
        std::thread::Builder::new().name("turn".into()).stack_size(STACK_BYTES).spawn(
            move || {
                let value = runtime.block_on(async {
                    tokio::select! {
                        biased;
                        _ = unwanted => None,
                        value = work() => Some(value),
                    }
                });
                value.map(|value| finish.send(value).is_ok())
            },
        )?;
        Ok(Self { wanted, result })
    }
}

#[cfg(test)]
mod tests;
