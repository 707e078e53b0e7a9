//! Whether a delivered record can be that of a review. One that cannot would spoil sums and budgets.

use std::collections::BTreeSet;

use jiff::{SignedDuration, Timestamp};
use serde::Deserialize;
use serde_json::Value;
use werkrevisor_core::{Judgment, Review, Usd, Verdict};
use werkrevisor_host::UsageRecord;

const EARLIEST: Timestamp = Timestamp::constant(946_684_800, 0);
/// A clock that is set to the wrong time zone costs no record.
const MAX_AHEAD: SignedDuration = SignedDuration::from_hours(24);
const MAX_ID_CHARS: usize = 100;
const MAX_NAME_CHARS: usize = 300;
/// Each distinct model and reason is a row of the sums.
const MAX_DISTINCT: usize = 200;
/// No count is larger, be it of tokens, of milliseconds or of a repository's pull requests.
const MAX_COUNT: u64 = 10_000_000_000;
/// Millions of such records still add up within a column.
const MAX_NANOS: u64 = 1000 * 1_000_000_000;

/// The record in `json`, or what is wrong with it.
pub(super) fn record(json: &Value, now: Timestamp) -> Result<UsageRecord, String> {
    require(json["schema"] == Review::SCHEMA, || {
        format!("`schema` must be {}; use a command and a server of one version", Review::SCHEMA)
    })?;
    let record = UsageRecord::deserialize(json).map_err(|error| {
        let error = error.to_string();
        format!(
            "this is no usage record: {}; send one as the command writes it, and update the server before the commands",
            werkrevisor_core::internal::text::shorten(&error, 200)
        )
    })?;
    plain_id("`id`", &record.id)?;
    require((EARLIEST..=now + MAX_AHEAD).contains(&record.time), || {
        format!("`time` must lie between {EARLIEST} and now; set the sender's clock")
    })?;
    let is_name = |name: &str| {
        (1..=MAX_NAME_CHARS).contains(&name.chars().count()) && !name.contains(char::is_control)
    };
    require(record.repository.as_deref().is_none_or(is_name), || {
        format!("`repository` must be null or a name of up to {MAX_NAME_CHARS} characters")
    })?;
    require(record.pull_request.is_none_or(|number| (1..=MAX_COUNT).contains(&number)), || {
        format!("`pull_request` must be null or a number from 1 to {MAX_COUNT}")
    })?;
    outcome(&record.review)?;
    usage(&record.review)?;
    Ok(record)
}

fn outcome(review: &Review) -> Result<(), String> {
    let worst = Verdict::of(&review.reasons);
    require(review.verdict == worst, || {
        format!("`verdict` must be that of the worst reason, {worst}")
    })?;
    few("reason codes", review.reasons.iter().map(|reason| &reason.code))?;
    review.reasons.iter().try_for_each(|reason| plain_id("a reason's `code`", &reason.code))?;
    review.findings.iter().try_for_each(|finding| {
        plain_id("a finding's `id`", &finding.id)?;
        require(
            finding.judgment.is_none_or(|it| Judgment::new(it.real, it.severity).is_some()),
            || "a `judgment` must have `real` from 0 to 1 and `severity` from 0 to 3".into(),
        )
    })
}

fn usage(review: &Review) -> Result<(), String> {
    let (cost, calls) = (review.usage.cost_usd, &review.usage.calls);
    require(cost.nanos() <= MAX_NANOS, || {
        format!("`cost_usd` must be at most {}; check the prices", Usd::from_nanos(MAX_NANOS))
    })?;
    let sum: Usd = calls.iter().map(|call| call.cost_usd).sum();
    require(cost == sum, || {
        format!("`cost_usd` must be the sum of the calls, {}", f64::from(sum))
    })?;
    let mut counts =
        calls.iter().flat_map(|it| [it.input_tokens, it.output_tokens, it.milliseconds]);
    require(counts.all(|count| count <= MAX_COUNT), || {
        format!("a call's tokens and milliseconds must be at most {MAX_COUNT}")
    })?;
    few("models", calls.iter().map(|call| &call.model))
}

/// Such an id is safe in an address, and in a cell of a spreadsheet.
fn plain_id(field: &str, id: &str) -> Result<(), String> {
    let is_plain = id.len() <= MAX_ID_CHARS
        && id.starts_with(|c: char| c.is_ascii_alphanumeric())
        && id.chars().all(|c| c.is_ascii_alphanumeric() || matches!(c, '-' | '_' | '.'));
    require(is_plain, || {
        format!(
            "{field} must be up to {MAX_ID_CHARS} letters, digits, `-`, `_` and `.`, with a letter or digit first"
        )
    })
}

fn few<'a>(what: &str, names: impl Iterator<Item = &'a String>) -> Result<(), String> {
    require(names.collect::<BTreeSet<_>>().len() <= MAX_DISTINCT, || {
        format!("a record must have at most {MAX_DISTINCT} distinct {what}")
    })
}

fn require(holds: bool, rule: impl FnOnce() -> String) -> Result<(), String> {
    if holds { Ok(()) } else { Err(rule()) }
}
