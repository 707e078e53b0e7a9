//! Taking a job from the queue, holding it, and letting it go. All times are the database's.

use std::time::Duration;

use sqlx::FromRow;
use werkrevisor_core::CommitId;

use super::{
    DatabaseError, JobRequest, PullRequestId, Query, Store, Transaction, in_time, millis, ranked,
};

/// The sole right to work on a pull request, for as long as it is renewed.
#[derive(Clone, Debug)]
pub(crate) struct Job {
    pub(crate) id: PullRequestId,
    pub(crate) request: JobRequest,
    /// How many turns on this request have failed.
    pub(crate) failures: u64,
    /// How many ended without a word.
    pub(crate) deaths: u64,
    pub(super) lease: String,
}

/// What a worker learns when it renews its lease.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Renewal {
    /// With the latest push that was announced during the turn.
    Held(Option<CommitId>),
    Lost,
}

/// How a job is let go.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Release {
    /// Its request is over. What has arrived meanwhile gets another turn.
    Done,
    /// It is due again at once, and no attempt is counted.
    Unfinished,
    /// The same, but not before the forge takes calls again.
    Postponed {
        pause: Duration,
    },
    Failed {
        back_off: Duration,
    },
}

impl Store {
    /// Takes the oldest due job of the repository that has the fewest turns under way, and among
    /// those has waited longest. The repositories of `passed_over` get none.
    pub(crate) async fn claim(
        &self,
        lease_time: Duration,
        passed_over: &[PullRequestId],
    ) -> Result<Option<Job>, DatabaseError> {
        let lanes = self.query(
            "SELECT forge, repository FROM lanes
             WHERE (SELECT MIN(due_at) FROM jobs
                 WHERE jobs.forge = lanes.forge AND jobs.repository = lanes.repository) <= {now}
             ORDER BY (SELECT COUNT(*) FROM jobs
                 WHERE jobs.forge = lanes.forge AND jobs.repository = lanes.repository
                     AND lease IS NOT NULL), served
             LIMIT $1",
        );
        let lanes = lanes.bind(i64::try_from(passed_over.len() + 8).unwrap_or(i64::MAX));
        for (forge, repository) in self.rows::<(String, String)>(lanes).await? {
            if !passed_over.iter().any(|it| it.forge == forge && it.repository == repository)
                && let Some(job) = in_time(self.claim_in(&forge, &repository, lease_time)).await?
            {
                return Ok(Some(job));
            }
        }
        Ok(None)
    }

    async fn claim_in(
        &self,
        forge: &str,
        repository: &str,
        lease_time: Duration,
    ) -> Result<Option<Job>, DatabaseError> {
        let lease = format!("{:032x}", fastrand::u128(..));
        let mut tx = self.begin().await?;
        // A new head starts with a clean record. What a killed server left goes first, and a change
        // has a minute's lead over an event: a verdict is more urgent than a merge.
        let taking = self.query(
            "UPDATE jobs SET lease = $3, due_at = {now} + $4, head = NULL,
                 failures = CASE WHEN pushed <> COALESCE(taken_pushed, '') THEN 0 ELSE failures END,
                 deaths = CASE WHEN pushed <> COALESCE(taken_pushed, '') THEN 0
                     WHEN lease IS NULL THEN deaths ELSE deaths + 1 END,
                 taken = CASE WHEN wanted > taken THEN wanted ELSE taken END, wanted = 0,
                 taken_pushed = COALESCE(pushed, taken_pushed), pushed = NULL,
                 taken_merge_group = COALESCE(merge_group, taken_merge_group), merge_group = NULL
             WHERE forge = $1 AND repository = $2 AND number = (
                 SELECT number FROM jobs WHERE forge = $1 AND repository = $2 AND due_at <= {now}
                 ORDER BY lease IS NULL, due_at - CASE WHEN 2 IN (wanted, taken) THEN 60000 ELSE 0 END
                LIMIT 1 {skip locked})
             RETURNING number, taken, taken_pushed, taken_merge_group, failures, deaths",
        );
        let taking = taking.bind(forge).bind(repository).bind(&lease).bind(millis(lease_time));
        let Some(row) = taking.fetch_all(&mut *tx).await?.pop() else { return Ok(None) };
        let (number, taken, pushed, merge_group, failures, deaths) =
            <(i64, i64, Option<String>, Option<String>, i64, i64)>::from_row(&row)?;
        let serving = self.query(
            "UPDATE lanes SET served = (SELECT MAX(served) FROM lanes) + 1
             WHERE forge = $1 AND repository = $2",
        );
        serving.bind(forge).bind(repository).execute(&mut *tx).await?;
        tx.commit().await?;
        Ok(Some(Job {
            id: PullRequestId::new(forge, repository, number.cast_unsigned()),
            request: JobRequest {
                trigger: ranked(taken).unwrap_or_default(),
                pushed: pushed.map(CommitId::new),
                merge_group: merge_group.map(CommitId::new),
            },
            failures: failures.unsigned_abs(),
            deaths: deaths.unsigned_abs(),
            lease,
        }))
    }

    pub(crate) async fn renew(
        &self,
        job: &Job,
        lease_time: Duration,
    ) -> Result<Renewal, DatabaseError> {
        let renewing = self.query_as_holder(
            job,
            "UPDATE jobs SET due_at = {now} + $5 WHERE {this} AND lease = $4 RETURNING pushed",
        );
        in_time(async {
            let mut tx = self.begin().await?;
            let row = renewing.bind(millis(lease_time)).fetch_all(&mut *tx).await?.pop();
            tx.commit().await?;
            let Some(row) = row else { return Ok(Renewal::Lost) };
            Ok(Renewal::Held(<(Option<String>,)>::from_row(&row)?.0.map(CommitId::new)))
        })
        .await
    }

    /// It does nothing if another worker has taken the job over.
    pub(crate) async fn release(&self, job: &Job, release: Release) -> Result<(), DatabaseError> {
        let statement = |template| self.query_as_holder(job, template);
        let statements =
            match release {
                Release::Done => vec![
                    statement("DELETE FROM jobs WHERE {this} AND lease = $4 AND wanted = 0"),
                    statement(
                        "UPDATE jobs SET lease = NULL, due_at = {now}, failures = 0, deaths = 0,
                         taken = 0, taken_pushed = NULL, taken_merge_group = NULL
                     WHERE {this} AND lease = $4",
                    ),
                ],
                Release::Unfinished => vec![statement(
                    "UPDATE jobs SET lease = NULL, due_at = {now} WHERE {this} AND lease = $4",
                )],
                Release::Postponed { pause } => vec![statement(
                "UPDATE jobs SET lease = NULL, due_at = {now} + $5 WHERE {this} AND lease = $4",
            ).bind(millis(pause))],
                Release::Failed { back_off } => vec![
                    statement(
                        "UPDATE jobs SET lease = NULL, failures = failures + 1,
                         due_at = {now} + CASE WHEN wanted = 2 THEN 0 ELSE $5 END
                     WHERE {this} AND lease = $4",
                    )
                    .bind(millis(back_off)),
                ],
            };
        in_time(async {
            let mut tx = self.begin().await?;
            for statement in statements {
                statement.execute(&mut *tx).await?;
            }
            Ok(tx.commit().await?)
        })
        .await
    }

    /// Tries for the sole right to merge in the job's repository. It ends with the job's lease.
    pub(crate) async fn reserve_merging(&self, job: &Job) -> Result<bool, DatabaseError> {
        let reserving = self.query(
            "UPDATE lanes SET merging_lease = $3 WHERE forge = $1 AND repository = $2
                 AND NOT EXISTS (SELECT 1 FROM jobs WHERE forge = $1 AND repository = $2
                     AND lease IS NOT NULL AND lease = lanes.merging_lease AND lease <> $3
                     AND due_at > {now})",
        );
        let Job { id, lease, .. } = job;
        in_time(async {
            let mut tx = self.begin().await?;
            // Only a statement that starts after the wait for this row sees the latest holder's job.
            let waiting = "SELECT 1 FROM lanes WHERE forge = $1 AND repository = $2 {for update}";
            self.query(waiting).bind(&id.forge).bind(&id.repository).execute(&mut *tx).await?;
            let reserving = reserving.bind(&id.forge).bind(&id.repository).bind(lease);
            let is_reserved = reserving.execute(&mut *tx).await?.rows_affected() == 1;
            tx.commit().await?;
            Ok(is_reserved)
        })
        .await
    }

    /// Begins a transaction during which the job cannot be taken over, unless its lease has ended.
    pub(super) async fn begin_as_holder(&self, job: &Job) -> Result<Transaction, DatabaseError> {
        let mut tx = self.begin().await?;
        let fence = "SELECT number FROM jobs WHERE {this} AND lease = $4 AND due_at > {now}
                     {for update}";
        if self.query_as_holder(job, fence).fetch_all(&mut *tx).await?.is_empty() {
            return Err(DatabaseError("this worker's lease on the pull request has ended".into()));
        }
        Ok(tx)
    }

    /// `$4` is the lease.
    fn query_as_holder(&self, job: &Job, template: &'static str) -> Query {
        self.query_on(&job.id, template).bind(job.lease.clone())
    }
}
