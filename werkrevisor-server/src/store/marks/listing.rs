//! The marks as a list, and how far they are from what a calibration needs.

use sqlx::query;

use super::{Mark, findings};
use crate::store::columns::{name, unsigned};
use crate::store::{DatabaseError, Store, in_time};

/// One mark, with what it is about.
#[derive(Clone, Debug)]
pub(crate) struct MarkedFinding {
    pub(crate) review: String,
    pub(crate) title: String,
    pub(crate) repository: String,
    pub(crate) pull_request: Option<u64>,
    pub(crate) mark: Mark,
    pub(crate) is_judged: bool,
    /// Whether another review has the opposite mark on the same finding.
    pub(crate) is_disputed: bool,
    /// Whether that one came later, and counts.
    pub(crate) is_overruled: bool,
}

impl Store {
    /// The disputed marks, and then those of the latest reviews.
    pub(crate) async fn marked_findings(
        &self,
        limit: u32,
    ) -> Result<Vec<MarkedFinding>, DatabaseError> {
        let marks = self.query(
            "SELECT review, COALESCE(own.title, finding), repository, pull_request, is_real,
                 COALESCE(is_judged, 0),
                 (SELECT MAX(turn) FROM labels WHERE finding = own.finding AND source = 'mark'
                     AND is_real <> own.is_real) AS opposite,
                 (SELECT is_real FROM labels WHERE finding = own.finding AND source = 'mark'
                     ORDER BY turn DESC LIMIT 1)
             FROM labels AS own JOIN reviews ON id = review WHERE source = 'mark'
             ORDER BY opposite NULLS LAST, time DESC LIMIT $1",
        );
        type Row = (String, String, String, Option<i64>, i64, i64, Option<i64>, i64);
        let marked =
            |(review, title, repository, number, is_real, judged, opposite, latest): Row| {
                MarkedFinding {
                    review,
                    title,
                    repository,
                    pull_request: number.map(unsigned),
                    mark: Mark::of(is_real),
                    is_judged: judged != 0,
                    is_disputed: opposite.is_some(),
                    is_overruled: latest != is_real,
                }
            };
        Ok(self.rows(marks.bind(i64::from(limit))).await?.into_iter().map(marked).collect())
    }

    /// How many judged findings the export labels as real, and how many as false.
    pub(crate) async fn count_labels(&self) -> Result<[u64; 2], DatabaseError> {
        let counts = self.query(
            "SELECT COUNT(CASE WHEN is_real = 1 THEN 1 END), COUNT(CASE WHEN is_real = 0 THEN 1 END)
             FROM (SELECT COALESCE((SELECT is_real FROM labels WHERE finding = judged.finding
                       AND source = 'mark' ORDER BY turn DESC LIMIT 1), 0) AS is_real
                   FROM (SELECT DISTINCT finding FROM labels WHERE is_judged = 1) AS judged) AS labelled",
        );
        Ok(<[i64; 2]>::from(self.rows::<(i64, i64)>(counts).await?.pop().unwrap_or_default())
            .map(unsigned))
    }

    /// Fills in what the labels of an older schema lack.
    pub(crate) async fn describe_labels(&self) -> Result<(), DatabaseError> {
        let bare = self.query("SELECT DISTINCT review FROM labels WHERE title IS NULL");
        for (review,) in self.rows::<(String,)>(bare).await? {
            in_time(async {
                let mut tx = self.begin().await?;
                for finding in findings(&mut tx, &review).await?.unwrap_or_default() {
                    query("UPDATE labels SET title = $3, is_judged = $4 WHERE review = $1 AND finding = $2")
                        .bind(&review)
                        .bind(&finding.id)
                        .bind(name(&finding.title))
                        .bind(i64::from(finding.judgment.is_some()))
                        .execute(&mut *tx)
                        .await?;
                }
                Ok(tx.commit().await?)
            })
            .await?;
        }
        Ok(())
    }
}
