//! The notices that wait for their receivers, and the memory of those that were sent.

use std::time::Duration;

use werkrevisor_core::internal::text;
use werkrevisor_gate::Notice;

use super::columns::unsigned;
use super::{DatabaseError, Store, millis};

/// Longer than a delivery may take.
const LEASE: Duration = Duration::from_secs(30);

/// A notice that this server is to deliver now.
#[derive(Debug)]
pub(crate) struct Outgoing {
    id: String,
    pub(crate) receiver: String,
    pub(crate) repository: Option<String>,
    pub(crate) notice: Notice,
    /// How many were made before.
    pub(crate) attempts: u64,
}

impl Store {
    /// Queues a notice about a forge's repository, or about all, unless the receiver has had it.
    pub(crate) async fn add_notice(
        &self,
        about: Option<(&str, &str)>,
        receiver: &str,
        notice: &Notice,
    ) -> Result<(), DatabaseError> {
        let (forge, repository) = about.unwrap_or_default();
        let adding = self.query(
            "INSERT INTO notices (id, receiver, repository, notice, at, due_at)
             VALUES ($1, $2, $3, $4, {now}, {now}) ON CONFLICT DO NOTHING",
        );
        let adding =
            adding.bind(text::digest(&[forge, repository, &notice.id])).bind(receiver.to_owned());
        let adding =
            adding.bind(about.map(|it| it.1.to_owned())).bind(serde_json::to_string(notice)?);
        self.write(adding).await.map(drop)
    }

    /// The oldest that is due for `receiver`. No other server gets it for a while.
    pub(crate) async fn claim_notice(
        &self,
        receiver: &str,
    ) -> Result<Option<Outgoing>, DatabaseError> {
        let due = self.query(
            "SELECT id, repository, notice, attempts FROM notices
             WHERE due_at <= {now} AND receiver = $1 ORDER BY at LIMIT 1",
        );
        let mut due = self.rows::<(String, _, String, i64)>(due.bind(receiver.to_owned())).await?;
        let Some((id, repository, notice, attempts)) = due.pop() else { return Ok(None) };
        let claiming = self.query(
            "UPDATE notices SET due_at = {now} + $3, attempts = attempts + 1
             WHERE id = $1 AND receiver = $2 AND due_at <= {now}",
        );
        let claiming = claiming.bind(id.clone()).bind(receiver.to_owned()).bind(millis(LEASE));
        if self.write(claiming).await? == 0 {
            return Ok(None);
        }
        let (notice, attempts) = (serde_json::from_str(&notice)?, unsigned(attempts));
        Ok(Some(Outgoing { id, receiver: receiver.into(), repository, notice, attempts }))
    }

    /// Makes it due again after `pause`, or else never.
    pub(crate) async fn release_notice(
        &self,
        outgoing: &Outgoing,
        pause: Option<Duration>,
    ) -> Result<(), DatabaseError> {
        let releasing =
            self.query("UPDATE notices SET due_at = {now} + $3 WHERE id = $1 AND receiver = $2");
        let releasing = releasing.bind(outgoing.id.clone()).bind(outgoing.receiver.clone());
        self.write(releasing.bind(pause.map(millis))).await.map(drop)
    }
}

#[cfg(test)]
mod tests {
    use jiff::Timestamp;

    use super::*;
    use crate::store::testing::on_both_databases;

    on_both_databases! {
        async fn a_notice_comes_back_until_it_is_delivered_and_never_after(store: Store) {
            let notice = Notice::of_the_switch(Timestamp::UNIX_EPOCH, None);
            let add = || store.add_notice(Some(("forge", "a/b")), "CHAT", &notice);
            add().await.unwrap();
            assert!(store.claim_notice("OTHER").await.unwrap().is_none());
            for (attempts, pause) in [(0, Some(Duration::ZERO)), (1, None)] {
                let outgoing = store.claim_notice("CHAT").await.unwrap().unwrap();
                assert_eq!((outgoing.attempts, &outgoing.notice), (attempts, &notice));
                assert!(store.claim_notice("CHAT").await.unwrap().is_none());
                store.release_notice(&outgoing, pause).await.unwrap();
            }
            add().await.unwrap();
            assert!(store.claim_notice("CHAT").await.unwrap().is_none());
        }
    }
}
