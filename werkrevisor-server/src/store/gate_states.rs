//! What a turn writes about its pull request. Nothing of it works without the lease.

use werkrevisor_core::CommitId;
use werkrevisor_core::internal::text;
use werkrevisor_gate::forge::{Lifecycle, PullRequest};
use werkrevisor_gate::{
    DashboardApproval, GateState, HostDecisions, Stage, Summary, Trigger, Wake,
};

use super::{
    Allowance, DatabaseError, Job, Outline, PullRequestId, Store, colour_rank, in_time, rank,
    stage_name, storable, time_of,
};

const MAX_TROUBLE_CHARS: usize = 1000;

/// What a turn has found out.
#[derive(Debug, Default)]
pub(crate) struct Outcome {
    /// Without one, the pull request stands where it stood.
    pub(crate) summary: Option<Summary>,
    pub(crate) trouble: Option<String>,
    /// Whether the request is dropped without a word on the pull request, and so must come back.
    pub(crate) is_owed: bool,
    /// What there was to spend, and whether the turn has made a review with it.
    pub(crate) allowance: Allowance,
    pub(crate) has_reviewed: bool,
    /// The base branch in whose line it is.
    pub(crate) line: Option<String>,
    pub(crate) wake: Option<Wake>,
}

impl Outcome {
    pub(crate) fn failed(cause: impl ToString) -> Self {
        Self { trouble: Some(cause.to_string()), ..Self::default() }
    }
}

impl Store {
    pub(crate) async fn gate_state(
        &self,
        id: &PullRequestId,
    ) -> Result<Option<GateState>, DatabaseError> {
        let state = self.query_on(id, "SELECT state FROM gate_states WHERE {this}");
        let state = self.rows::<(String,)>(state).await?.pop();
        Ok(state.map(|(json,)| serde_json::from_str(&json)).transpose()?)
    }

    pub(crate) async fn save_gate_state(
        &self,
        job: &Job,
        state: &GateState,
    ) -> Result<(), DatabaseError> {
        let saving = self.query_on(
            &job.id,
            "INSERT INTO gate_states (forge, repository, number, state) VALUES ($1, $2, $3, $4)
             ON CONFLICT (forge, repository, number) DO UPDATE SET state = $4
             WHERE gate_states.state <> $4",
        );
        let saving = saving.bind(serde_json::to_string(state)?);
        in_time(async {
            let mut tx = self.begin_as_holder(job).await?;
            saving.execute(&mut *tx).await?;
            Ok(tx.commit().await?)
        })
        .await
    }

    /// Notes how the forge shows the job's pull request.
    ///
    /// The event that leads to a pull request has just updated it, so its age is unknown at first
    /// sight. It counts as idle, unless its head was announced as pushed, or a poll of the
    /// last day did not list it.
    pub(crate) async fn note_shown(
        &self,
        job: &Job,
        pull_request: &PullRequest,
    ) -> Result<(), DatabaseError> {
        let head = storable(pull_request.head.as_str());
        let on_it = |template| self.query_on(&job.id, template);
        let mut statements = vec![
            on_it("UPDATE jobs SET head = $4 WHERE {this}").bind(head.clone()),
            self.row_for(&job.id),
            on_it(
                "UPDATE pull_requests SET lain_head = $4, lain_is_assumed = 1
                 WHERE {this} AND head IS NULL AND NOT EXISTS (SELECT 1 FROM lanes
                     WHERE forge = $1 AND repository = $2 AND polled_at > {now} - 86400000)",
            )
            .bind(head.clone()),
            on_it("UPDATE pull_requests SET head = $4 WHERE {this}").bind(head.clone()),
        ];
        if job.request.pushed.as_ref() == Some(&pull_request.head) {
            statements.push(on_it(
                "UPDATE pull_requests SET lain_head = NULL, lain_is_assumed = 0
                 WHERE {this} AND lain_is_assumed = 1",
            ));
        }
        if pull_request.lifecycle == Lifecycle::Open {
            statements.push(on_it("UPDATE pull_requests SET ended_at = NULL WHERE {this}"));
        }
        if job.request.trigger == Trigger::Change {
            // Polling need not ask for this change once more.
            let outlining = on_it("UPDATE pull_requests SET outline = $4 WHERE {this}");
            statements.push(outlining.bind(Outline::from(pull_request).0));
        }
        self.write_as_holder(job, statements).await
    }

    /// Where the pull request stood, if the server knows it at all.
    pub(crate) async fn last_summary(
        &self,
        id: &PullRequestId,
    ) -> Result<Option<Summary>, DatabaseError> {
        let last = "SELECT COALESCE(position, '{}') FROM pull_requests WHERE {this}";
        let last = self.rows::<(String,)>(self.query_on(id, last)).await?.pop();
        Ok(last.map(|(json,)| serde_json::from_str(&json)).transpose()?)
    }

    /// The id of the latest usage record of the pull request.
    pub(crate) async fn latest_review(
        &self,
        id: &PullRequestId,
    ) -> Result<Option<String>, DatabaseError> {
        let latest = self.query_on(id, "SELECT review FROM pull_requests WHERE {this}");
        Ok(self.rows::<(Option<String>,)>(latest).await?.pop().and_then(|(review,)| review))
    }

    pub(crate) async fn note_review(&self, job: &Job, review: &str) -> Result<(), DatabaseError> {
        let noting = self.query_on(&job.id, "UPDATE pull_requests SET review = $4 WHERE {this}");
        self.write_as_holder(job, vec![noting.bind(review)]).await
    }

    pub(crate) async fn note_outcome(
        &self,
        job: &Job,
        outcome: &Outcome,
    ) -> Result<(), DatabaseError> {
        let on_it = |template| self.query_on(&job.id, template);
        let trouble = outcome.trouble.as_ref();
        let mut statements = vec![
            self.row_for(&job.id),
            // Only a turn that could do as much settles what is owed.
            on_it(
                "UPDATE pull_requests SET looked_at = {now}, trouble = $4,
                     stage = COALESCE(stage, $5), since = COALESCE(since, {now}),
                     owed = CASE WHEN owed > $6 THEN owed ELSE $7 END
                 WHERE {this}",
            )
            .bind(trouble.map(|it| storable(&text::shorten(it, MAX_TROUBLE_CHARS))))
            .bind(stage_name(Stage::Unreviewed))
            .bind(rank(job.request.trigger))
            .bind(if outcome.is_owed { rank(job.request.trigger) } else { 0 }),
        ];
        // An event must not cancel the new try of a review that was given up.
        let is_given_up =
            outcome.summary.as_ref().is_some_and(|it| it.verdict.is_some() && it.result.is_none());
        if !is_given_up || outcome.trouble.is_some() {
            statements.extend(self.noting_the_wait(&job.id, outcome.line.as_deref(), outcome.wake));
        }
        if let Some(summary) = &outcome.summary {
            let placing = on_it(
                "UPDATE pull_requests SET since = CASE WHEN stage = $4 THEN since ELSE {now} END,
                     stage = $4, ruling = $5, position = $6, colour = $7
                 WHERE {this}",
            );
            let placing = placing.bind(stage_name(summary.stage)).bind(summary.result.clone());
            let placing = placing.bind(serde_json::to_string(summary)?);
            statements.push(placing.bind(colour_rank(summary.verdict)));
            if summary.stage.has_ended() {
                statements.push(on_it(
                    "UPDATE pull_requests SET ended_at = COALESCE(ended_at, {now}), owed = 0,
                         outline = NULL, starved_under = NULL
                     WHERE {this}",
                ));
            } else if summary.lacks_budget {
                // A turn without a review has not tried what today's money buys.
                let starving = on_it(
                    "UPDATE pull_requests SET starved_under = $4
                     WHERE {this} AND (starved_under IS NULL OR $5 = 1)",
                );
                let starving = starving.bind(serde_json::to_string(&outcome.allowance)?);
                statements.push(starving.bind(i64::from(outcome.has_reviewed)));
            } else {
                statements
                    .push(on_it("UPDATE pull_requests SET starved_under = NULL WHERE {this}"));
            }
        }
        self.write_as_holder(job, statements).await
    }

    pub(crate) async fn host_decisions(
        &self,
        id: &PullRequestId,
    ) -> Result<HostDecisions, DatabaseError> {
        let idle = self.query_on(id, "SELECT lain_head FROM pull_requests WHERE {this}");
        let approvals =
            self.query_on(id, "SELECT ruling, login, at FROM approvals WHERE {this} ORDER BY at");
        let mut decisions = HostDecisions::default();
        let idle = self.rows::<(Option<String>,)>(idle).await?.pop();
        decisions.idle_head = idle.and_then(|(head,)| head).map(CommitId::new);
        decisions.approvals = (self.rows::<(String, String, i64)>(approvals).await?.into_iter())
            .map(|(result, by, at)| DashboardApproval { result, by: by.into(), at: time_of(at) })
            .collect();
        decisions.merging_is_stopped = self.merging_stopped().await?.is_some();
        Ok(decisions)
    }

    async fn write_as_holder(
        &self,
        job: &Job,
        statements: Vec<super::Query>,
    ) -> Result<(), DatabaseError> {
        in_time(async {
            let mut tx = self.begin_as_holder(job).await?;
            for statement in statements {
                statement.execute(&mut *tx).await?;
            }
            Ok(tx.commit().await?)
        })
        .await
    }
}
