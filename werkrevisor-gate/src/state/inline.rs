//! A finding as a comment on lines of the diff.

use serde::{Deserialize, Serialize};
use werkrevisor_core::internal::render;
use werkrevisor_core::{Change, Finding, LineKind, Side};

use crate::forge::{InlineDraft, Suggestions};

/// A finding's comment on a line of the diff.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct InlineFinding {
    pub(crate) id: String,
    pub(crate) place: String,
    pub(crate) draft: InlineDraft,
}

/// The comment for `finding`, if our own diff has one of its lines. A changed line goes first.
pub(super) fn inline_finding(
    finding: &Finding,
    place: String,
    change: &Change,
    suggestions: Suggestions,
) -> Option<InlineFinding> {
    if finding.unplaced {
        return None;
    }
    let file = change.file_named(finding.path.as_ref()?)?;
    let (first, last) = (finding.start_line?, finding.end_line?);
    let lines = file.lines().filter(|line| {
        line.number(finding.side).is_some_and(|number| (first..=last).contains(&number))
    });
    let lines = Vec::from_iter(lines);
    let mut line = lines.iter().min_by_key(|line| line.kind == LineKind::Context)?;

    // A forge may guard a line that looks like a command, and would commit the guard.
    let is_command = |line: &str| {
        line.trim_start().strip_prefix('/').is_some_and(|it| !it.starts_with(['/', '*']))
    };
    let is_applicable =
        finding.applicable_suggestion().is_some_and(|text| !text.lines().any(is_command));
    let is_in_one_hunk = file
        .hunks()
        .iter()
        .map(|hunk| hunk.range(Side::New))
        .any(|it| it.contains(&first) && it.contains(&last));
    let (mut block, mut first_line) = (String::new(), None);
    match (suggestions, line.new) {
        (Suggestions::OnRange, _) if is_applicable && is_in_one_hunk => {
            (block, first_line, line) =
                ("suggestion".into(), (first < last).then_some(first), lines.last()?);
        }
        (Suggestions::WithOffsets, Some(at)) if is_applicable => {
            block = format!("suggestion:-{}+{}", at - first, last - at)
        }
        _ => {}
    }
    let draft = InlineDraft {
        path: file.path.clone(),
        old_path: file.old_path.clone().unwrap_or_else(|| file.path.clone()),
        old_line: line.old,
        new_line: line.new,
        first_line,
        body: render::markdown_finding(finding, &block, render::NO_LINKS),
    };
    Some(InlineFinding { id: finding.id.clone(), place, draft })
}
