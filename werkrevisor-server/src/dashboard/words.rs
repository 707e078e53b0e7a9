//! How values read on a page.

use jiff::Timestamp;
use serde::Serialize;
use werkrevisor_core::internal::text::{count, percent_encoded, shorten};
use werkrevisor_core::{ModelReview, Review, Seen, Usd, Verdict};
use werkrevisor_gate::{Decided, Decision, Stage};

use crate::store::Tracked;

const MAX_TITLE_CHARS: usize = 300;

/// A verdict as its shape, its name and its colour.
#[derive(Clone, Copy)]
pub(super) struct Badge {
    pub(super) verdict: Verdict,
    /// Whether it is a GREEN that no model stands behind.
    pub(super) rules_only: bool,
}

impl Badge {
    pub(super) fn new(verdict: Verdict, by_a_model: bool) -> Self {
        Self { verdict, rules_only: verdict == Verdict::Green && !by_a_model }
    }
}

pub(super) fn is_by_a_model(review: &Review) -> bool {
    review.model_review == ModelReview::Complete
}

/// A time, for a `<time>` element.
#[derive(Clone, Copy)]
pub(super) struct Moment(pub(super) Timestamp);

impl From<Timestamp> for Moment {
    fn from(time: Timestamp) -> Self {
        Self(time)
    }
}

impl Moment {
    pub(super) fn exact(&self) -> String {
        self.0.strftime("%Y-%m-%d %H:%M UTC").to_string()
    }

    pub(super) fn ago(&self) -> String {
        let minutes = (Timestamp::now().as_second() - self.0.as_second()) / 60;
        match usize::try_from(minutes) {
            Ok(0) => "just now".into(),
            Ok(minutes @ ..60) => format!("{minutes} min ago"),
            Ok(minutes @ ..2880) => format!("{} ago", count(minutes / 60, "hour")),
            Ok(minutes @ ..43_200) => format!("{} days ago", minutes / 1440),
            _ => self.0.strftime("%Y-%m-%d").to_string(),
        }
    }
}

/// In cents from a dollar on, and finer below. It rounds up there, so that no paid call looks free.
pub(super) fn dollars(amount: &Usd) -> String {
    match amount.nanos() {
        0 => "$0".into(),
        nanos @ ..=999_900_000 => {
            let digits = format!("{:04}", nanos.div_ceil(100_000));
            format!("$0.{:0<2}", digits.trim_end_matches('0'))
        }
        _ => format!("${:.2}", f64::from(*amount)),
    }
}

/// A whole percentage that is 0 or 100 only if it is so exactly.
pub(super) fn share(part: u64, whole: u64) -> String {
    match (part as f64 * 100.0 / whole.max(1) as f64).round() {
        0.0 if part > 0 => "<1%".into(),
        100.0 if part < whole => ">99%".into(),
        percent => format!("{percent}%"),
    }
}

pub(super) fn duration(milliseconds: &u64) -> String {
    match milliseconds {
        ..1000 => format!("{milliseconds} ms"),
        _ => format!("{:.1} s", *milliseconds as f64 / 1000.0),
    }
}

/// The name that a plain variant has in the JSON report, as words.
pub(super) fn name(variant: &impl Serialize) -> String {
    let name = serde_json::to_value(variant).unwrap_or_default();
    name.as_str().unwrap_or_default().replace('_', " ")
}

pub(super) fn stage(stage: &Stage) -> &'static str {
    match stage {
        Stage::Unreviewed => "Waits for its review",
        Stage::AwaitsAuthor => "Waits for its author",
        Stage::AwaitsApproval => "Needs an approval",
        Stage::AwaitsMaintainer => "Needs a maintainer",
        Stage::AwaitsMachine => "Waits for CI or the bot",
        Stage::WouldMerge => "Would have been merged",
        Stage::MergedAlone => "Merged without a human",
        Stage::MergedApproved => "Merged after an approval",
        Stage::MergedByHand => "Merged by hand",
        Stage::Closed => "Closed",
    }
}

/// Where a pull request stands, with what only the dashboard knows yet.
pub(super) fn standing(tracked: &Tracked, is_stopped: bool) -> &'static str {
    let is_approval =
        |it: &Decision| matches!(it.what, Decided::Approved | Decided::ApprovedOnDashboard);
    let is_approved = tracked.summary.decisions.iter().any(is_approval);
    match tracked.summary.stage {
        _ if tracked.has_new_approval => "Approved, waiting to merge",
        Stage::AwaitsMachine if is_stopped => "Held while merging is stopped",
        Stage::AwaitsMachine if is_approved => "Approved, waiting to merge",
        other => stage(&other),
    }
}

/// What a human decided, and the reason that was given.
pub(super) fn decided(decision: &Decision) -> (String, &str) {
    match &decision.what {
        Decided::Approved => ("approved on the forge".into(), ""),
        Decided::ApprovedOnDashboard => ("approved on the dashboard".into(), ""),
        Decided::Lifted { reason } => ("lifted the RED reasons".into(), reason),
        Decided::Dismissed { finding, reason } => {
            (format!("dismissed the finding {finding}"), reason)
        }
    }
}

/// The parts of `text`, each with whether backticks make it code.
pub(super) fn with_code(text: &str) -> Vec<(&str, bool)> {
    let parts = Vec::from_iter(text.split('`').zip([false, true].into_iter().cycle()));
    let is_paired =
        parts.len() % 2 == 1 && parts.iter().all(|(part, is_code)| !(*is_code && part.is_empty()));
    if is_paired { parts } else { vec![(text, false)] }
}

/// What the model got of a file.
pub(super) fn seen(seen: &Option<Seen>) -> &'static str {
    match seen {
        Some(Seen::Full) => "the whole file",
        Some(Seen::Excerpt) => "an excerpt",
        Some(Seen::Diff) => "the diff",
        Some(Seen::Exempt) => "nothing: exempt",
        Some(_) => "not all of the diff",
        None => "nothing",
    }
}

/// What a review is called. A delivered one has no title.
pub(super) fn title(title: Option<&str>, pull_request: Option<u64>) -> String {
    match (title.filter(|title| !title.trim().is_empty()), pull_request) {
        (Some(title), _) => shorten(title, MAX_TITLE_CHARS).into_owned(),
        (None, Some(number)) => format!("Pull request #{number}"),
        (None, None) => "Review without a pull request".into(),
    }
}

/// `text` as one part of a path or a query.
pub(super) fn encoded(text: &str) -> String {
    percent_encoded(text)
}

pub(super) fn review_path(id: &str) -> String {
    format!("/reviews/{}", encoded(id))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn no_paid_call_looks_free() {
        let shown = [0.0, 1e-9, 0.0042, 0.00995, 0.014, 0.3, 12.3]
            .map(|it| dollars(&it.try_into().unwrap()));
        assert_eq!(shown, ["$0", "$0.0001", "$0.0042", "$0.01", "$0.014", "$0.30", "$12.30"]);
    }

    #[test]
    fn rounding_hides_no_exception() {
        let shown = [(0, 0), (1, 1000), (1, 3), (999, 1000), (5, 5)].map(|(a, b)| share(a, b));
        assert_eq!(shown, ["0%", "<1%", "33%", ">99%", "100%"]);
    }
}
