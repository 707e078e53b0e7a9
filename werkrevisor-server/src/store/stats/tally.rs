//! Changes to the running sums. They are written in the transaction that adds or drops a review.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};
use sqlx::{AnyConnection, query, query_as, query_scalar};
use werkrevisor_core::{ModelReview, Purpose, Review, Usd, Verdict};

use crate::store::DatabaseError;
use crate::store::columns::{name, signed};

pub(crate) const HOUR: i64 = 3_600_000;
pub(crate) const DAY: i64 = 24 * HOUR;

/// What a sum counts. The database holds these names.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Facet {
    Reviews,
    Cost,
    JudgeCost,
    /// The pull requests whose latest review lies in that hour. Unlike distinct ones, they add up.
    LastReviewed,
    /// The distinct pull requests of a day.
    PullRequests,
    /// It is for the budget, so pruning does not take it back.
    DeliveredCost,
    Verdict,
    GreenByRules,
    Reason,
    RepositoryCost,
    ModelCost,
    PurposeCost,
}

impl Facet {
    fn period(self) -> i64 {
        match self {
            Self::Reviews | Self::Cost | Self::JudgeCost | Self::LastReviewed => HOUR,
            _ => DAY,
        }
    }
}

/// The sum of a facet, the start of a period and a name.
type Sum = (Facet, i64, String);

#[derive(Default, Serialize, Deserialize)]
pub(crate) struct Tally(Vec<(Sum, i64)>);

impl Tally {
    /// What `review` adds, whatever other reviews there are.
    pub(crate) fn of(review: &Review, time: i64, repository: &str) -> Self {
        let mut tally = Self::default();
        let mut add = |facet, name: &str, amount| tally.add(facet, time, name, signed(amount));
        add(Facet::Reviews, "", 1);
        add(Facet::Verdict, review.verdict.as_str(), 1);
        if review.verdict == Verdict::Green && review.model_review != ModelReview::Complete {
            add(Facet::GreenByRules, "", 1);
        }
        add(Facet::Cost, "", review.usage.cost_usd.nanos());
        add(Facet::JudgeCost, "", judge_cost(review).nanos());
        add(Facet::RepositoryCost, repository, review.usage.cost_usd.nanos());
        for call in &review.usage.calls {
            add(Facet::ModelCost, &name(&call.model), call.cost_usd.nanos());
            add(Facet::PurposeCost, call.purpose.as_str(), call.cost_usd.nanos());
        }
        let reasons = review.reasons.iter().filter(|reason| !reason.is_hint());
        for code in reasons.map(|reason| name(&reason.code)).collect::<BTreeSet<_>>() {
            add(Facet::Reason, &code, 1);
        }
        tally
    }

    pub(crate) fn add(&mut self, facet: Facet, time: i64, name: &str, amount: i64) {
        if amount == 0 {
            return;
        }
        let sum = (facet, start_of(facet.period(), time), name.to_owned());
        match self.0.binary_search_by(|(known, _)| known.cmp(&sum)) {
            Ok(index) => self.0[index].1 = self.0[index].1.saturating_add(amount),
            Err(index) => self.0.insert(index, (sum, amount)),
        }
    }

    pub(crate) fn take_back(&mut self, shares: Self) {
        for ((facet, since, name), amount) in shares.0 {
            self.add(facet, since, &name, -amount);
        }
    }

    /// Counts a pull request `times` as its stored reviews place it: -1 before the one of `time`
    /// comes or goes, and 1 after that.
    pub(crate) async fn count_pull_request(
        &mut self,
        db: &mut AnyConnection,
        repository: &str,
        number: Option<i64>,
        time: i64,
        times: i64,
    ) -> Result<(), DatabaseError> {
        let Some(number) = number else { return Ok(()) };
        let day = start_of(DAY, time);
        let (latest, next): (Option<i64>, Option<i64>) = query_as(
            "SELECT (SELECT MAX(time) FROM reviews WHERE pull_request = $1 AND repository = $2),
                    (SELECT MIN(time) FROM reviews
                     WHERE pull_request = $1 AND repository = $2 AND time >= $3)",
        )
        .bind(number)
        .bind(repository)
        .bind(day)
        .fetch_one(db)
        .await?;
        if let Some(latest) = latest {
            self.add(Facet::LastReviewed, latest, "", times);
        }
        if next.is_some_and(|next| next < day + DAY) {
            self.add(Facet::PullRequests, day, "", times);
        }
        Ok(())
    }

    /// A sum that comes to nothing loses its row.
    pub(crate) async fn write(self, db: &mut AnyConnection) -> Result<(), DatabaseError> {
        for ((facet, since, name), amount) in self.0.into_iter().filter(|(_, amount)| *amount != 0)
        {
            let facet = serde_json::to_string(&facet)?.replace('"', "");
            let sums: Vec<i64> = query_scalar(
                "INSERT INTO review_sums (facet, since, name, amount) VALUES ($1, $2, $3, $4)
                 ON CONFLICT (facet, since, name)
                 DO UPDATE SET amount = review_sums.amount + excluded.amount RETURNING amount",
            )
            .bind(&facet)
            .bind(since)
            .bind(&name)
            .bind(amount)
            .fetch_all(&mut *db)
            .await?;
            if sums == [0] {
                query("DELETE FROM review_sums WHERE facet = $1 AND since = $2 AND name = $3")
                    .bind(facet)
                    .bind(since)
                    .bind(name)
                    .execute(&mut *db)
                    .await?;
            }
        }
        Ok(())
    }
}

pub(crate) fn judge_cost(review: &Review) -> Usd {
    let calls = review.usage.calls.iter().filter(|call| call.purpose == Purpose::Judge);
    calls.map(|call| call.cost_usd).sum()
}

/// The start of the `period` that holds `time`.
pub(crate) fn start_of(period: i64, time: i64) -> i64 {
    time - time.rem_euclid(period)
}
