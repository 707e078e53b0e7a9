//! A head whose review was given up.
//!
//! That is no result: no rule has seen the change, which may be RED. So nothing can approve it,
//! and the last result stays, with all that may carry over from it.

use serde::{Deserialize, Serialize};
use werkrevisor_core::internal::codes;
use werkrevisor_core::internal::text::shorten;
use werkrevisor_core::{CommitId, Review};

use crate::forge::PullRequest;

const MAX_CAUSE_CHARS: usize = 500;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Abandoned {
    head: CommitId,
    base_branch: String,
    /// Has the cause as its one reason.
    pub(crate) review: Review,
}

impl Abandoned {
    /// `cause` has passed the redactor.
    pub(crate) fn new(pull_request: &PullRequest, cause: &str) -> Self {
        let cause = shorten(cause, MAX_CAUSE_CHARS);
        let reason = codes::REVIEW_ABANDONED.reason(format!("every try failed: {cause}"));
        let review = Review::failed(pull_request.head.clone(), reason);
        Self {
            head: pull_request.head.clone(),
            base_branch: pull_request.base_branch.clone(),
            review,
        }
    }

    /// Whether the pull request still has this head and base branch.
    pub(crate) fn fits(&self, pull_request: &PullRequest) -> bool {
        (&self.head, &self.base_branch) == (&pull_request.head, &pull_request.base_branch)
    }
}
