//! The usage records: those of the server's own reviews, and those that commands deliver.

mod listing;
mod pruning;
#[cfg(test)]
pub(crate) mod samples;
#[cfg(test)]
mod tests;

use jiff::Timestamp;
use serde_json::Value;
use sqlx::{query, query_as};
use werkrevisor_core::{ModelReview, Usd, Verdict};
use werkrevisor_gate::{Decision, Stage};
use werkrevisor_host::UsageRecord;

use super::columns::{name, repository, signed, unsigned};
use super::stats::tally::{Facet, Tally, judge_cost};
use super::{DatabaseError, PullRequestId, Store, Transaction, in_time};

/// What the server knows of a review beside its record, if it made it.
#[derive(Clone, Debug)]
pub(crate) struct Origin {
    pub(crate) pull_request: PullRequestId,
    pub(crate) title: String,
}

/// One review in full.
#[derive(Clone, Debug)]
pub(crate) struct Stored {
    pub(crate) record: UsageRecord,
    /// The record as it came, with the fields that only a newer command knows.
    pub(crate) json: String,
    pub(crate) origin: Option<Origin>,
    /// What humans decided while it held.
    pub(crate) decisions: Vec<Decision>,
}

/// One review in a list.
#[derive(Clone, Debug)]
pub(crate) struct Listed {
    pub(crate) id: String,
    pub(crate) time: Timestamp,
    pub(crate) repository: Option<String>,
    pub(crate) pull_request: Option<u64>,
    pub(crate) title: Option<String>,
    pub(crate) verdict: Verdict,
    pub(crate) by_a_model: bool,
    /// The distinct codes of its reasons, the worst first.
    pub(crate) reasons: Vec<String>,
    pub(crate) cost: Usd,
    /// Where its pull request stands now, if the server made the review.
    pub(crate) stage: Option<Stage>,
}

#[derive(Clone, Debug, Default)]
pub(crate) struct ReviewFilter {
    pub(crate) repository: Option<String>,
    pub(crate) pull_request: Option<u64>,
    pub(crate) verdict: Option<Verdict>,
    pub(crate) reason: Option<String>,
    pub(crate) since: Option<Timestamp>,
    /// The id of the last review of the page before.
    pub(crate) before: Option<String>,
}

impl Store {
    /// Keeps a record. It is false if its id is known already.
    pub(crate) async fn add_review(
        &self,
        record: &UsageRecord,
        origin: Option<&Origin>,
    ) -> Result<bool, DatabaseError> {
        self.keep_review(record, &serde_json::to_string(record)?, origin).await
    }

    /// The same for a `record` that was read from `json`, which is kept whole.
    pub(crate) async fn add_delivered(
        &self,
        record: &UsageRecord,
        json: &Value,
    ) -> Result<bool, DatabaseError> {
        self.keep_review(record, &serde_json::to_string(json)?, None).await
    }

    pub(crate) async fn review(&self, id: &str) -> Result<Option<Stored>, DatabaseError> {
        in_time(async {
            type Row =
                (String, Option<String>, String, Option<i64>, Option<String>, Option<String>);
            let row: Option<Row> = query_as(
                "SELECT record, forge, repository, pull_request, title, decisions
                 FROM reviews JOIN review_records USING (id) LEFT JOIN review_decisions USING (id)
                 WHERE id = $1",
            )
            .bind(name(id))
            .fetch_optional(&self.reader)
            .await?;
            let Some((json, forge, repository, number, title, decisions)) = row else {
                return Ok(None);
            };
            let origin = forge.zip(number).map(|(forge, number)| Origin {
                pull_request: PullRequestId { forge, repository, number: unsigned(number) },
                title: title.unwrap_or_default(),
            });
            let decisions = serde_json::from_str(decisions.as_deref().unwrap_or("[]"))?;
            Ok(Some(Stored { record: serde_json::from_str(&json)?, json, origin, decisions }))
        })
        .await
    }

    /// A transaction during which nobody else changes reviews, and how many there are.
    pub(super) async fn lock_reviews(&self) -> Result<(Transaction, u64), DatabaseError> {
        let mut transaction = self.begin().await?;
        let counts: Vec<(i64,)> =
            query_as("UPDATE review_count SET reviews = reviews RETURNING reviews")
                .fetch_all(&mut *transaction)
                .await?;
        Ok((transaction, counts.first().map_or(0, |(count,)| unsigned(*count))))
    }

    async fn keep_review(
        &self,
        record: &UsageRecord,
        json: &str,
        origin: Option<&Origin>,
    ) -> Result<bool, DatabaseError> {
        in_time(async {
            let UsageRecord { id, review, .. } = record;
            let own = origin.map(|origin| &origin.pull_request);
            let repository =
                repository(own.map(|own| &*own.repository).or(record.repository.as_deref()));
            let number = own.map(|own| own.number).or(record.pull_request).map(signed);
            let time = record.time.as_millisecond();
            let mut codes = Vec::new();
            for code in review.reasons.iter().map(|reason| name(&reason.code)) {
                if !codes.contains(&code) {
                    codes.push(code);
                }
            }
            let mut tally = Tally::of(review, time, &repository);
            let shares = serde_json::to_string(&tally)?;

            let (mut transaction, _) = self.lock_reviews().await?;
            let db = &mut *transaction;
            tally.count_pull_request(db, &repository, number, time, -1).await?;
            let added = query(
                "INSERT INTO reviews (id, time, repository, pull_request, forge, title, verdict,
                                      by_a_model, reasons, cost, judge_cost)
                 VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10, $11) ON CONFLICT DO NOTHING",
            )
            .bind(id)
            .bind(time)
            .bind(&repository)
            .bind(number)
            .bind(own.map(|own| own.forge.clone()))
            .bind(origin.map(|origin| name(&origin.title)))
            .bind(review.verdict.as_str())
            .bind(i64::from(review.model_review == ModelReview::Complete))
            .bind(serde_json::to_string(&codes)?)
            .bind(signed(review.usage.cost_usd.nanos()))
            .bind(signed(judge_cost(review).nanos()))
            .execute(&mut *db)
            .await?;
            if added.rows_affected() == 0 {
                transaction.rollback().await?;
                return Ok(false);
            }
            query("INSERT INTO review_records (id, shares, record) VALUES ($1, $2, $3)")
                .bind(id)
                .bind(shares)
                .bind(json)
                .execute(&mut *db)
                .await?;
            for code in &codes {
                query(
                    "INSERT INTO review_reasons (code, time, id, repository, pull_request, verdict, cost)
                     SELECT $1, time, id, repository, pull_request, verdict, cost FROM reviews WHERE id = $2",
                )
                .bind(code)
                .bind(id)
                .execute(&mut *db)
                .await?;
            }
            tally.count_pull_request(db, &repository, number, time, 1).await?;
            if origin.is_none() {
                tally.add(Facet::DeliveredCost, time, "", signed(review.usage.cost_usd.nanos()));
            }
            tally.write(db).await?;
            query("UPDATE review_count SET reviews = reviews + 1").execute(db).await?;
            transaction.commit().await?;
            Ok(true)
        })
        .await
    }
}
