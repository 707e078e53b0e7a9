//! Holding the model's word that a finding is fixed against git.

use std::collections::BTreeMap;

use werkrevisor_core::internal::codes;
use werkrevisor_core::{ModelReview, RecheckState, Review, Source};

use super::Driver;
use crate::state::Fix;

impl Driver<'_> {
    /// The holds that every call of `review` calls fixed, each with a named place that has changed.
    pub(super) async fn fixed_holds(
        &mut self,
        review: &Review,
        now: &dyn Source,
    ) -> BTreeMap<String, Option<Fix>> {
        let mut fixed = BTreeMap::new();
        // A call that failed or was cut short has not said so in earnest.
        let gaps = [codes::SECOND_LOOK_FAILED, codes::BUDGET_EXHAUSTED, codes::CONTEXT_INCOMPLETE];
        let has_gap = review.reasons.iter().any(|it| gaps.iter().any(|code| it.is(code)));
        if has_gap || review.model_review != ModelReview::Complete {
            return fixed;
        }
        let last_head = self.state.result.as_ref().map(|it| &it.revision.head);
        for hold in &self.state.holds {
            let answers = Vec::from_iter(review.earlier.iter().filter(|it| it.id == hold.id));
            if answers.is_empty() || answers.iter().any(|it| it.state != RecheckState::Fixed) {
                continue;
            }
            let mut fix = None;
            if let Some(since) = hold.since.as_ref().or(last_head)
                && answers.iter().any(|it| it.path.is_some())
            {
                match self.gate.mirror.files_at(since).await {
                    Ok(then) => fix = answers.iter().find_map(|it| Fix::new(it, &*then, now)),
                    Err(error) => self.run.warnings.push(format!(
                        "cannot tell whether the fix of {} is new: {error}",
                        hold.id
                    )),
                }
            }
            fixed.insert(hold.id.clone(), fix);
        }
        fixed
    }
}
