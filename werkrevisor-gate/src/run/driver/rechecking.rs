//! Holding the model's word that a finding is fixed against git.

use std::collections::BTreeMap;

use werkrevisor_core::internal::codes;
use werkrevisor_core::{ModelReview, ReadError, Recheck, RecheckState, Review, Snapshot, Source};

use super::Driver;
use crate::state::{Fix, Hold};

impl Driver<'_> {
    /// The holds that every call of `review` calls fixed, each with a named place that has changed.
    pub(super) async fn fixed_holds(
        &mut self,
        review: &Review,
        source: &dyn Source,
    ) -> BTreeMap<String, Option<Fix>> {
        let mut fixed = BTreeMap::new();
        let is_whole = review.model_review == ModelReview::Complete
            && !review
                .reasons
                .iter()
                .any(|it| it.is(&codes::SECOND_LOOK_FAILED) || it.is(&codes::BUDGET_EXHAUSTED));
        // A call that failed has not said so.
        if !is_whole {
            return fixed;
        }
        for hold in &self.state.holds.clone() {
            let answers = Vec::from_iter(review.earlier.iter().filter(|it| it.id == hold.id));
            if answers.is_empty() || answers.iter().any(|it| it.state != RecheckState::Fixed) {
                continue;
            }
            let mut fix = None;
            for answer in answers {
                if fix.is_none() {
                    fix = self.fix(hold, answer, source).await;
                }
            }
            fixed.insert(hold.id.clone(), fix);
        }
        fixed
    }

    async fn fix(&mut self, hold: &Hold, answer: &Recheck, source: &dyn Source) -> Option<Fix> {
        let last_head = self.state.result.as_ref().map(|it| &it.revision.head);
        let (since, path, mirror) =
            (hold.since.as_ref().or(last_head)?, answer.path.as_ref()?, self.gate.mirror);
        let before = match (mirror.text_at(since, path).await, &hold.path) {
            // The finding's file under a new name is no fix.
            (Ok(None), Some(own))
                if source.read_one(Snapshot::Head, own, 0) == Err(ReadError::NotFound) =>
            {
                let before = mirror.text_at(since, own).await;
                return Fix::new(answer, before.ok()?.as_deref(), source).filter(Fix::has_lines);
            }
            (before, _) => before,
        };
        let warn = |error: &_| {
            self.run
                .warnings
                .push(format!("cannot tell whether the fix of {} is new: {error}", hold.id))
        };
        Fix::new(answer, before.inspect_err(warn).ok()?.as_deref(), source)
    }
}
