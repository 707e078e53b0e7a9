//! Where the record of a review goes: into a file, to a server or both. They are its ledger too.

mod delivery;
mod file;
mod server;
mod spool;

use async_trait::async_trait;
use jiff::Timestamp;
use serde::Deserialize;
use werkrevisor_core::internal::UsageRecord;
use werkrevisor_core::{Ledger, LedgerError, Review, Spent, Usd};

pub(crate) use self::delivery::Delivery;
pub(crate) use self::file::UsageFile;
use crate::failure::Failure;
use crate::host_config::Host;
use crate::output;

const SECONDS_PER_DAY: i64 = 86_400;

/// `[usage]`, as one review uses it.
pub(crate) struct Recorder {
    occasion: Occasion,
    file: Option<UsageFile>,
    delivery: Option<Delivery>,
}

/// When and where a review runs.
struct Occasion {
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

impl Occasion {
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

impl Recorder {
    /// None if records go nowhere. It fails before any call is paid for if the file could take none.
    pub(crate) fn open(
        host: &Host,
        repository: Option<String>,
        pull_request: Option<u64>,
    ) -> Result<Option<Self>, Failure> {
        let file = host.usage_file().map(UsageFile::open).transpose()?;
        let delivery = Delivery::new(&host.config().usage);
        let occasion = Occasion { time: Timestamp::now(), repository, pull_request };
        Ok((file.is_some() || delivery.is_some()).then_some(Self { occasion, file, delivery }))
    }

    /// The review is paid for, so a lost record must not cost the report too.
    pub(crate) fn record(&self, review: &Review) {
        let Occasion { time, repository, pull_request } = &self.occasion;
        let id = format!("{:032x}", fastrand::u128(..));
        let mut record = UsageRecord::new(id, *time, review.clone());
        (record.repository, record.pull_request) = (repository.clone(), *pull_request);
        let json = match serde_json::to_vec(&record) {
            Ok(json) => json,
            Err(error) => return output::warn(&format!("cannot write the usage record: {error}")),
        };
        if let Some(Err(failure)) = self.file.as_ref().map(|file| file.append(&json)) {
            output::warn(&failure.to_string());
        }
        if let Some(delivery) = &self.delivery {
            delivery.post(&record.id, json);
        }
    }

    /// Sends what waits for the server, if there is one. Whatever fails is only a warning.
    pub(crate) async fn deliver(&self) {
        if let Some(delivery) = &self.delivery {
            delivery.run().await;
        }
    }

    /// The same for a caller without a runtime. It starts one only if there is a server.
    pub(crate) fn deliver_blocking(&self) {
        if self.delivery.is_some()
            && let Err(failure) = crate::block_on(self.deliver())
        {
            output::warn(&failure.to_string());
        }
    }
}

#[async_trait]
impl Ledger for Recorder {
    async fn spent(&self) -> Result<Spent, LedgerError> {
        match (&self.file, &self.delivery) {
            (Some(file), _) => file
                .spent(&self.occasion)
                .map_err(|error| LedgerError::new(format!("cannot read [usage] file: {error}"))),
            (None, Some(delivery)) => {
                delivery.spent(&self.occasion).await.map_err(LedgerError::new)
            }
            (None, None) => Ok(Spent::default()),
        }
    }
}
