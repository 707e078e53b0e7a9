//! Usage records for tests.

use jiff::Timestamp;
use serde_json::{Value, json};
use werkrevisor_core::{Call, Finding, Purpose, ReasonCode, Usd, Verdict};
use werkrevisor_host::UsageRecord;

/// A time in May 2026, from its day on.
pub(crate) fn may(day_and_time: &str) -> Timestamp {
    format!("2026-05-{day_and_time}Z").parse().unwrap()
}

/// A GREEN review that cost nothing, to be built upon.
pub(crate) struct Sample(pub(crate) UsageRecord);

impl Sample {
    pub(crate) fn new(id: &str, time: Timestamp) -> Self {
        Self(read(json!({
            "id": id, "time": time, "schema": 1, "verdict": "GREEN", "uncommitted": false,
            "model_review": "complete", "files": [], "reasons": [], "findings": [],
            "max_findings": 5, "excerpt_discarded": false, "usage": {"cost_usd": 0, "calls": []},
        })))
    }

    pub(crate) fn on(mut self, repository: &str, pull_request: impl Into<Option<u64>>) -> Self {
        (self.0.repository, self.0.pull_request) = (Some(repository.into()), pull_request.into());
        self
    }

    pub(crate) fn paying(mut self, purpose: Purpose, model: &str, nanos: u64) -> Self {
        let mut call = Call::new(purpose, model);
        call.cost_usd = Usd::from_nanos(nanos);
        self.0.review.usage = [self.0.review.usage.calls, vec![call]].concat().into();
        self
    }

    pub(crate) fn because(mut self, code: &'static str, verdict: Verdict) -> Self {
        self.0.review.reasons.push(ReasonCode::new(code, verdict, "").reason("It is so."));
        self.0.review.verdict = Verdict::of(&self.0.review.reasons);
        self
    }

    pub(crate) fn finding(mut self, id: &str, severity: &str) -> Self {
        self.0.review.findings.push(read::<Finding>(json!({
            "id": id, "source": "model", "severity": severity, "severity_unknown": false,
            "verdict": "GREEN", "title": "=Bug()", "detail": "Two\nlines", "side": "new",
            "unplaced": false, "judgment": {"real": 0.7, "severity": 2.0},
        })));
        self
    }

    pub(crate) async fn store(self, store: &crate::store::Store) {
        assert!(store.add_review(&self.0, None).await.unwrap());
    }
}

fn read<T: serde::de::DeserializeOwned>(json: Value) -> T {
    serde_json::from_value(json).unwrap()
}
