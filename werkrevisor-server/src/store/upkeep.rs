//! The duties that one server does for all, and dropping what is too old.

use std::time::Duration;

use jiff::Timestamp;
use werkrevisor_core::internal::text;

use super::{DatabaseError, PullRequestId, Store, day_number, in_time, millis};

/// GitHub offers a delivery again for three days. A later replay only costs a turn.
const DELIVERIES_KEPT: Duration = Duration::from_secs(7 * 86_400);

impl Store {
    /// Takes a duty for `time`, unless a server has it.
    pub(crate) async fn take_duty(
        &self,
        name: &str,
        time: Duration,
    ) -> Result<bool, DatabaseError> {
        let taking = self.query(
            "INSERT INTO moments (name, at) VALUES ($1, {now} + $2)
             ON CONFLICT (name) DO UPDATE SET at = excluded.at WHERE moments.at <= {now}",
        );
        Ok(self.write(taking.bind(name).bind(millis(time))).await? == 1)
    }

    /// Makes a duty end after `time` from now.
    pub(crate) async fn keep_duty(&self, name: &str, time: Duration) -> Result<(), DatabaseError> {
        let keeping = self.query("UPDATE moments SET at = {now} + $2 WHERE name = $1");
        self.write(keeping.bind(name).bind(millis(time))).await.map(drop)
    }

    /// Ends a session on all servers. It is remembered for as long as it could `last`.
    pub(crate) async fn log_out(&self, session: &str, last: Duration) -> Result<(), DatabaseError> {
        self.take_duty(&logout_of(session), last).await.map(drop)
    }

    pub(crate) async fn has_logged_out(&self, session: &str) -> Result<bool, DatabaseError> {
        let moment = self.query("SELECT at FROM moments WHERE name = $1").bind(logout_of(session));
        Ok(!self.rows::<(i64,)>(moment).await?.is_empty())
    }

    pub(crate) async fn ended_since(
        &self,
        time: Timestamp,
    ) -> Result<Vec<PullRequestId>, DatabaseError> {
        let ended = "SELECT forge, repository, number FROM pull_requests WHERE ended_at >= $1";
        self.ids(self.query(ended).bind(time.as_millisecond())).await
    }

    /// Drops old deliveries and logouts, and all that has ended before `before`.
    ///
    /// Each statement takes few rows, so that webhooks never wait long for it.
    pub(crate) async fn prune(&self, before: Timestamp) -> Result<(), DatabaseError> {
        let deliveries = "DELETE FROM deliveries WHERE (forge, id) IN (
                              SELECT forge, id FROM deliveries WHERE at < {now} - $1 LIMIT 500)";
        while self.write(self.query(deliveries).bind(millis(DELIVERIES_KEPT))).await? > 0 {}
        for old in [
            "DELETE FROM answers WHERE request IN (SELECT request FROM answers WHERE at < $1 LIMIT 100)",
            "DELETE FROM merges WHERE id IN (SELECT id FROM merges WHERE time < $1 LIMIT 100)",
            "DELETE FROM notices WHERE id IN (SELECT id FROM notices WHERE at < $1 LIMIT 500)",
        ] {
            while self.write(self.query(old).bind(before.as_millisecond())).await? > 0 {}
        }
        self.write(self.query("DELETE FROM moments WHERE name LIKE 'logout %' AND at < {now}"))
            .await?;
        let ended = "SELECT forge, repository, number FROM pull_requests WHERE ended_at < $1";
        for id in self.ids(self.query(ended).bind(before.as_millisecond())).await? {
            in_time(self.drop_ended(&id, before)).await?;
        }
        let spending = self.query(
            "DELETE FROM spending WHERE day < $1 AND NOT EXISTS (SELECT 1 FROM pull_requests AS kept
                 WHERE kept.forge = spending.forge AND kept.repository = spending.repository
                     AND kept.number = spending.number)",
        );
        self.write(spending.bind(day_number(before))).await.map(drop)
    }

    /// One that is queued may have been reopened, and stays.
    async fn drop_ended(&self, id: &PullRequestId, before: Timestamp) -> Result<(), DatabaseError> {
        let mut tx = self.begin().await?;
        let dropping = self.query_on(
            id,
            "DELETE FROM pull_requests WHERE {this} AND ended_at < $4
                 AND NOT EXISTS (SELECT 1 FROM jobs WHERE {this})",
        );
        if dropping.bind(before.as_millisecond()).execute(&mut *tx).await?.rows_affected() > 0 {
            for rest in
                ["DELETE FROM gate_states WHERE {this}", "DELETE FROM approvals WHERE {this}"]
            {
                self.query_on(id, rest).execute(&mut *tx).await?;
            }
        }
        Ok(tx.commit().await?)
    }
}

fn logout_of(session: &str) -> String {
    format!("logout {}", text::digest(&[session]))
}
