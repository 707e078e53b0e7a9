//! Where each pull request stands, and what the host says about it.

use std::collections::BTreeMap;
use std::fmt;

use jiff::Timestamp;
use serde_json::Value;
use werkrevisor_core::internal::config::Login;
use werkrevisor_core::{CommitId, Verdict};
use werkrevisor_gate::{Decided, Stage, Summary, Trigger};

use super::{DatabaseError, Query, Store, in_time, storable};

/// A query for the rows that [`Store::all_tracked`] reads.
macro_rules! tracked_where {
    ($condition:literal) => {
        concat!(
            "SELECT forge, repository, number, position, since, review, trouble,
                 (SELECT COUNT(*) FROM approvals JOIN jobs USING (forge, repository, number)
                  WHERE forge = own.forge AND repository = own.repository AND number = own.number
                      AND ruling = own.ruling)
             FROM pull_requests AS own WHERE stage IS NOT NULL AND ",
            $condition
        )
    };
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) struct PullRequestId {
    /// The name in `[[forges]]`.
    pub(crate) forge: String,
    /// In lower case.
    pub(crate) repository: String,
    pub(crate) number: u64,
}

impl PullRequestId {
    pub(crate) fn new(forge: &str, repository: &str, number: u64) -> Self {
        Self { forge: forge.to_owned(), repository: storable(repository).to_lowercase(), number }
    }

    /// Its repository, as `[repositories]` tables know it.
    pub(crate) fn scope(&self) -> String {
        format!("{}:{}", self.forge, self.repository)
    }

    /// Whether both are in the same repository.
    pub(crate) fn is_beside(&self, other: &Self) -> bool {
        (&self.forge, &self.repository) == (&other.forge, &other.repository)
    }

    /// The name can come from an address, and no row has one that the database would refuse.
    fn is_storable(&self) -> bool {
        !(self.forge.contains('\0') || self.repository.contains('\0'))
    }
}

impl fmt::Display for PullRequestId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}/{}#{}", self.forge, self.repository, self.number)
    }
}

/// A pull request that the gate has run on, or has failed to.
#[derive(Clone, Debug)]
pub(crate) struct Tracked {
    pub(crate) id: PullRequestId,
    pub(crate) summary: Summary,
    /// When it came to its stage.
    pub(crate) since: Timestamp,
    /// The id of its latest usage record.
    pub(crate) review: Option<String>,
    /// Why the latest turn on it failed.
    pub(crate) trouble: Option<String>,
    /// Whether it has an approval on the dashboard that the gate has yet to act on.
    pub(crate) has_new_approval: bool,
}

impl Store {
    pub(crate) async fn tracked(
        &self,
        id: &PullRequestId,
    ) -> Result<Option<Tracked>, DatabaseError> {
        if !id.is_storable() {
            return Ok(None);
        }
        Ok(self.all_tracked(self.query_on(id, tracked_where!("{this}"))).await?.pop())
    }

    /// The first `limit` in one of `stages`: the worst of those that are open, and then the latest.
    pub(crate) async fn in_stages(
        &self,
        stages: &[Stage],
        limit: u32,
    ) -> Result<Vec<Tracked>, DatabaseError> {
        let mut all = Vec::new();
        for stage in stages {
            let latest = self.query(if stage.has_ended() {
                tracked_where!("stage = $1 ORDER BY since DESC LIMIT $2")
            } else {
                tracked_where!("stage = $1 ORDER BY colour DESC, since DESC LIMIT $2")
            });
            let latest = latest.bind(stage_name(*stage)).bind(i64::from(limit));
            all.extend(self.all_tracked(latest).await?);
        }
        all.sort_by_key(|tracked| {
            let Summary { verdict, stage, .. } = tracked.summary;
            std::cmp::Reverse((verdict.filter(|_| !stage.has_ended()), tracked.since))
        });
        all.truncate(limit as usize);
        Ok(all)
    }

    /// The latest `limit` whose last turn failed.
    pub(crate) async fn in_trouble(&self, limit: u32) -> Result<Vec<Tracked>, DatabaseError> {
        let latest = tracked_where!("trouble IS NOT NULL ORDER BY looked_at DESC LIMIT $1");
        self.all_tracked(self.query(latest).bind(i64::from(limit))).await
    }

    /// How many are in each stage. Those that have ended count only if they did so after `ended_since`.
    pub(crate) async fn count_stages(
        &self,
        ended_since: Timestamp,
    ) -> Result<Vec<(Stage, u64)>, DatabaseError> {
        let counts = self.query(
            "SELECT stage, COUNT(*) FROM (
                 SELECT stage FROM pull_requests WHERE ended_at IS NULL AND stage IS NOT NULL
                 UNION ALL SELECT stage FROM pull_requests WHERE ended_at > $1) AS counted
             GROUP BY stage ORDER BY stage",
        );
        (self.rows::<(String, i64)>(counts.bind(ended_since.as_millisecond())).await?.into_iter())
            .map(|(stage, count)| Ok((serde_json::from_value(stage.into())?, count.unsigned_abs())))
            .collect()
    }

    /// How many open ones in `stages` have each colour, the worst first.
    pub(crate) async fn count_colours(
        &self,
        stages: &[Stage],
    ) -> Result<Vec<(Verdict, u64)>, DatabaseError> {
        let mut counts = BTreeMap::new();
        for stage in stages {
            let counting = self.query(
                "SELECT colour, COUNT(*) FROM pull_requests WHERE stage = $1 GROUP BY colour",
            );
            for (rank, count) in self.rows::<(i64, i64)>(counting.bind(stage_name(*stage))).await? {
                if let Some(verdict) =
                    Verdict::ALL.into_iter().find(|it| colour_rank(Some(*it)) == rank)
                {
                    *counts.entry(verdict).or_default() += count.unsigned_abs();
                }
            }
        }
        Ok(counts.into_iter().rev().collect())
    }

    /// The other open pull requests with this head. They share its statuses.
    pub(crate) async fn siblings(
        &self,
        id: &PullRequestId,
        head: &CommitId,
    ) -> Result<Vec<PullRequestId>, DatabaseError> {
        let siblings = self.query_on(
            id,
            "SELECT forge, repository, number FROM pull_requests WHERE forge = $1
                 AND repository = $2 AND number <> $3 AND head = $4 AND ended_at IS NULL",
        );
        self.ids(siblings.bind(storable(head.as_str()))).await
    }

    /// Records an approval of `result`, and queues the pull request. It is false if that result no longer holds.
    pub(crate) async fn approve(
        &self,
        id: &PullRequestId,
        result: &str,
        by: &Login,
    ) -> Result<bool, DatabaseError> {
        if !id.is_storable() {
            return Ok(false);
        }
        let approving = self.query_on(
            id,
            "INSERT INTO approvals (forge, repository, number, ruling, login, at)
             SELECT forge, repository, number, ruling, $5, {now} FROM pull_requests
             WHERE {this} AND ruling = $4 AND ended_at IS NULL
             ON CONFLICT (forge, repository, number, ruling, login) DO UPDATE SET at = approvals.at",
        );
        let approving = approving.bind(storable(result)).bind(storable(by.as_str()));
        in_time(async {
            let mut queuing = self.begin_queuing().await?;
            let holds = approving.execute(&mut *queuing.tx).await?.rows_affected() > 0;
            if holds {
                queuing.add(id, &Trigger::Event.into()).await?;
            }
            queuing.commit().await?;
            Ok(holds)
        })
        .await
    }

    /// Since when all merging is stopped, if it is.
    pub(crate) async fn merging_stopped(&self) -> Result<Option<Timestamp>, DatabaseError> {
        let since = self.query("SELECT at FROM moments WHERE name = 'merging stopped'");
        Ok(self.rows::<(i64,)>(since).await?.pop().map(|(at,)| time_of(at)))
    }

    /// Sets the switch for all servers. Releasing it queues the pull requests that waited for it.
    pub(crate) async fn stop_merging(&self, stopped: bool) -> Result<(), DatabaseError> {
        if stopped {
            let stopping = "INSERT INTO moments (name, at) VALUES ('merging stopped', {now})
                            ON CONFLICT DO NOTHING";
            return self.write(self.query(stopping)).await.map(drop);
        }
        // A turn under way may have seen the switch, and not told so yet.
        let waiting = self.query(
            "SELECT forge, repository, number FROM jobs WHERE lease IS NOT NULL
             UNION SELECT forge, repository, number FROM pull_requests WHERE stage = $1",
        );
        let releasing = self.query("DELETE FROM moments WHERE name = 'merging stopped'");
        if self.write(releasing).await? > 0 {
            let waiting = self.ids(waiting.bind(stage_name(Stage::AwaitsMachine))).await?;
            self.enqueue_all(&waiting, Trigger::Event).await?;
        }
        Ok(())
    }

    /// Makes sure that the pull request has its row.
    pub(super) fn row_for(&self, id: &PullRequestId) -> Query {
        self.query_on(
            id,
            "INSERT INTO pull_requests (forge, repository, number, looked_at)
             VALUES ($1, $2, $3, {now}) ON CONFLICT DO NOTHING",
        )
    }

    pub(super) async fn ids(&self, query: Query) -> Result<Vec<PullRequestId>, DatabaseError> {
        let rows = self.rows::<(String, String, i64)>(query).await?.into_iter();
        let id = |(forge, repository, number): (_, _, i64)| PullRequestId {
            forge,
            repository,
            number: number.cast_unsigned(),
        };
        Ok(rows.map(id).collect())
    }

    async fn all_tracked(&self, query: Query) -> Result<Vec<Tracked>, DatabaseError> {
        type Row = (String, String, i64, Option<String>, i64, Option<String>, Option<String>, i64);
        let tracked =
            |(forge, repository, number, summary, since, review, trouble, queued): Row| {
                let summary: Summary = serde_json::from_str(summary.as_deref().unwrap_or("{}"))?;
                let has_counted =
                    summary.decisions.iter().any(|it| it.what == Decided::ApprovedOnDashboard);
                Ok(Tracked {
                    id: PullRequestId { forge, repository, number: number.cast_unsigned() },
                    has_new_approval: queued > 0 && !has_counted && !summary.stage.has_ended(),
                    summary,
                    since: time_of(since),
                    review,
                    trouble,
                })
            };
        self.rows(query).await?.into_iter().map(tracked).collect()
    }
}

pub(super) fn stage_name(stage: Stage) -> String {
    match serde_json::to_value(stage) {
        Ok(Value::String(name)) => name,
        _ => String::new(),
    }
}

pub(super) fn colour_rank(verdict: Option<Verdict>) -> i64 {
    (1..).zip(Verdict::ALL).find(|(_, it)| Some(*it) == verdict).map_or(0, |(rank, _)| rank)
}

pub(super) fn time_of(millisecond: i64) -> Timestamp {
    Timestamp::from_millisecond(millisecond).unwrap_or_default()
}

#[cfg(test)]
mod tests;
