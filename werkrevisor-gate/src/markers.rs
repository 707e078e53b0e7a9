//! The hidden markers by which the gate knows its own comments again.

use werkrevisor_core::internal::text;

use crate::forge::{Comment, InlineDraft, PullRequest};
use crate::state::{Hold, InlineFinding, ReviewResult};

pub(crate) const MARKER: &str = "<!-- werkrevisor:gate -->";
const FINDING_MARKER: &str = "<!-- werkrevisor:finding ";
const RESOLVED_MARKER: &str = "<!-- werkrevisor:resolved -->";

/// The gate's comments, oldest first. There should be one.
pub(crate) fn own(pull_request: &PullRequest) -> impl Iterator<Item = &Comment> {
    pull_request
        .comments
        .iter()
        .filter(|comment| comment.by == pull_request.bot && comment.body.starts_with(MARKER))
}

pub(crate) fn gate_was_here(pull_request: &PullRequest) -> bool {
    own(pull_request).next().is_some()
        || pull_request.inline_comments.iter().any(|it| finding_of(&it.body).is_some())
}

pub(crate) fn shows(pull_request: &PullRequest, result: &ReviewResult) -> bool {
    own(pull_request).next().is_some_and(|comment| comment.body.contains(&result_marker(result)))
}

pub(crate) fn result_marker(result: &ReviewResult) -> String {
    let ReviewResult { revision, review, details, .. } = result;
    let parts = [revision.head.as_str(), &revision.base_branch, review.verdict.as_str(), details];
    format!("<!-- werkrevisor:result {:.16} -->", text::digest(&parts))
}

pub(crate) fn inline(finding: &InlineFinding) -> InlineDraft {
    let body =
        format!("{FINDING_MARKER}{} {} -->\n{}", finding.id, finding.place, finding.draft.body);
    InlineDraft { body, ..finding.draft.clone() }
}

/// The id and the place of the finding that an inline comment is about.
pub(crate) fn finding_of(body: &str) -> Option<(&str, &str)> {
    body.strip_prefix(FINDING_MARKER)?.split_once(" -->")?.0.split_once(' ')
}

pub(crate) fn is_resolved(body: &str) -> bool {
    body.contains(RESOLVED_MARKER)
}

/// Whether an open inline comment is that of `hold`.
///
/// Any writer can edit the marker, so the title that a reader sees must be the finding's too.
pub(crate) fn is_about(body: &str, hold: &Hold) -> bool {
    let letters = |text: &str| String::from_iter(text.chars().filter(|c| c.is_alphanumeric()));
    let headline = body.lines().nth(1).and_then(|line| line.strip_prefix("**[")?.split_once("] "));
    finding_of(body).is_some_and(|(id, _)| id == hold.id)
        && headline.is_some_and(|(severity, title)| {
            severity.chars().all(char::is_alphabetic)
                && !title.replace("\\<", "").split('`').step_by(2).any(|it| it.contains('<'))
                && letters(title).starts_with(&letters(&text::printable(&hold.title)))
        })
}

/// An inline comment with `note` in front, and its finding folded away.
pub(crate) fn resolved(body: &str, note: &str) -> Option<String> {
    let (marker, text) = body.split_once('\n')?;
    let text = text.replace("```suggestion", "```text");
    Some(format!(
        "{marker}\n{RESOLVED_MARKER}\n{note}\n\n<details><summary>The finding</summary>\n\n{text}\n\n</details>"
    ))
}
