//! Trying one commit under one config.

use std::sync::Arc;
use std::time::Instant;

use async_trait::async_trait;
use werkrevisor_core::{Ledger, LedgerError, ModelReview, Reviewer, Spent, Usd};
use werkrevisor_forge::Comparison;
use werkrevisor_host::{Host, Recorder};

use super::commits::Listed;
use crate::eval::scoring::{PromptTrial, ReviewTrial};
use crate::failure::Failure;

pub(super) fn try_prompts(
    rules: Reviewer,
    listed: &Listed,
    it: &Comparison,
) -> Result<PromptTrial, Failure> {
    let screening = rules.screen(it.change.clone(), it.source.clone());
    let prompts = werkrevisor_host::prompts(&screening.request());
    Ok(PromptTrial::new(
        &listed.defects,
        screening.why_no_model() == Some(ModelReview::Skipped),
        prompts.iter().map(|prompt| prompt.bytes()).sum(),
        |path, line| prompts.iter().any(|prompt| prompt.shows(path, line)),
    ))
}

/// One config, ready to review one commit.
pub(super) struct Candidate {
    reviewer: Reviewer,
    usage: Option<Arc<Recorder>>,
}

impl Candidate {
    pub(super) fn new(host: Host, listed: &Listed) -> Result<Self, Failure> {
        let reviewer = host.rules_and_models(host.disk_cache(listed.repository.work_dir()))?;
        Ok(Self { reviewer, usage: host.recorder(Some(&listed.name), None)? })
    }

    pub(super) fn try_review(
        self,
        listed: &Listed,
        it: &Comparison,
        spent: Usd,
    ) -> Result<ReviewTrial, Failure> {
        let ledger: Arc<dyn Ledger> = match &self.usage {
            Some(usage) => usage.clone(),
            None => Arc::new(SpentInThisRun(spent)),
        };
        let started = Instant::now();
        let screening = self.reviewer.screen(it.change.clone(), it.source.clone());
        let review =
            crate::runtime::block_on(self.reviewer.complete(screening.with_ledger(ledger)))?;
        let milliseconds = started.elapsed().as_millis().try_into().unwrap_or(u64::MAX);
        if let Some(usage) = self.usage
            && !review.usage.calls.is_empty()
        {
            usage.record(&review);
            crate::runtime::deliver(&usage);
        }
        Ok(ReviewTrial::new(&review, &it.change, &listed.defects, milliseconds))
    }
}

/// Holds the whole run to the daily budget where `[usage]` does not.
struct SpentInThisRun(Usd);

#[async_trait]
impl Ledger for SpentInThisRun {
    async fn spent(&self) -> Result<Spent, LedgerError> {
        let mut spent = Spent::default();
        spent.today = self.0;
        Ok(spent)
    }
}
