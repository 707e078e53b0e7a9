//! Dropping old reviews, together with their share of the sums.

use std::time::Duration;

use jiff::Timestamp;
use sqlx::{query, query_as};

use crate::store::columns::signed;
use crate::store::stats::tally::{DAY, Tally, start_of};
use crate::store::{DatabaseError, Store, in_time};

/// So many go in one transaction, and other writers get their turn in the pause after it.
const BATCH: u64 = 200;
const PAUSE: Duration = Duration::from_millis(30);

/// Which reviews go, in this order.
#[derive(Clone, Copy)]
enum Surplus {
    Expired(Timestamp),
    Unmarked { max: u32 },
    Marked { max: u32 },
}

impl Store {
    /// Drops the reviews from before `before`, and the oldest beyond `max`.
    ///
    /// One that a human has marked does not expire, and is the last to make room.
    pub(crate) async fn prune_reviews(
        &self,
        before: Timestamp,
        max: u32,
    ) -> Result<(), DatabaseError> {
        for surplus in
            [Surplus::Expired(before), Surplus::Unmarked { max }, Surplus::Marked { max }]
        {
            while self.drop_reviews(surplus).await? == BATCH {
                tokio::time::sleep(PAUSE).await;
            }
        }
        let spent = query("DELETE FROM review_sums WHERE facet = 'delivered_cost' AND since < $1")
            .bind(start_of(DAY, before.as_millisecond()));
        self.write(spent).await.map(drop)
    }

    async fn drop_reviews(&self, surplus: Surplus) -> Result<u64, DatabaseError> {
        in_time(async {
            let (mut transaction, count) = self.lock_reviews().await?;
            let db = &mut *transaction;
            let (before, most) = match surplus {
                Surplus::Expired(before) => (before, BATCH),
                Surplus::Unmarked { max } | Surplus::Marked { max } => {
                    (Timestamp::MAX, count.saturating_sub(max.into()).min(BATCH))
                }
            };
            let rows: Vec<(String, i64, String, Option<i64>, String)> = query_as(
                "SELECT id, time, repository, pull_request, shares
                 FROM reviews JOIN review_records USING (id)
                 WHERE time < $1 AND ($2 = 1
                     OR NOT EXISTS (SELECT 1 FROM labels WHERE review = id AND source = 'mark'))
                 ORDER BY time, id LIMIT $3",
            )
            .bind(before.as_millisecond())
            .bind(i64::from(matches!(surplus, Surplus::Marked { .. })))
            .bind(signed(most))
            .fetch_all(&mut *db)
            .await?;
            let mut tally = Tally::default();
            for (id, time, repository, number, shares) in &rows {
                tally.count_pull_request(db, repository, *number, *time, -1).await?;
                query("DELETE FROM reviews WHERE id = $1").bind(id).execute(&mut *db).await?;
                tally.count_pull_request(db, repository, *number, *time, 1).await?;
                tally.take_back(serde_json::from_str(shares)?);
            }
            tally.write(db).await?;
            let dropped = rows.len() as u64;
            query("UPDATE review_count SET reviews = reviews - $1")
                .bind(signed(dropped))
                .execute(db)
                .await?;
            transaction.commit().await?;
            Ok(dropped)
        })
        .await
    }
}
