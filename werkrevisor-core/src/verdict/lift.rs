//! RED reasons that a person has taken responsibility for.

use std::collections::BTreeMap;

use super::codes::LIFTED;
use super::{Reason, Verdict};

/// Who lifted which reason, by its [key](Reason::key).
#[derive(Default)]
pub(crate) struct Lifts(BTreeMap<String, String>);

impl Lifts {
    pub(crate) fn add(&mut self, key: &str, by: &str) {
        self.0.entry(key.to_owned()).or_insert_with(|| by.to_owned());
    }

    /// Turns `reason` into a YELLOW one if it is RED and was lifted, and tells whether it did.
    pub(crate) fn apply(&self, reason: &mut Reason) -> bool {
        if reason.verdict == Verdict::Red
            && let Some(by) = self.0.get(&reason.key())
        {
            reason.message = format!("{} lifted by {by}: {}", reason.code, reason.message);
            (reason.code, reason.verdict) = (LIFTED.name.into(), LIFTED.verdict);
            return true;
        }
        false
    }
}
