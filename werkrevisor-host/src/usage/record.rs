//! The usage record: one review with when and where it ran.

use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use werkrevisor_core::Review;

/// One review, as it is stored. Serialized, it is the JSON report with four more fields in front.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct UsageRecord {
    /// Unique for each run, so that a record that is delivered twice counts once.
    pub id: String,
    /// When the review began.
    pub time: Timestamp,
    /// `owner/name`, where it is known.
    pub repository: Option<String>,
    /// The number of the pull request, if one was reviewed.
    pub pull_request: Option<u64>,
    /// The review. Its `schema` is the version of the record too.
    #[serde(flatten)]
    pub review: Review,
}

impl UsageRecord {
    /// The record of a review that belongs to no known repository.
    pub fn new(id: String, time: Timestamp, review: Review) -> Self {
        Self { id, time, repository: None, pull_request: None, review }
    }
}
