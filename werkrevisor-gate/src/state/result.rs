//! A review as the gate remembers it.

use std::collections::{BTreeMap, BTreeSet};
use werkrevisor_core::internal::render::Linker;

use jiff::{SignedDuration, Timestamp};
use serde::{Deserialize, Serialize};
use werkrevisor_core::checks::CheckReport;
use werkrevisor_core::internal::config::{Config, GatePolicy, Login};
use werkrevisor_core::internal::{codes, render, text};
use werkrevisor_core::{
    Call, Change, Execution, Finding, FindingSource, Reason, Recommendation, Review, Severity,
    Verdict,
};

use super::fix::Fix;
use super::hold::Hold;
use super::inline::{InlineFinding, inline_finding};
use super::later;
use super::revision::Revision;
use crate::forge::{Suggestions, VoteId};

/// The state may have to fit into a comment, so it keeps only this many entries of each list.
const MAX_LISTED: usize = 200;
const MAX_INLINE: usize = 20;
const MAX_DETAILS_CHARS: usize = 24_000;
const FIRST_PAUSE: SignedDuration = SignedDuration::from_secs(10);
const LONGEST_PAUSE: SignedDuration = SignedDuration::from_mins(30);
const DAY: SignedDuration = SignedDuration::from_hours(24);
const MAX_PAID_RETRIES: u32 = 2;
/// Begins the place of an inline comment whose finding holds nothing, and so has no lines to go by.
const UNHELD: &str = "check-";

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct ReviewResult {
    /// Tells it from every other result on this pull request.
    #[serde(default)]
    pub(crate) serial: String,
    /// The serial that it began with, which a retarget does not change.
    #[serde(default)]
    pub(crate) first_serial: String,
    pub(crate) revision: Revision,
    /// The digest of the config that it was made under.
    #[serde(rename = "policy")]
    pub(crate) config: String,
    pub(crate) review: Review,
    /// Whether none of the review's reasons and findings was cut, so that a later one can build on it.
    #[serde(default)]
    pub(crate) is_whole: bool,
    /// Whether it was excused as the revert that fixes a red base.
    #[serde(default)]
    pub(crate) is_rescue: bool,
    /// When it was made, and how many reviews of this head have failed right before it.
    #[serde(default)]
    at: Timestamp,
    #[serde(default)]
    failures: u32,
    /// When its look-ups were last made again, to the same end.
    #[serde(default)]
    pub(crate) looked_up_at: Option<Timestamp>,
    /// The findings, reasons and footer as Markdown, from before the review's lists were cut.
    pub(crate) details: String,
    /// The keys of all that a human who approves accepts.
    pub(crate) concerns: BTreeSet<String>,
    /// The keys of the RED reasons.
    pub(crate) blocking: BTreeSet<String>,
    /// Whether only the rules ran, because the author is none of the `authors`.
    pub(crate) restricted: bool,
    pub(crate) inline: Vec<InlineFinding>,
    /// The ids of the warnings and critical findings from the checks that are on lines.
    #[serde(default)]
    checked: BTreeSet<String>,
    /// Whether the host kept a check from starting.
    #[serde(default)]
    host_failed: bool,
    pub(crate) reviewers: Vec<Reviewers>,
    /// The votes that were there when the comment first showed this result. None until then.
    pub(crate) earlier_votes: Option<BTreeSet<VoteId>>,
}

/// An entry of `[gate] reviewers` whose paths the change touches.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Reviewers {
    pub(crate) users: Vec<Login>,
    pub(crate) required: bool,
}

/// A review that has just been made.
pub(crate) struct Reviewed<'a> {
    pub(crate) revision: Revision,
    pub(crate) config: String,
    pub(crate) review: Review,
    pub(crate) restricted: bool,
    pub(crate) is_rescue: bool,
    /// Whether it has the answers of the result before it.
    pub(crate) is_kept: bool,
    /// The holds that the model calls fixed, each with the place that it names if that has changed.
    pub(crate) fixed: BTreeMap<String, Option<Fix>>,
    pub(crate) change: &'a Change,
    pub(crate) at: Timestamp,
}

impl ReviewResult {
    /// `holds` has one entry for each finding that [holds](holding_findings).
    pub(crate) fn new(
        reviewed: Reviewed<'_>,
        earlier: Option<&Self>,
        holds: &[Hold],
        gate: &GatePolicy,
        suggestions: Suggestions,
        link: Linker<'_>,
    ) -> Self {
        let Reviewed { revision, config, mut review, restricted, is_rescue, change, at, .. } =
            reviewed;
        let failed =
            earlier.filter(|it| it.revision.head == revision.head && it.is_worth_a_retry());
        let failures = failed.map_or(0, |it| it.failures.saturating_add(1));
        // The time keeps it new even after a state was lost.
        let earlier = earlier.map_or("", |result| &result.serial);
        let serial = format!("{:.16}", text::digest(&[earlier, &at.to_string()]));
        let reasons = review
            .reasons
            .iter()
            .filter(|reason| !reason.is_hint() && !reason.is(&codes::MODEL_FINDING));
        let findings =
            holding_findings(&review).map(|finding| format!("{} {}", finding.verdict, finding.id));
        let advice = (review.recommendation == Some(Recommendation::ChangesRequired))
            .then(|| "changes".to_owned());
        let mut concerns: BTreeSet<_> =
            reasons.map(Reason::key).chain(findings).chain(advice).collect();
        if concerns.len() > MAX_LISTED {
            concerns = [text::digest(&Vec::from_iter(concerns.iter().map(String::as_str)))].into();
        }
        let red = review.reasons.iter().filter(|reason| reason.verdict == Verdict::Red);
        let blocking = red.map(Reason::key).take(MAX_LISTED * 5).collect();
        let commented = review.findings.iter().filter(|finding| finding.severity > Severity::Low);
        let inline = commented.clone().filter_map(|finding| {
            let hold = holds.iter().find(|hold| hold.id == finding.id);
            inline_finding(
                finding,
                hold.map_or_else(|| [UNHELD, &finding.id].concat(), Hold::place),
                change,
                suggestions,
            )
        });
        let inline = inline.take(MAX_INLINE).collect();
        let checked = commented.filter(|it| it.source == FindingSource::Check && it.is_on_lines());
        let checked = checked.map(|finding| finding.id.clone()).take(MAX_LISTED).collect();
        let host_failed = std::mem::take(&mut review.checks).iter().any(CheckReport::is_unstarted);
        let touched = gate.reviewers.iter().filter(|entry| {
            change.exceeded.is_some()
                || change
                    .files
                    .iter()
                    .flat_map(|file| file.names())
                    .any(|name| entry.paths.contains(name))
        });
        let reviewers = touched
            .map(|entry| Reviewers { users: entry.users.clone(), required: entry.required })
            .collect();
        let details = render::markdown_details(&review, MAX_DETAILS_CHARS, link);
        let is_whole = review.reasons.len().max(review.findings.len()) <= MAX_LISTED;
        review.files.truncate(MAX_LISTED);
        review.reasons.truncate(MAX_LISTED);
        review.findings.truncate(MAX_LISTED);
        Self {
            first_serial: serial.clone(),
            serial,
            revision,
            config,
            review,
            is_whole,
            is_rescue,
            at,
            failures,
            looked_up_at: None,
            details,
            concerns,
            blocking,
            restricted,
            inline,
            checked,
            host_failed,
            reviewers,
            earlier_votes: None,
        }
    }

    /// What an approval on the dashboard calls it.
    pub(crate) fn name(&self) -> String {
        let Revision { head, base_branch, .. } = &self.revision;
        format!("{:.32}", text::digest(&[&self.serial, head.as_str(), base_branch]))
    }

    /// Drops what only serves to be shown again, for a state that is too large for its comment.
    pub(crate) fn slim(&mut self) {
        self.details =
            render::markdown_details(&self.review, MAX_DETAILS_CHARS / 6, render::NO_LINKS);
        self.is_whole = false;
        self.review.files.truncate(10);
        self.review.reasons.truncate(10);
        self.review.findings.clear();
        self.review.earlier.clear();
        self.review.dependencies.clear();
        self.review.looked_up.clear();
        self.inline.truncate(2);
    }

    /// Whether another try may complete it.
    pub(crate) fn is_worth_a_retry(&self) -> bool {
        self.host_failed
            || self.lacks_budget()
            || self
                .review
                .reasons
                .iter()
                .any(|it| it.is(&codes::MODEL_FAILED) || it.is(&codes::SECOND_LOOK_FAILED))
    }

    /// When to try again unasked. A failure that uses tokens is hardly an outage.
    pub(crate) fn retry_at(&self) -> Option<Timestamp> {
        let is_paid = |call: &Call| !call.cached && call.input_tokens.max(call.output_tokens) > 0;
        let is_costly =
            self.review.usage.calls.iter().any(is_paid) && self.failures >= MAX_PAID_RETRIES;
        let pause = (FIRST_PAUSE * 3_i32.pow(self.failures.min(8))).min(LONGEST_PAUSE);
        (self.is_worth_a_retry() && !self.lacks_budget() && !is_costly)
            .then(|| later(self.at, pause))
    }

    /// When its look-ups may come out otherwise. A failed one waits as long as it has been failing.
    pub(crate) fn next_lookup(&self) -> Option<Timestamp> {
        let lookups = self.review.lookups.as_ref()?;
        let last = self.looked_up_at.unwrap_or(self.at);
        let pause = last.duration_since(self.at).clamp(SignedDuration::from_mins(1), DAY);
        lookups
            .has_failed
            .then(|| later(last, pause))
            .into_iter()
            .chain(lookups.too_young_until)
            .min()
    }

    /// When a new day's budget begins, if it was stopped by a budget.
    pub(crate) fn next_budget(&self) -> Option<Timestamp> {
        let midnight = self.at.as_second() - self.at.as_second().rem_euclid(DAY.as_secs());
        let tomorrow = later(Timestamp::from_second(midnight).ok()?, DAY);
        self.lacks_budget().then_some(tomorrow)
    }

    pub(crate) fn lacks_budget(&self) -> bool {
        self.review.reasons.iter().any(|it| it.is(&codes::BUDGET_EXHAUSTED))
    }

    /// Whether the finding of an inline comment may still be there, although it holds nothing.
    pub(crate) fn may_have(&self, id: &str, place: &str) -> bool {
        self.checked.contains(id) || (is_unheld(place) && self.review.execution != Execution::Ran)
    }
}

/// Whether the inline comment with `place` is about a finding that holds nothing.
pub(crate) fn is_unheld(place: &str) -> bool {
    place.starts_with(UNHELD)
}

/// The findings that hold a pull request: those that the next review may miss.
pub(crate) fn holding_findings(review: &Review) -> impl Iterator<Item = &Finding> {
    review.findings.iter().filter(|finding| match finding.severity {
        Severity::Critical => finding.by_model && finding.is_on_lines(),
        Severity::Info | Severity::Low | Severity::Warn => false,
        _ => true,
    })
}

/// The digest of all in `config` that bears on a result, and of this version of the rules.
pub(crate) fn config_digest(config: &Config) -> String {
    let mut config = config.clone();
    (config.budget, config.cache, config.usage, config.server) = Default::default();
    let gate = std::mem::take(&mut config.gate);
    (config.gate.reviewers, config.gate.authors) = (gate.reviewers, gate.authors);
    let config = serde_json::to_string(&config).unwrap_or_default();
    format!("{:.16}", text::digest(&[env!("CARGO_PKG_VERSION"), &config]))
}
