//! Sums over the usage records.

pub(super) mod tally;
#[cfg(test)]
mod tests;

use std::cmp::Reverse;
use std::collections::BTreeMap;

use jiff::Timestamp;
use jiff::civil::Date;
use jiff::tz::Offset;
use sqlx::{query_as, query_scalar};
use werkrevisor_core::{Purpose, Usd, Verdict};

use self::tally::{DAY, Facet, HOUR, start_of};
use super::columns::{from_word, repository, signed, unsigned, usd};
use super::{DatabaseError, Query, Store, in_time};

const MAX_ENTRIES: usize = 20;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Sums {
    pub(crate) cost: Usd,
    /// All but the judge.
    pub(crate) llm_cost: Usd,
    pub(crate) judge_cost: Usd,
    pub(crate) reviews: u64,
    pub(crate) pull_requests: u64,
}

/// What the reviews of some days add up to. Each list has its largest entries first, and at most 20.
#[derive(Clone, Debug, Default)]
pub(crate) struct Breakdown {
    pub(crate) verdicts: Vec<(Verdict, u64)>,
    /// How many of the GREEN ones no model reviewed.
    pub(crate) green_by_rules: u64,
    pub(crate) cost_by_repository: Vec<(Option<String>, Usd)>,
    pub(crate) cost_by_model: Vec<(String, Usd)>,
    pub(crate) cost_by_purpose: Vec<(Purpose, Usd)>,
    /// How many reviews had each code, hints aside.
    pub(crate) reasons: Vec<(String, u64)>,
}

impl Sums {
    fn new(reviews: i64, cost: i64, judge_cost: i64, pull_requests: i64) -> Self {
        Self {
            cost: usd(cost),
            llm_cost: usd(cost.saturating_sub(judge_cost)),
            judge_cost: usd(judge_cost),
            reviews: unsigned(reviews),
            pull_requests: unsigned(pull_requests),
        }
    }
}

// Each sum is one statement, so that its parts are of one moment.
impl Store {
    /// The days in UTC from `first` on that have reviews, newest first.
    pub(crate) async fn days(&self, first: Date) -> Result<Vec<(Date, Sums)>, DatabaseError> {
        in_time(async {
            let rows: Vec<(i64, i64, i64, i64, i64)> = query_as(
                "SELECT since / 86400000,
                        CAST(SUM(CASE facet WHEN 'reviews' THEN amount ELSE 0 END) AS BIGINT),
                        CAST(SUM(CASE facet WHEN 'cost' THEN amount ELSE 0 END) AS BIGINT),
                        CAST(SUM(CASE facet WHEN 'judge_cost' THEN amount ELSE 0 END) AS BIGINT),
                        CAST(SUM(CASE facet WHEN 'pull_requests' THEN amount ELSE 0 END) AS BIGINT)
                 FROM review_sums
                 WHERE facet IN ('reviews', 'cost', 'judge_cost', 'pull_requests') AND since >= $1
                 GROUP BY 1 ORDER BY 1 DESC",
            )
            .bind(midnight(first))
            .fetch_all(&self.reader)
            .await?;
            let days =
                rows.into_iter().filter_map(|(day, reviews, cost, judge_cost, pull_requests)| {
                    let date = Offset::UTC
                        .to_datetime(Timestamp::from_millisecond(day * DAY).ok()?)
                        .date();
                    Some((date, Sums::new(reviews, cost, judge_cost, pull_requests)))
                });
            Ok(days.collect())
        })
        .await
    }

    /// Whole hours come from the sums, and only the part of an hour before them from the reviews.
    pub(crate) async fn sums_since(&self, time: Timestamp) -> Result<Sums, DatabaseError> {
        in_time(async {
            let time = time.as_millisecond();
            let (reviews, cost, judge_cost, pull_requests) = query_as(
                "SELECT CAST(COALESCE(SUM(reviews), 0) AS BIGINT),
                        CAST(COALESCE(SUM(cost), 0) AS BIGINT),
                        CAST(COALESCE(SUM(judge_cost), 0) AS BIGINT),
                        CAST(COALESCE(SUM(pull_requests), 0) AS BIGINT)
                 FROM (
                     SELECT CASE facet WHEN 'reviews' THEN amount END AS reviews,
                            CASE facet WHEN 'cost' THEN amount END AS cost,
                            CASE facet WHEN 'judge_cost' THEN amount END AS judge_cost,
                            CASE facet WHEN 'last_reviewed' THEN amount END AS pull_requests
                     FROM review_sums
                     WHERE facet IN ('reviews', 'cost', 'judge_cost', 'last_reviewed') AND since >= $2
                     UNION ALL
                     SELECT 1, cost, judge_cost, CASE WHEN id = (
                         SELECT id FROM reviews AS other
                         WHERE other.pull_request = edge.pull_request
                           AND other.repository = edge.repository
                         ORDER BY time DESC, id DESC LIMIT 1
                     ) THEN 1 END
                     FROM reviews AS edge WHERE time >= $1 AND time < $2
                 ) AS parts",
            )
            .bind(time)
            .bind(start_of(HOUR, time + HOUR - 1))
            .fetch_one(&self.reader)
            .await?;
            Ok(Sums::new(reviews, cost, judge_cost, pull_requests))
        })
        .await
    }

    pub(crate) async fn breakdown(&self, first: Date) -> Result<Breakdown, DatabaseError> {
        in_time(async {
            let mut rows: Vec<(String, String, i64)> = query_as(
                "SELECT facet, name, CAST(SUM(amount) AS BIGINT) FROM review_sums
                 WHERE facet IN ('verdict', 'repository_cost', 'model_cost', 'purpose_cost', 'reason',
                                 'green_by_rules')
                   AND since >= $1
                 GROUP BY facet, name ORDER BY name",
            )
            .bind(midnight(first))
            .fetch_all(&self.reader)
            .await?;
            rows.sort_by_key(|(_, _, amount)| Reverse(*amount));
            let mut lists: BTreeMap<_, Vec<_>> = BTreeMap::new();
            for (facet, name, amount) in rows {
                lists.entry(from_word::<Facet>(facet)?).or_default().push((name, amount));
            }
            let mut top = |facet| lists.remove(&facet).into_iter().flatten().take(MAX_ENTRIES);
            Ok(Breakdown {
                verdicts: top(Facet::Verdict)
                    .map(|(name, count)| Ok((from_word(name)?, unsigned(count))))
                    .collect::<Result<_, DatabaseError>>()?,
                green_by_rules: top(Facet::GreenByRules).map(|(_, count)| unsigned(count)).sum(),
                cost_by_repository: top(Facet::RepositoryCost)
                    .map(|(name, cost)| ((!name.is_empty()).then_some(name), usd(cost)))
                    .collect(),
                cost_by_model: top(Facet::ModelCost)
                    .map(|(name, cost)| (name, usd(cost)))
                    .collect(),
                cost_by_purpose: top(Facet::PurposeCost)
                    .map(|(name, cost)| Ok((from_word(name)?, usd(cost))))
                    .collect::<Result<_, DatabaseError>>()?,
                reasons: top(Facet::Reason).map(|(name, count)| (name, unsigned(count))).collect(),
            })
        })
        .await
    }

    /// The names of all repositories that have reviews, sorted.
    pub(crate) async fn repositories(&self) -> Result<Vec<String>, DatabaseError> {
        in_time(async {
            // It leaps through the index from name to name, where DISTINCT would read every review.
            let mut names: Vec<String> = query_scalar(
                "WITH RECURSIVE names (name) AS (
                     SELECT MIN(repository) FROM reviews WHERE repository > ''
                     UNION ALL
                     SELECT (SELECT MIN(repository) FROM reviews WHERE repository > name)
                     FROM names WHERE name IS NOT NULL
                 ) SELECT name FROM names WHERE name IS NOT NULL",
            )
            .fetch_all(&self.reader)
            .await?;
            names.sort();
            Ok(names)
        })
        .await
    }

    /// What the delivered records of the day of `now` have cost. The server's own calls are counted as they are made.
    pub(crate) async fn delivered_cost(&self, now: Timestamp) -> Result<Usd, DatabaseError> {
        let sum = "SELECT amount FROM review_sums WHERE facet = 'delivered_cost' AND since = $1";
        self.amount(self.query(sum).bind(start_of(DAY, now.as_millisecond()))).await
    }

    /// What all reviews of one pull request have cost.
    pub(crate) async fn cost_of_reviews(
        &self,
        name: Option<&str>,
        pull_request: u64,
    ) -> Result<Usd, DatabaseError> {
        let sum = self.query(
            "SELECT CAST(COALESCE(SUM(cost), 0) AS BIGINT) FROM reviews
             WHERE pull_request = $1 AND repository = $2",
        );
        self.amount(sum.bind(signed(pull_request)).bind(repository(name))).await
    }

    /// The money in the one row of `query`; none without a row.
    pub(super) async fn amount(&self, query: Query) -> Result<Usd, DatabaseError> {
        Ok(self.rows::<(i64,)>(query).await?.pop().map_or(Usd::ZERO, |(nanos,)| usd(nanos)))
    }
}

fn midnight(date: Date) -> i64 {
    date.duration_since(Date::constant(1970, 1, 1)).as_secs() * 1000
}
