//! The report as JSON.

use serde::Serialize;

use crate::Review;
use crate::text::inert_json;

/// The whole review, in version [`Review::SCHEMA`] of the format.
pub fn json(review: &Review) -> String {
    json_document(review)
}

/// One of our own values as indented JSON that is safe to print.
pub fn json_document(value: &impl Serialize) -> String {
    // Only a map whose keys are no strings could fail, and no report has one.
    inert_json(serde_json::to_string_pretty(value).unwrap_or_default()) + "\n"
}
