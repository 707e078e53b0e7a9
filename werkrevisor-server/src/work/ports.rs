//! The cache and the ledger of a review, on the store.

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use async_trait::async_trait;
use jiff::Timestamp;
use tokio::sync::{Mutex, mpsc};
use werkrevisor_core::{Call, Ledger, LedgerError, Spent, Usd};
use werkrevisor_host::{Cache, CacheKey};

use crate::store::{PullRequestId, Store, day_number};

const WRITE_AGAIN_AFTER: Duration = Duration::from_secs(10);

/// Runs `work` apart from the turn's thread, to its end. That thread may block or be told to stop
/// at any moment, and must not do so with a transaction open or a paid call uncounted.
pub(super) async fn detached<T: Send + 'static>(
    work: impl Future<Output = T> + Send + 'static,
) -> T {
    match tokio::spawn(work).await.map_err(tokio::task::JoinError::try_into_panic) {
        Ok(value) => value,
        Err(Ok(panic)) => std::panic::resume_unwind(panic),
        // The process is ending.
        Err(Err(_)) => std::future::pending().await,
    }
}

/// The answers in the database, and this instance's own folder.
pub(super) struct SharedCache(pub(super) Store, pub(super) PathBuf);

#[async_trait]
impl Cache for SharedCache {
    fn folder(&self) -> Option<&Path> {
        Some(&self.1)
    }

    async fn get(&self, key: &CacheKey) -> Option<String> {
        let (store, key) = (self.0.clone(), key.clone());
        detached(async move { store.answer(&key).await }).await.ok()?
    }

    async fn put(&self, key: &CacheKey, entry: &str) {
        let (store, key, entry) = (self.0.clone(), key.clone(), entry.to_owned());
        if let Err(error) = detached(async move { store.keep_answer(&key, &entry).await }).await {
            tracing::warn!(%error, "an answer is not cached");
        }
    }
}

/// Writes each call down as it is answered, so that it counts whatever becomes of its review.
pub(super) struct SharedLedger {
    calls: mpsc::UnboundedSender<(Timestamp, Usd)>,
    account: Arc<Mutex<Account>>,
}

struct Account {
    store: Store,
    id: PullRequestId,
    /// This review's calls that are in the store. Its meter counts them by itself.
    written: Vec<(Timestamp, Usd)>,
    unwritten: Option<(Timestamp, Usd)>,
    noted: mpsc::UnboundedReceiver<(Timestamp, Usd)>,
}

impl SharedLedger {
    pub(super) fn new(store: Store, id: PullRequestId) -> Self {
        let (calls, noted) = mpsc::unbounded_channel();
        let account = Account { store, id, written: Vec::new(), unwritten: None, noted };
        Self { calls, account: Arc::new(Mutex::new(account)) }
    }
}

impl Account {
    async fn write(&mut self) -> Result<(), LedgerError> {
        while let Some((time, cost)) = self.unwritten.or_else(|| self.noted.try_recv().ok()) {
            self.unwritten = Some((time, cost));
            let spending = self.store.spend(&self.id, cost, time).await;
            spending.map_err(|error| LedgerError::new(error.to_string()))?;
            self.written.extend(self.unwritten.take());
        }
        Ok(())
    }

    async fn spent_by_others(&mut self) -> Result<Spent, LedgerError> {
        self.write().await?;
        let now = Timestamp::now();
        let spent = self.store.spent(&self.id, now).await;
        let mut spent = spent.map_err(|error| LedgerError::new(error.to_string()))?;
        for (time, cost) in &self.written {
            let without = |sum: Usd| Usd::from_nanos(sum.nanos().saturating_sub(cost.nanos()));
            spent.on_pull_request = without(spent.on_pull_request);
            if day_number(*time) == day_number(now) {
                spent.today = without(spent.today);
            }
        }
        Ok(spent)
    }
}

#[async_trait]
impl Ledger for SharedLedger {
    async fn spent(&self) -> Result<Spent, LedgerError> {
        let account = self.account.clone();
        detached(async move { account.lock().await.spent_by_others().await }).await
    }

    fn note(&self, call: &Call) {
        // The account is dropped only after this sender.
        let _ = self.calls.send((Timestamp::now(), call.cost_usd));
        let account = self.account.clone();
        tokio::spawn(async move {
            while let Err(error) = { account.lock().await.write().await } {
                tracing::warn!(%error, "a paid call is not counted yet");
                tokio::time::sleep(WRITE_AGAIN_AFTER).await;
            }
        });
    }
}

#[cfg(test)]
mod tests {
    use werkrevisor_core::Purpose;

    use super::*;
    use crate::store::testing::on_both_databases;

    on_both_databases! {
        async fn a_ledger_tells_what_all_but_its_own_review_have_spent(store: Store) {
            let ledger = |number| SharedLedger::new(store.clone(), PullRequestId::new("f", "a/b", number));
            let (own, earlier, other) = (ledger(1), ledger(1), ledger(2));
            for (ledger, nanos) in [(&own, 1), (&earlier, 20), (&other, 300), (&own, 4000)] {
                let mut call = Call::new(Purpose::Review, "model");
                call.cost_usd = Usd::from_nanos(nanos);
                ledger.note(&call);
                ledger.spent().await.unwrap();
            }
            let yesterday = Timestamp::now() - jiff::SignedDuration::from_hours(24);
            let id = PullRequestId::new("f", "a/b", 1);
            store.spend(&id, Usd::from_nanos(50_000), yesterday).await.unwrap();
            let spent = own.spent().await.unwrap();
            assert_eq!((spent.on_pull_request.nanos(), spent.today.nanos()), (50_020, 320));
        }

        async fn an_answer_comes_back_exactly(store: Store) {
            let (cache, key) = (SharedCache(store, PathBuf::new()), CacheKey::new("endpoint", "request"));
            assert_eq!(cache.get(&key).await, None);
            for answer in ["first", "with \0 and \"ü\""] {
                cache.put(&key, answer).await;
                assert_eq!(cache.get(&key).await.as_deref(), Some(answer));
            }
        }
    }
}
