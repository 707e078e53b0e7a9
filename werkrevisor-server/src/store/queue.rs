//! The pull requests that are to be looked at.
//!
//! The queue is a plain table with one row for each pull request. A library such as apalis keeps
//! one row for each job instead: it has no exclusion by key, and coalescing, superseding and
//! fairness between repositories would have to be built beside it.

#[cfg(test)]
mod tests;

use tokio::sync::{mpsc, oneshot};
use werkrevisor_core::CommitId;
use werkrevisor_forge::{About, Event};
use werkrevisor_gate::Trigger;

use super::{DatabaseError, Dialect, PullRequestId, Store, Transaction, in_time, storable};

/// How many events share one commit at most.
pub(super) const MAX_GROUP: usize = 256;

/// How much work there is.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Backlog {
    pub(crate) waiting: u64,
    pub(crate) running: u64,
}

/// What a turn is asked to do.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct JobRequest {
    pub(crate) trigger: Trigger,
    /// The head whose push was announced. That may be outdated.
    pub(crate) pushed: Option<CommitId>,
    pub(crate) merge_group: Option<CommitId>,
}

impl From<Trigger> for JobRequest {
    fn from(trigger: Trigger) -> Self {
        Self { trigger, pushed: None, merge_group: None }
    }
}

/// An event whose sender waits for its commit.
pub(super) struct Arrival {
    forge: String,
    event: Event,
    is_new: oneshot::Sender<Result<bool, DatabaseError>>,
}

impl Store {
    /// Queues what `event` is about, durably, and wakes a worker. It is false for a replayed delivery.
    pub(crate) async fn enqueue(&self, forge: &str, event: Event) -> Result<bool, DatabaseError> {
        let closed = || DatabaseError("it is closed".into());
        let (is_new, answer) = oneshot::channel();
        in_time(async {
            let arrival = Arrival { forge: forge.to_owned(), event, is_new };
            self.intake.send(arrival).await.map_err(|_| closed())?;
            answer.await.map_err(|_| closed())?
        })
        .await
    }

    pub(crate) async fn enqueue_all(
        &self,
        ids: &[PullRequestId],
        trigger: Trigger,
    ) -> Result<(), DatabaseError> {
        for group in ids.chunks(MAX_GROUP) {
            in_time(async {
                let mut queuing = self.begin_queuing().await?;
                for id in group {
                    queuing.add(id, &trigger.into()).await?;
                }
                queuing.commit().await
            })
            .await?;
        }
        Ok(())
    }

    pub(crate) async fn backlog(&self) -> Result<Backlog, DatabaseError> {
        let counts = self.query(
            "SELECT COUNT(*), COUNT(CASE WHEN lease IS NOT NULL AND due_at > {now} THEN 1 END)
             FROM jobs",
        );
        let (all, running) = self.rows::<(i64, i64)>(counts).await?.pop().unwrap_or_default();
        Ok(Backlog { waiting: all.abs_diff(running), running: running.unsigned_abs() })
    }

    /// The first pull requests in the repository of `id` for which a change is due or under way.
    pub(crate) async fn changed_beside(
        &self,
        id: &PullRequestId,
    ) -> Result<Vec<u64>, DatabaseError> {
        let changed = self.query_on(
            id,
            "SELECT number FROM jobs WHERE forge = $1 AND repository = $2 AND number <> $3
                 AND (wanted = $4 OR taken = $4) AND failures = 0
             ORDER BY due_at LIMIT 64",
        );
        let numbers = self.rows::<(i64,)>(changed.bind(rank(Trigger::Change))).await?;
        Ok(numbers.into_iter().map(|(number,)| number.cast_unsigned()).collect())
    }

    /// Ends when this server has queued something since the last call.
    pub(crate) async fn queued(&self) {
        self.queued.notified().await;
    }

    /// All that arrives during one commit goes into the next, so a slow disk makes groups larger
    /// and not the line longer.
    pub(super) async fn commit_in_groups(self, mut arrivals: mpsc::Receiver<Arrival>) {
        let mut group = Vec::new();
        while arrivals.recv_many(&mut group, MAX_GROUP).await > 0 {
            let results = in_time(self.commit_group(&group)).await;
            for (index, arrival) in group.drain(..).enumerate() {
                let is_new = results.as_ref().map(|are_new| are_new[index]).map_err(Clone::clone);
                // A sender that has stopped waiting has not promised anything.
                let _ = arrival.is_new.send(is_new);
            }
        }
    }

    async fn commit_group(&self, group: &[Arrival]) -> Result<Vec<bool>, DatabaseError> {
        let mut queuing = self.begin_queuing().await?;
        let mut are_new = Vec::with_capacity(group.len());
        for Arrival { forge, event, .. } in group {
            are_new.push(queuing.take_in(forge, event).await?);
        }
        queuing.commit().await?;
        Ok(are_new)
    }

    pub(super) async fn begin_queuing(&self) -> Result<Queuing<'_>, DatabaseError> {
        let mut tx = self.begin().await?;
        if self.dialect == Dialect::Postgres {
            // Two transactions that lock many jobs, each in its own order, would deadlock.
            self.query("SELECT 1 FROM pg_advisory_xact_lock(1)").execute(&mut *tx).await?;
        }
        Ok(Queuing { store: self, tx, lanes: Vec::new() })
    }
}

/// A transaction that queues. Like a turn, it must lock a job before the pull request's other rows.
pub(super) struct Queuing<'a> {
    store: &'a Store,
    pub(super) tx: Transaction,
    lanes: Vec<(String, String)>,
}

impl Queuing<'_> {
    async fn take_in(&mut self, forge: &str, event: &Event) -> Result<bool, DatabaseError> {
        if let Some(delivery) = &event.delivery {
            let first = self.store.query(
                "INSERT INTO deliveries (forge, id, at) VALUES ($1, $2, {now})
                 ON CONFLICT DO NOTHING",
            );
            // One id that is too long for an index must not fail its whole group.
            let id = werkrevisor_core::internal::text::digest(&[delivery]);
            if first.bind(forge).bind(id).execute(&mut *self.tx).await?.rows_affected() == 0 {
                return Ok(false);
            }
        }
        let id = |number| PullRequestId::new(forge, &event.repository, number);
        match &event.about {
            About::PullRequest { number, pushed, merge_group } => {
                let (pushed, merge_group) = (pushed.clone(), merge_group.clone());
                self.add(&id(*number), &JobRequest { trigger: event.trigger, pushed, merge_group })
                    .await?;
            }
            About::Head(head) => {
                // A turn that has not told its head yet may have read the checks already. A commit
                // that is nobody's head may be one of a red base.
                let having_it = self.store.query(
                    "SELECT number FROM jobs WHERE forge = $1 AND repository = $2
                         AND lease IS NOT NULL AND head IS NULL
                     UNION SELECT number FROM pull_requests WHERE forge = $1 AND repository = $2
                         AND head = $3 AND ended_at IS NULL
                    UNION SELECT number FROM pull_requests WHERE forge = $1 AND repository = $2
                        AND waits_for = 'base' AND NOT EXISTS (SELECT 1 FROM pull_requests
                            WHERE forge = $1 AND repository = $2 AND head = $3 AND ended_at IS NULL)",
                );
                let having_it = having_it.bind(forge).bind(id(0).repository);
                for row in having_it.bind(storable(head.as_str())).fetch_all(&mut *self.tx).await? {
                    let number: i64 = sqlx::Row::try_get(&row, 0)?;
                    self.add(&id(number.cast_unsigned()), &event.trigger.into()).await?;
                }
            }
        }
        Ok(true)
    }

    /// Only a change cuts a back-off short: a failed turn's own writes may come back as events.
    pub(super) async fn add(
        &mut self,
        id: &PullRequestId,
        request: &JobRequest,
    ) -> Result<(), DatabaseError> {
        let lane = (id.forge.clone(), id.repository.clone());
        if !self.lanes.contains(&lane) {
            let opening = "INSERT INTO lanes (forge, repository) VALUES ($1, $2)
                           ON CONFLICT DO NOTHING";
            self.store.query(opening).bind(&lane.0).bind(&lane.1).execute(&mut *self.tx).await?;
            self.lanes.push(lane);
        }
        let text = |commit: &Option<CommitId>| commit.as_ref().map(|it| storable(it.as_str()));
        let coalescing = self.store.query_on(
            id,
            "INSERT INTO jobs (forge, repository, number, wanted, pushed, merge_group, due_at)
             VALUES ($1, $2, $3, $4, $5, $6, {now})
             ON CONFLICT (forge, repository, number) DO UPDATE SET
                 wanted = CASE WHEN jobs.wanted > $4 THEN jobs.wanted ELSE $4 END,
                 pushed = COALESCE($5, jobs.pushed),
                 merge_group = COALESCE($6, jobs.merge_group),
                 due_at = CASE WHEN jobs.lease IS NULL AND $4 = 2 AND jobs.due_at > excluded.due_at
                     THEN excluded.due_at ELSE jobs.due_at END",
        );
        let coalescing = coalescing.bind(rank(request.trigger)).bind(text(&request.pushed));
        coalescing.bind(text(&request.merge_group)).execute(&mut *self.tx).await?;
        Ok(())
    }

    pub(super) async fn commit(self) -> Result<(), DatabaseError> {
        self.tx.commit().await?;
        if !self.lanes.is_empty() {
            self.store.queued.notify_one();
        }
        Ok(())
    }
}

/// How the tables spell a trigger. The higher one wins, and 0 is none.
pub(super) fn rank(trigger: Trigger) -> i64 {
    match trigger {
        Trigger::Event => 1,
        Trigger::Change => 2,
    }
}

pub(super) fn ranked(rank: i64) -> Option<Trigger> {
    [Trigger::Event, Trigger::Change].into_iter().find(|trigger| self::rank(*trigger) == rank)
}
