//! Counting what a review spends, and holding it to the budget.

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use async_trait::async_trait;

use crate::config::Budget;
use crate::{Call, CallFailure, ToolUse, Usage, Usd};

const MAX_TOOL_USES: usize = 200;

/// Knows what other reviews have spent. It is asked before each paid call.
#[async_trait]
pub trait Ledger: Send + Sync {
    /// What was spent apart from this review.
    async fn spent(&self) -> Result<Spent, LedgerError>;

    /// Is told of each paid call of this review as it is answered. It must not block.
    ///
    /// [`Ledger::spent`] must go on leaving these out, since the meter counts them itself.
    fn note(&self, _call: &Call) {}
}

/// What other reviews have spent.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Spent {
    /// On the same pull request.
    pub on_pull_request: Usd,
    /// On the same day in UTC, in all repositories.
    pub today: Usd,
}

/// A ledger that cannot be read. No call is paid for then.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{0}")]
pub struct LedgerError(String);

impl LedgerError {
    /// `message` names the cause and the way out.
    pub fn new(message: impl Into<String>) -> Self {
        Self(message.into())
    }
}

/// Counts the calls of one review, and admits a further one only within the budget.
#[derive(Default)]
pub struct Meter {
    budget: Budget,
    ledger: Option<Arc<dyn Ledger>>,
    tally: Mutex<Tally>,
}

#[derive(Default)]
struct Tally {
    calls: Vec<Call>,
    /// The most that each call under way can cost.
    reserved: Vec<Usd>,
    has_unknown_cost: bool,
    tool_uses: Vec<ToolUse>,
}

/// Holds the most that a call can cost against the budget until it is dropped.
#[must_use]
pub struct Admission<'a> {
    meter: &'a Meter,
    most: Usd,
}

impl Meter {
    pub(crate) fn new(budget: Budget) -> Self {
        Self { budget, ..Self::default() }
    }

    pub(crate) fn use_ledger(&mut self, ledger: Arc<dyn Ledger>) {
        self.ledger = Some(ledger);
    }

    /// Admits a call that will cost from `least` to `most`, unless the least would overdraw a budget.
    ///
    /// `None` means that this depends on the calls under way, so ask again later. That way only the
    /// answer of one call can overdraw a budget.
    pub async fn admit(&self, least: Usd, most: Usd) -> Result<Option<Admission<'_>>, CallFailure> {
        let Budget { per_review_usd, per_pr_usd, per_day_usd } = self.budget;
        let others = match &self.ledger {
            Some(ledger) if per_pr_usd.or(per_day_usd).is_some() => {
                ledger.spent().await.map_err(|error| {
                    CallFailure::OverBudget(format!(
                        "what was spent is unknown, so no call was made: {error}"
                    ))
                })?
            }
            _ => Spent::default(),
        };
        let mut tally = self.tally();
        let own: Usd = tally.calls.iter().map(|call| call.cost_usd).sum();
        let reserved: Usd = tally.reserved.iter().copied().sum();
        let mut must_wait = false;
        for (key, limit, spent) in [
            ("per_review_usd", per_review_usd, own),
            ("per_pr_usd", per_pr_usd, own + others.on_pull_request),
            ("per_day_usd", per_day_usd, own + others.today),
        ] {
            let Some(limit) = limit else { continue };
            if tally.has_unknown_cost {
                let message = "the provider reported no cost, so the budget cannot be kept; set the model's prices";
                return Err(CallFailure::OverBudget(message.into()));
            }
            if spent >= limit || spent + least > limit {
                let message =
                    format!("[budget] {key} of {limit} leaves no room for a further call");
                return Err(CallFailure::OverBudget(message));
            }
            must_wait |= reserved > Usd::ZERO && spent + reserved + least >= limit;
        }
        Ok((!must_wait).then(|| {
            tally.reserved.push(most);
            Admission { meter: self, most }
        }))
    }

    /// Notes that a call has cost an amount that nobody knows. Under a budget, it was the last.
    pub fn note_unknown_cost(&self) {
        self.tally().has_unknown_cost = true;
    }

    /// Notes a call that was answered.
    pub fn record(&self, call: Call) {
        if let Some(ledger) = self.ledger.as_ref()
            && call.cost_usd > Usd::ZERO
        {
            ledger.note(&call);
        }
        self.tally().calls.push(call);
    }

    /// Notes what a model has looked up. Its text has passed the redactor.
    pub fn record_tool_use(&self, tool_use: ToolUse) {
        let known = &mut self.tally().tool_uses;
        if known.len() < MAX_TOOL_USES && !known.contains(&tool_use) {
            known.push(tool_use);
        }
    }

    pub(crate) fn tool_uses(&self) -> Vec<ToolUse> {
        self.tally().tool_uses.clone()
    }

    /// The calls so far, in the order of a review's steps.
    pub fn usage(&self) -> Usage {
        let mut calls = self.tally().calls.clone();
        calls.sort_by_key(|call| call.purpose);
        calls.into()
    }

    fn tally(&self) -> MutexGuard<'_, Tally> {
        self.tally.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Drop for Admission<'_> {
    fn drop(&mut self) {
        let mut tally = self.meter.tally();
        if let Some(index) = tally.reserved.iter().position(|most| *most == self.most) {
            tally.reserved.swap_remove(index);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::block_on;

    fn usd(dollars: f64) -> Usd {
        dollars.try_into().unwrap()
    }

    #[test]
    fn calls_under_way_count_against_the_budget() {
        let meter = Meter::new(Budget { per_review_usd: Some(usd(1.0)), ..Budget::default() });
        let admit = |least| block_on(meter.admit(usd(least), usd(0.6)));
        let under_way = [admit(0.1).unwrap(), admit(0.1).unwrap()];
        assert!(under_way.iter().all(Option::is_some) && admit(0.1).unwrap().is_none());
        drop(under_way);
        assert!(admit(0.9).unwrap().is_some() && admit(1.1).is_err());
        meter.note_unknown_cost();
        assert!(admit(0.1).is_err());
    }

    #[test]
    fn the_ledger_is_told_of_each_paid_call() {
        #[derive(Default)]
        struct Noting(Mutex<Vec<Usd>>);
        #[async_trait]
        impl Ledger for Noting {
            async fn spent(&self) -> Result<Spent, LedgerError> {
                Ok(Spent::default())
            }

            fn note(&self, call: &Call) {
                self.0.lock().unwrap().push(call.cost_usd);
            }
        }
        let (mut meter, ledger) = (Meter::default(), Arc::new(Noting::default()));
        meter.use_ledger(ledger.clone());
        for nanos in [7, 0] {
            let call = Call::new(crate::Purpose::Review, "m");
            meter.record(Call { cost_usd: Usd::from_nanos(nanos), ..call });
        }
        assert_eq!(*ledger.0.lock().unwrap(), [Usd::from_nanos(7)]);
    }

    #[test]
    fn what_others_spent_on_the_pull_request_counts_and_an_unreadable_ledger_admits_nothing() {
        struct Fixed(Result<Spent, LedgerError>);
        #[async_trait]
        impl Ledger for Fixed {
            async fn spent(&self) -> Result<Spent, LedgerError> {
                self.0.clone()
            }
        }
        let admits = |spent| {
            let mut meter = Meter::new(Budget { per_pr_usd: Some(usd(1.0)), ..Budget::default() });
            meter.use_ledger(Arc::new(Fixed(spent)));
            block_on(meter.admit(Usd::ZERO, Usd::ZERO)).is_ok()
        };
        assert!(admits(Ok(Spent { on_pull_request: usd(0.9), today: usd(5.0) })));
        assert!(!admits(Ok(Spent { on_pull_request: usd(1.0), today: usd(1.0) })));
        assert!(!admits(Err(LedgerError("gone".into()))));
    }
}
