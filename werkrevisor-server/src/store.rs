//! The database: SQLite for one server, PostgreSQL for several.
//!
//! A method reads from `self.reader`, writes in a transaction from `self.begin()`, and wraps both
//! in [`in_time`]. SQLite has one writing connection, so nothing may begin a second transaction
//! while it holds one.

mod answers;
mod columns;
#[cfg(test)]
mod first_schema;
mod gate_states;
mod leases;
mod marks;
mod merges;
mod migrations;
mod notices;
mod opening;
mod pull_requests;
mod queue;
mod reconcile;
mod reviews;
#[cfg(test)]
pub(crate) mod samples;
mod spending;
mod stats;
#[cfg(test)]
pub(crate) mod testing;
mod upkeep;
mod waiting;

use std::sync::Arc;
use std::time::Duration;

pub(crate) use gate_states::*;
pub(crate) use leases::*;
pub(crate) use marks::*;
pub(crate) use merges::*;
pub(crate) use pull_requests::*;
pub(crate) use queue::*;
use reconcile::Outline;
pub(crate) use reviews::*;
pub(crate) use spending::*;
use sqlx::any::{AnyArguments, AnyRow};
use sqlx::{Any, AnyPool, AssertSqlSafe, FromRow};
pub(crate) use stats::*;
use tokio::sync::{Notify, mpsc};

/// After this long without an answer the database counts as lost.
const PATIENCE: Duration = Duration::from_secs(if cfg!(test) { 60 } else { 5 });

type Query = sqlx::query::Query<'static, Any, AnyArguments>;
type Transaction = sqlx::Transaction<'static, Any>;

/// A handle that is cheap to clone.
#[derive(Clone)]
pub(crate) struct Store {
    reader: AnyPool,
    writer: AnyPool,
    dialect: Dialect,
    /// Leads to the task that commits events in groups.
    intake: mpsc::Sender<Arrival>,
    queued: Arc<Notify>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Dialect {
    Sqlite,
    Postgres,
}

/// The database cannot be used. No text holds its password.
#[derive(Clone, Debug, thiserror::Error)]
#[error("the database failed: {0}")]
pub(crate) struct DatabaseError(String);

impl From<sqlx::Error> for DatabaseError {
    fn from(error: sqlx::Error) -> Self {
        Self(match error {
            sqlx::Error::PoolTimedOut => "it cannot be reached, or is overloaded".into(),
            other => other.to_string(),
        })
    }
}

impl From<serde_json::Error> for DatabaseError {
    fn from(error: serde_json::Error) -> Self {
        Self(format!("a row is damaged: {error}"))
    }
}

impl Store {
    fn new(reader: AnyPool, writer: AnyPool, dialect: Dialect) -> Self {
        let (intake, arrivals) = mpsc::channel(MAX_GROUP);
        let store = Self { reader, writer, dialect, intake, queued: Arc::default() };
        // With a sender of that channel the task would never end.
        let unconnected = Self { intake: mpsc::channel(1).0, ..store.clone() };
        tokio::spawn(unconnected.commit_in_groups(arrivals));
        store
    }

    /// Whether it takes writes.
    pub(crate) async fn ping(&self) -> Result<(), DatabaseError> {
        let ping = self.query(
            "INSERT INTO moments (name, at) VALUES ('ping', {now})
             ON CONFLICT (name) DO UPDATE SET at = moments.at + 1",
        );
        self.write(ping).await.map(drop)
    }

    /// Begins a transaction that writes.
    async fn begin(&self) -> Result<Transaction, DatabaseError> {
        Ok(match self.dialect {
            // One that begins as a reader would fail at once if another process wrote meanwhile.
            Dialect::Sqlite => self.writer.begin_with("BEGIN IMMEDIATE").await?,
            Dialect::Postgres => self.writer.begin().await?,
        })
    }

    /// Runs one statement that writes, and tells how many rows it changed.
    async fn write(&self, statement: Query) -> Result<u64, DatabaseError> {
        in_time(async {
            let mut tx = self.begin().await?;
            let changed = statement.execute(&mut *tx).await?.rows_affected();
            tx.commit().await?;
            Ok(changed)
        })
        .await
    }

    /// The rows of one query that reads.
    async fn rows<T>(&self, query: Query) -> Result<Vec<T>, DatabaseError>
    where
        T: for<'r> FromRow<'r, AnyRow>,
    {
        let rows = in_time(async { Ok(query.fetch_all(&self.reader).await?) }).await?;
        Ok(rows.iter().map(T::from_row).collect::<Result<_, _>>()?)
    }

    fn query(&self, template: &'static str) -> Query {
        sqlx::query(self.sql(template))
    }

    /// A query in which `$1` to `$3` name a pull request, and `{this}` selects its rows.
    fn query_on(&self, id: &PullRequestId, template: &'static str) -> Query {
        let sql = self.sql(template).0;
        let sql = sql.replace("{this}", "forge = $1 AND repository = $2 AND number = $3");
        sqlx::query(AssertSqlSafe(sql))
            .bind(id.forge.clone())
            .bind(id.repository.clone())
            .bind(id.number.cast_signed())
    }

    /// Fills in what the dialects spell differently: `{now}` is the database's clock, and
    /// `{for update}` and `{skip locked}` lock rows where transactions can overlap.
    fn sql(&self, template: &'static str) -> AssertSqlSafe<String> {
        let [now, for_update, skip_locked] = match self.dialect {
            Dialect::Sqlite => ["CAST(unixepoch('subsec') * 1000 AS BIGINT)", "", ""],
            Dialect::Postgres => [
                "CAST(EXTRACT(EPOCH FROM statement_timestamp()) * 1000 AS BIGINT)",
                "FOR UPDATE",
                "FOR UPDATE SKIP LOCKED",
            ],
        };
        AssertSqlSafe(
            template
                .replace("{now}", now)
                .replace("{for update}", for_update)
                .replace("{skip locked}", skip_locked),
        )
    }
}

/// Gives up on a database that has stopped answering without closing the connection.
async fn in_time<T>(
    work: impl Future<Output = Result<T, DatabaseError>>,
) -> Result<T, DatabaseError> {
    let silent = |_| DatabaseError(format!("it did not answer within {PATIENCE:?}"));
    tokio::time::timeout(PATIENCE, work).await.map_err(silent)?
}

fn millis(duration: Duration) -> i64 {
    duration.as_millis().try_into().unwrap_or(i64::MAX)
}

/// PostgreSQL's TEXT takes no NUL.
fn storable(text: &str) -> String {
    text.replace('\0', "\u{FFFD}")
}
