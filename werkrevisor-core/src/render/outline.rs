//! What the reports for humans say, whatever their format.

use std::cmp::Reverse;
use std::collections::{BTreeMap, HashSet};

use crate::text::{count, shorten};
use crate::{
    Call, Execution, Finding, ModelReview, Reason, Review, Seen, Severity, Side, Usd, Verdict,
};

/// Further reasons with the same code are only counted.
const MAX_REASONS_PER_CODE: usize = 8;
const MAX_PACKAGES: usize = 15;
const MAX_TOOL_USES: usize = 30;
const MAX_INFO_CHARS: usize = 400;

/// What the colour means here.
pub fn meaning(review: &Review) -> &'static str {
    match review.verdict {
        Verdict::Green if review.is_empty() => "nothing to review",
        Verdict::Green if review.model_review == ModelReview::Complete => {
            "no finding that needs a human"
        }
        Verdict::Green => "the rules found nothing, and no model reviewed",
        Verdict::Yellow => "dangerous or unsure, but no probable defect",
        Verdict::Orange => "probably a real defect",
        Verdict::Error => "the review did not complete",
        Verdict::Red => "a rule is violated",
    }
}

/// What to do next.
pub fn advice(review: &Review) -> &'static str {
    match review.verdict {
        Verdict::Green if review.is_empty() => {
            "The change is empty. Name a base with --base, for example --base HEAD~1, or check what made the diff."
        }
        Verdict::Green if review.model_review == ModelReview::Complete => "Nothing to do.",
        Verdict::Green if review.execution == Execution::Ran => {
            "The rules and the checks found nothing to fix. No model looked for bugs."
        }
        Verdict::Green => {
            "There is nothing to fix. The rules look for risky changes, not for bugs."
        }
        Verdict::Yellow => "A human should look at the points below before this merges.",
        Verdict::Orange => {
            "Check the findings below. Fix them, or approve if they are wrong or acceptable."
        }
        Verdict::Error => "Fix the cause below and review again. This is not a pass.",
        Verdict::Red if review.uncommitted && review.base == review.head => {
            "Fix what is marked RED below before you commit."
        }
        // It may lie in a commit or in the work on top.
        Verdict::Red if review.uncommitted => "Fix what is marked RED below.",
        Verdict::Red => "Fix what is marked RED below in a new commit.",
    }
}

/// What the colour of a reason is called.
pub fn reason_colour(verdict: Verdict) -> &'static str {
    if verdict == Verdict::Green { "hint" } else { verdict.as_str() }
}

/// Reasons with the same code and colour.
#[non_exhaustive]
pub struct Group<'a> {
    /// Their colour.
    pub verdict: Verdict,
    /// Their code.
    pub code: &'a str,
    /// The first few.
    pub shown: Vec<&'a Reason>,
    /// How many others there are.
    pub more: usize,
}

/// The reasons, or the hints, worst first. Findings have a list of their own.
pub fn groups(review: &Review, hints: bool) -> Vec<Group<'_>> {
    let mut groups: Vec<Group<'_>> = Vec::new();
    let listed = |reason: &&Reason| reason.is_hint() == hints && !reason.repeats_a_finding();
    for reason in review.reasons.iter().filter(listed) {
        let (verdict, code) = (reason.verdict, reason.code.as_str());
        match groups.iter_mut().find(|group| (group.verdict, group.code) == (verdict, code)) {
            Some(group) if group.shown.len() < MAX_REASONS_PER_CODE => group.shown.push(reason),
            Some(group) => group.more += 1,
            None => groups.push(Group { verdict, code, shown: vec![reason], more: 0 }),
        }
    }
    groups
}

/// The findings to list, from high to low, and a note on the others. Infos are [`what_ran`].
///
/// The colour decides which are cut, so that those behind the verdict are the last to go.
/// A critical one never is. The advice of a check stands only at the first finding that has it.
pub(super) fn listed_findings(review: &Review) -> (Vec<Finding>, Option<String>) {
    let all = review.findings.iter().filter(|finding| finding.severity != Severity::Info);
    let (mut listed, mut others): (Vec<_>, Vec<_>) =
        all.enumerate().partition(|(_, finding)| finding.severity == Severity::Critical);
    others.sort_by_key(|(_, finding)| Reverse(finding.verdict));
    let more = others.len().saturating_sub(review.max_findings as usize);
    listed.extend(others.into_iter().take(review.max_findings as usize));
    listed.sort_by_key(|(index, _)| *index);
    let note = format!("{} not listed; the JSON report has all.", count(more, "more finding"));
    let mut advised = HashSet::new();
    let listed = listed.into_iter().map(|(_, finding)| match &finding.next {
        Some(next) if finding.check.is_some() && !advised.insert((&finding.detail, next)) => {
            Finding { detail: String::new(), next: None, ..finding.clone() }
        }
        _ => finding.clone(),
    });
    (listed.collect(), (more > 0).then_some(note))
}

/// One line of untrusted text for each info. The model's cannot pass for a measurement.
pub fn what_ran(review: &Review) -> Vec<String> {
    let infos =
        review.findings.iter().filter(|it| it.severity == Severity::Info && it.code.is_none());
    let lines = infos.map(|info| {
        let who = if info.by_model { "the model notes: " } else { "" };
        let evidence = info.evidence.iter().flat_map(|evidence| evidence.lines());
        let evidence = evidence.collect::<Vec<_>>().join("; ");
        let colon = if evidence.is_empty() { "" } else { ": " };
        shorten(&format!("{who}{}{colon}{evidence}", info.title), MAX_INFO_CHARS).into_owned()
    });
    let spared = (review.execution == Execution::Spared)
        .then(|| "no check, since the change has only files of [checks] skip_kinds".to_owned());
    lines.chain(spared).collect()
}

/// The headings of [`packages`].
pub const PACKAGE_COLUMNS: [&str; 5] = ["Package", "From", "To", "Age", "In the way"];

/// The cells of untrusted text for the first changed packages.
pub fn packages(review: &Review) -> Vec<[String; 5]> {
    let rows = review.dependencies.iter().take(MAX_PACKAGES).map(|it| {
        let age = it.age_days.map(|days| count(days as usize, "day"));
        [Some(it.package.clone()), it.from.clone(), it.to.clone(), age, it.obstacle.clone()]
            .map(Option::unwrap_or_default)
    });
    let more = (review.dependencies.len() > MAX_PACKAGES)
        .then(|| ["and more", "", "", "", ""].map(String::from));
    rows.chain(more).collect()
}

/// One line of untrusted text for each of the first things that a model looked up.
pub fn looked_up(review: &Review) -> Vec<String> {
    let more = review.looked_up.len().saturating_sub(MAX_TOOL_USES);
    let listed = review.looked_up.iter().take(MAX_TOOL_USES).map(ToString::to_string);
    listed.chain((more > 0).then(|| format!("and {more} more"))).collect()
}

/// `path:line`, as editors and terminals open it.
pub fn reason_place(reason: &Reason) -> Option<String> {
    let path = reason.path.as_ref()?;
    Some(reason.line.map_or_else(|| path.to_string(), |line| format!("{path}:{line}")))
}

/// `path:first-last`, or as much of it as is known.
pub fn finding_place(finding: &Finding) -> Option<String> {
    let path = finding.path.as_ref()?;
    Some(match (finding.start_line, finding.end_line) {
        (Some(start), Some(end)) if start != end => format!("{path}:{start}-{end}"),
        (Some(start), _) => format!("{path}:{start}"),
        (None, _) => path.to_string(),
    })
}

/// The word before what a finding says to do: a model only suggests.
pub fn next_lead(finding: &Finding) -> &'static str {
    if finding.check.is_some() { "Next" } else { "Suggestion" }
}

/// What else a reader should know about a finding. All of it is our own text.
pub fn finding_remarks(finding: &Finding) -> Vec<String> {
    let origin = [
        finding.check.map(|check| format!("{check} check")),
        finding.code.clone(),
        finding.claim.map(|claim| format!("hard rule, claim: {claim}")),
    ];
    let flags = [
        (finding.claim.is_some() && finding.verdict != Verdict::Red, "lifted"),
        (finding.by_model, "brought about by the model"),
        (finding.side == Side::Old, "line numbers of the old file"),
        (finding.severity_unknown, "severity unknown, counted as medium"),
        (finding.unplaced, "unplaced: its path, lines or quote do not fit the code"),
    ];
    let judged = finding.judgment.map(|judgment| {
        format!("judge: real {:.2}, severity {:.1} of 3", judgment.real, judgment.severity)
    });
    let flagged = flags.into_iter().filter(|(is_set, _)| *is_set).map(|(_, text)| text.to_owned());
    origin
        .into_iter()
        .flatten()
        .chain(judged)
        .chain(flagged)
        .chain([format!("id {}", finding.id)])
        .collect()
}

/// The size and the ends of the change.
pub fn scope(review: &Review) -> Option<String> {
    let kind = review.kind?;
    let added: u64 = review.files.iter().map(|file| u64::from(file.added)).sum();
    let removed: u64 = review.files.iter().map(|file| u64::from(file.removed)).sum();
    let ends = match (&review.base, &review.head) {
        (Some(base), Some(head)) if base != head => format!(", {}..{}", base.short(), head.short()),
        (_, Some(head)) => format!(", {}", head.short()),
        (_, None) => String::new(),
    };
    let uncommitted = if review.uncommitted { " with uncommitted work" } else { "" };
    let files = count(review.files.len(), "file");
    Some(format!("{files}, +{added} -{removed}, kind {kind}{ends}{uncommitted}."))
}

/// What the model saw, or that none reviewed, and why no check ran where one was to.
pub fn coverage(review: &Review) -> String {
    match review.model_review {
        _ if review.execution == Execution::Skipped => {
            let why = if review.is_empty() {
                "The change is empty"
            } else {
                "The rules already block this change"
            };
            return format!("{why}, so no check ran and no model reviewed it.");
        }
        ModelReview::RulesOnly if review.execution == Execution::Ran => {
            return "Rules and checks only: no model reviewed this change.".into();
        }
        ModelReview::RulesOnly => return "Rules only: no model reviewed this change.".into(),
        ModelReview::Skipped => {
            return "The rules already block this change, so no model reviewed it.".into();
        }
        ModelReview::NothingToShow => return "No file needs a model, so no model reviewed.".into(),
        ModelReview::Incomplete | ModelReview::Complete => {}
    }
    let parts = [
        (Seen::Full, "in full"),
        (Seen::Excerpt, "as excerpt"),
        (Seen::Diff, "as diff"),
        (Seen::Exempt, "exempt"),
        (Seen::Unseen, "not reviewed"),
    ];
    let parts = parts.iter().filter_map(|(seen, words)| {
        let files = review.files.iter().filter(|file| file.seen == Some(*seen)).count();
        (files > 0).then(|| format!("{} {words}", count(files, "file")))
    });
    match &*parts.collect::<Vec<_>>().join(", ") {
        "" => "Model review: no file changed.".into(),
        parts => format!("Model review: {parts}."),
    }
}

/// The calls to one model for one purpose.
pub(super) struct Spending<'a> {
    pub(super) purpose: &'static str,
    /// By the provider's word, so untrusted.
    pub(super) model: &'a str,
    pub(super) figures: String,
}

pub(super) fn spending(review: &Review) -> Vec<Spending<'_>> {
    let mut groups = BTreeMap::<_, Vec<&Call>>::new();
    for call in &review.usage.calls {
        groups.entry((call.purpose, call.model.as_str())).or_default().push(call);
    }
    let summarize = |calls: &[&Call]| {
        let tokens =
            |of: fn(&Call) -> u64| calls.iter().map(|c| of(c)).fold(0, u64::saturating_add);
        let cached = match calls.iter().filter(|call| call.cached).count() {
            0 => String::new(),
            cached => format!(" ({cached} from the cache)"),
        };
        let cost = match calls.iter().map(|call| call.cost_usd).sum() {
            Usd::ZERO => "no cost recorded".to_owned(),
            cost => cost.to_string(),
        };
        let estimated = if calls.iter().any(|call| call.estimated) { " (estimated)" } else { "" };
        format!(
            "{}{cached}, {} tokens in, {} out, {cost}{estimated}",
            count(calls.len(), "call"),
            tokens(|call| call.input_tokens),
            tokens(|call| call.output_tokens),
        )
    };
    let spending = groups.into_iter().map(|((purpose, model), calls)| Spending {
        purpose: purpose.as_str(),
        model,
        figures: summarize(&calls),
    });
    spending.collect()
}
