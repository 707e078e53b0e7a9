//! Which findings humans marked as real or false, and what their decisions imply.

mod listing;
#[cfg(test)]
mod tests;

use std::collections::BTreeMap;

pub(crate) use listing::MarkedFinding;
use serde::Serialize;
use sqlx::{AnyConnection, query, query_as, query_scalar};
use werkrevisor_core::{Finding, Severity};
use werkrevisor_gate::{Decided, Decision};
use werkrevisor_host::UsageRecord;

use super::columns::name;
use super::{DatabaseError, Store, in_time};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Mark {
    Real,
    False,
}

impl Mark {
    fn of(is_real: i64) -> Self {
        if is_real == 0 { Self::False } else { Self::Real }
    }
}

/// Where a label comes from.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Source {
    Mark,
    Dismissal,
    Approval,
}

impl Source {
    fn as_str(self) -> &'static str {
        match self {
            Self::Mark => "mark",
            Self::Dismissal => "dismissal",
            Self::Approval => "approval",
        }
    }

    /// The strongest of `decisions` that says that `finding` is false.
    fn against(finding: &Finding, decisions: &[Decision]) -> Option<Self> {
        let mut decided = decisions.iter().map(|decision| &decision.what);
        let dismisses = |what: &Decided| matches!(what, Decided::Dismissed { finding: id, .. } if *id == finding.id);
        if decided.clone().any(dismisses) {
            return Some(Self::Dismissal);
        }
        let is_approved =
            decided.any(|what| matches!(what, Decided::Approved | Decided::ApprovedOnDashboard));
        (is_approved && matches!(finding.severity, Severity::Medium | Severity::High))
            .then_some(Self::Approval)
    }
}

impl Store {
    /// Sets or takes back a mark. It is false if the review has no such finding.
    pub(crate) async fn mark(
        &self,
        review: &str,
        finding: &str,
        mark: Option<Mark>,
    ) -> Result<bool, DatabaseError> {
        in_time(async {
            let (mut transaction, _) = self.lock_reviews().await?;
            let findings = findings(&mut transaction, review).await?.unwrap_or_default();
            let Some(known) = findings.iter().find(|known| known.id == finding) else {
                return Ok(false);
            };
            query("DELETE FROM labels WHERE review = $1 AND source = 'mark' AND finding = $2")
                .bind(review)
                .bind(finding)
                .execute(&mut *transaction)
                .await?;
            if let Some(mark) = mark {
                add_label(&mut transaction, review, Source::Mark, known, mark).await?;
            }
            transaction.commit().await?;
            Ok(true)
        })
        .await
    }

    /// The marks on the findings of a review, by their ids.
    pub(crate) async fn marks(&self, review: &str) -> Result<Vec<(String, Mark)>, DatabaseError> {
        in_time(async {
            let rows: Vec<(String, i64)> = query_as(
                "SELECT finding, is_real FROM labels WHERE review = $1 AND source = 'mark'
                 ORDER BY finding",
            )
            .bind(name(review))
            .fetch_all(&self.reader)
            .await?;
            Ok(rows.into_iter().map(|(finding, is_real)| (finding, Mark::of(is_real))).collect())
        })
        .await
    }

    /// Replaces what humans decided about a review, if it is kept.
    pub(crate) async fn set_decisions(
        &self,
        id: &str,
        decisions: &[Decision],
    ) -> Result<(), DatabaseError> {
        in_time(async {
            let json = serde_json::to_string(&decisions)?;
            let known: Option<String> =
                query_scalar("SELECT decisions FROM review_decisions WHERE id = $1")
                    .bind(name(id))
                    .fetch_optional(&self.reader)
                    .await?;
            // Most turns change nothing, and need not wait for the lock.
            if known.as_deref().unwrap_or("[]") == json {
                return Ok(());
            }
            let (mut transaction, _) = self.lock_reviews().await?;
            let db = &mut *transaction;
            let Some(findings) = findings(db, id).await? else { return Ok(()) };
            query(
                "INSERT INTO review_decisions (id, decisions) VALUES ($1, $2)
                 ON CONFLICT (id) DO UPDATE SET decisions = excluded.decisions",
            )
            .bind(id)
            .bind(json)
            .execute(&mut *db)
            .await?;
            query("DELETE FROM labels WHERE review = $1 AND source <> 'mark'")
                .bind(id)
                .execute(&mut *db)
                .await?;
            for finding in &findings {
                if let Some(source) = Source::against(finding, decisions) {
                    add_label(db, id, source, finding, Mark::False).await?;
                }
            }
            Ok(transaction.commit().await?)
        })
        .await
    }

    /// The list for `calibrate --labels`: the marks, and what approvals and dismissals imply.
    ///
    /// Its cells are plain ids and fixed words, so a spreadsheet finds no formula in it.
    pub(crate) async fn labels(&self) -> Result<String, DatabaseError> {
        in_time(async {
            let rows: Vec<(String, i64, String, String)> = query_as(
                "SELECT finding, is_real, source, review FROM labels
                 ORDER BY CASE source WHEN 'approval' THEN 0 WHEN 'dismissal' THEN 1 ELSE 2 END, turn",
            )
            .fetch_all(&self.reader)
            .await?;
            // A later row replaces an earlier one.
            let mut lines = BTreeMap::new();
            for (finding, is_real, source, review) in rows {
                let label = if Mark::of(is_real) == Mark::Real { "real" } else { "false" };
                lines.insert(
                    finding.to_lowercase(),
                    format!("{finding},{label},{source},{review}\n"),
                );
            }
            Ok(["finding,label,source,review\n".to_owned()]
                .into_iter()
                .chain(lines.into_values())
                .collect())
        })
        .await
    }

    /// The usage records that those labels are about, a line each.
    pub(crate) async fn labelled_records(&self) -> Result<String, DatabaseError> {
        in_time(async {
            let records: Vec<String> = query_scalar(
            "SELECT record FROM review_records WHERE id IN (SELECT review FROM labels) ORDER BY id",
        )
        .fetch_all(&self.reader)
        .await?;
            Ok(records.into_iter().map(|record| record + "\n").collect())
        })
        .await
    }
}

/// None if no such review is kept.
async fn findings(
    db: &mut AnyConnection,
    review: &str,
) -> Result<Option<Vec<Finding>>, DatabaseError> {
    let record = query_scalar("SELECT record FROM review_records WHERE id = $1").bind(name(review));
    let json: Option<String> = record.fetch_optional(db).await?;
    json.map(|json| Ok(serde_json::from_str::<UsageRecord>(&json)?.review.findings)).transpose()
}

async fn add_label(
    db: &mut AnyConnection,
    review: &str,
    source: Source,
    finding: &Finding,
    mark: Mark,
) -> Result<(), DatabaseError> {
    query(
        "INSERT INTO labels (review, source, finding, is_real, title, is_judged, turn)
         VALUES ($1, $2, $3, $4, $5, $6, (SELECT COALESCE(MAX(turn), 0) + 1 FROM labels WHERE finding = $3))
         ON CONFLICT DO NOTHING",
    )
    .bind(review)
    .bind(source.as_str())
    .bind(&finding.id)
    .bind(i64::from(mark == Mark::Real))
    .bind(name(&finding.title))
    .bind(i64::from(finding.judgment.is_some()))
    .execute(db)
    .await?;
    Ok(())
}
