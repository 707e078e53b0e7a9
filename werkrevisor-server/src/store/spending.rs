//! What the servers' own calls have cost, and the reviews that wait for money.

use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use werkrevisor_core::internal::config::Budget;
use werkrevisor_core::{Spent, Usd};
use werkrevisor_gate::Trigger;

use super::{DatabaseError, PullRequestId, Store, in_time};

/// A day in UTC, counted from 1970.
pub(crate) fn day_number(time: Timestamp) -> i64 {
    time.as_second().div_euclid(86_400)
}

/// What there is to spend on one day.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Allowance {
    day: i64,
    budget: Budget,
}

impl Allowance {
    pub(crate) fn new(budget: &Budget, time: Timestamp) -> Self {
        Self { day: day_number(time), budget: *budget }
    }

    /// Whether it may buy what `earlier` did not.
    pub(crate) fn exceeds(&self, earlier: &Self) -> bool {
        let limits = |Self { budget, .. }: &Self| {
            [budget.per_review_usd, budget.per_pr_usd, budget.per_day_usd]
                .map(|limit| limit.unwrap_or(Usd::MAX))
        };
        (self.day > earlier.day && self.budget.per_day_usd.is_some())
            || limits(self).into_iter().zip(limits(earlier)).any(|(now, then)| now > then)
    }

    pub(crate) fn outlasts(&self, spent: Spent) -> bool {
        self.budget.per_pr_usd.is_none_or(|limit| spent.on_pull_request < limit)
            && self.budget.per_day_usd.is_none_or(|limit| spent.today < limit)
    }
}

impl Store {
    pub(crate) async fn spend(
        &self,
        id: &PullRequestId,
        cost: Usd,
        time: Timestamp,
    ) -> Result<(), DatabaseError> {
        /// A million dollars: no sum of such rows overflows.
        const MOST: u64 = 1_000_000_000_000_000;
        let adding = self.query_on(
            id,
            "INSERT INTO spending (forge, repository, number, day, cost) VALUES ($1, $2, $3, $4, $5)
             ON CONFLICT (forge, repository, number, day) DO UPDATE SET cost = spending.cost + $5",
        );
        let cost = cost.nanos().min(MOST).cast_signed();
        self.write(adding.bind(day_number(time)).bind(cost)).await.map(drop)
    }

    /// On the pull request, and on the day of `now` by all servers and commands.
    pub(crate) async fn spent(
        &self,
        id: &PullRequestId,
        now: Timestamp,
    ) -> Result<Spent, DatabaseError> {
        let sum = "SELECT CAST(COALESCE(SUM(cost), 0) AS BIGINT) FROM spending WHERE {this}";
        let mut spent = Spent::default();
        spent.on_pull_request = self.amount(self.query_on(id, sum)).await?;
        spent.today = self.spent_on_day(now).await?;
        Ok(spent)
    }

    /// On the day of `now`, by all servers and commands.
    pub(crate) async fn spent_on_day(&self, now: Timestamp) -> Result<Usd, DatabaseError> {
        let sum = "SELECT CAST(COALESCE(SUM(cost), 0) AS BIGINT) FROM spending WHERE day = $1";
        let own = self.amount(self.query(sum).bind(day_number(now))).await?;
        Ok(own + self.delivered_cost(now).await?)
    }

    /// The open pull requests whose review lacked money, and what there was. The longest wait is first.
    pub(crate) async fn starved(&self) -> Result<Vec<(PullRequestId, Allowance)>, DatabaseError> {
        let starved = self.query(
            "SELECT forge, repository, number, starved_under FROM pull_requests
             WHERE starved_under IS NOT NULL ORDER BY since",
        );
        (self.rows::<(String, String, i64, String)>(starved).await?.into_iter())
            .map(|(forge, repository, number, allowance)| {
                let id = PullRequestId { forge, repository, number: number.cast_unsigned() };
                Ok((id, serde_json::from_str(&allowance)?))
            })
            .collect()
    }

    /// Queues the review again, once for each `allowance`.
    pub(crate) async fn take_up(
        &self,
        id: &PullRequestId,
        allowance: &Allowance,
    ) -> Result<(), DatabaseError> {
        let noting = self.query_on(
            id,
            "UPDATE pull_requests SET starved_under = $4 WHERE {this} AND starved_under <> $4",
        );
        let noting = noting.bind(serde_json::to_string(allowance)?);
        in_time(async {
            let mut queuing = self.begin_queuing().await?;
            queuing.add(id, &Trigger::Change.into()).await?;
            if noting.execute(&mut *queuing.tx).await?.rows_affected() == 0 {
                return Ok(queuing.tx.rollback().await?);
            }
            queuing.commit().await
        })
        .await
    }
}
