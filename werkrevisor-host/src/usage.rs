//! Where the record of a review goes: into a file, to a server or both. They are its ledger too.

mod delivery;
mod file;
mod record;
mod server;
mod spool;

use std::sync::Arc;

use async_trait::async_trait;
use jiff::Timestamp;
use serde::Deserialize;
use werkrevisor_core::{Ledger, LedgerError, Review, Spent, Usd};

pub(crate) use self::delivery::Delivery;
pub(crate) use self::file::UsageFile;
pub use self::record::UsageRecord;
use crate::host::Warn;
use crate::{Host, HostError};

const SECONDS_PER_DAY: i64 = 86_400;

/// `[usage]`, as one review uses it. It is the [`Ledger`] of that review too.
pub struct Recorder {
    scope: Scope,
    file: Option<UsageFile>,
    delivery: Option<Delivery>,
    warn: Warn,
}

/// When and where a review runs.
struct Scope {
    time: Timestamp,
    repository: Option<String>,
    pull_request: Option<u64>,
}

/// What the budgets need of a record.
#[derive(Deserialize)]
struct Expense {
    time: Timestamp,
    repository: Option<String>,
    pull_request: Option<u64>,
    usage: Cost,
}

#[derive(Deserialize)]
struct Cost {
    cost_usd: Usd,
}

impl Scope {
    /// Adds the record in `json` to `spent`, as far as it counts against this review's budgets.
    fn count(&self, json: &[u8], spent: &mut Spent) {
        // A run that was killed may have left a torn line.
        let Ok(expense) = serde_json::from_slice::<Expense>(json) else { return };
        let day = |time: Timestamp| time.as_second().div_euclid(SECONDS_PER_DAY);
        if day(expense.time) == day(self.time) {
            spent.today = spent.today + expense.usage.cost_usd;
        }
        let is_same =
            (&expense.repository, expense.pull_request) == (&self.repository, self.pull_request);
        if is_same && self.pull_request.is_some() {
            spent.on_pull_request = spent.on_pull_request + expense.usage.cost_usd;
        }
    }
}

impl Host {
    /// The recorder for one review that begins now, or `None` if `[usage]` names no place.
    ///
    /// It fails if the file could take no record, and so before any call is paid for.
    pub fn recorder(
        &self,
        repository: Option<&str>,
        pull_request: Option<u64>,
    ) -> Result<Option<Arc<Recorder>>, HostError> {
        let (config, warn) = (&self.config().usage, self.warn.clone());
        let file = config.file.clone().map(UsageFile::open).transpose()?;
        let delivery = Delivery::new(config, &warn);
        let repository = repository.map(str::to_owned);
        let scope = Scope { time: Timestamp::now(), repository, pull_request };
        let is_used = file.is_some() || delivery.is_some();
        Ok(is_used.then(|| Arc::new(Recorder { scope, file, delivery, warn })))
    }
}

impl Recorder {
    /// Appends the review to the file, and keeps it for the server.
    ///
    /// It is paid for, so a lost record is only a warning and does not cost the report too.
    pub fn record(&self, review: &Review) {
        let Scope { time, repository, pull_request } = &self.scope;
        let id = format!("{:032x}", fastrand::u128(..));
        let mut record = UsageRecord::new(id, *time, review.clone());
        (record.repository, record.pull_request) = (repository.clone(), *pull_request);
        let json = match serde_json::to_vec(&record) {
            Ok(json) => json,
            Err(error) => return (self.warn)(&format!("cannot write the usage record: {error}")),
        };
        if let Some(Err(failure)) = self.file.as_ref().map(|file| file.append(&json)) {
            (self.warn)(&failure.to_string());
        }
        if let Some(delivery) = &self.delivery {
            delivery.post(&record.id, json);
        }
    }

    /// Sends what waits for the server, if there is one. Whatever fails is only a warning.
    pub async fn deliver(&self) {
        if let Some(delivery) = &self.delivery {
            delivery.run().await;
        }
    }

    /// Whether there is a server. Without one, nothing needs a runtime.
    pub fn has_server(&self) -> bool {
        self.delivery.is_some()
    }
}

#[async_trait]
impl Ledger for Recorder {
    async fn spent(&self) -> Result<Spent, LedgerError> {
        match (&self.file, &self.delivery) {
            (Some(file), _) => file
                .spent(&self.scope)
                .map_err(|error| LedgerError::new(format!("cannot read [usage] file: {error}"))),
            (None, Some(delivery)) => delivery.spent(&self.scope).await.map_err(LedgerError::new),
            (None, None) => Ok(Spent::default()),
        }
    }
}
