//! A review as a snapshot. Projects keep these lines in their repositories, so they never change.

use std::cmp::Reverse;

use werkrevisor_core::internal::codes;
use werkrevisor_core::internal::text::printable;
use werkrevisor_core::{
    Execution, Finding, FindingSource, Reason, RepoPath, Review, Seen, Verdict,
};

use super::answers::asked_model;

/// The verdict and one line for each reason, the worst first.
///
/// It holds no time, id or path of the machine. Nor does it hold the wording of a reason, which a
/// later version may improve; that is in the [`Review`].
///
/// ```
/// use werkrevisor_rules::testing::{Scenario, render};
///
/// let text = r#"files = [{ path = "app.py", filler_lines = 801 }]"#;
/// let review = Scenario::parse("large.toml", text)?.review()?;
/// assert_eq!(render(&review), "verdict: YELLOW\nkind: main\nran: rules\nYELLOW size_lines\n");
/// # Ok::<(), werkrevisor_rules::testing::ScenarioError>(())
/// ```
pub fn render(review: &Review) -> String {
    let checks = if review.execution == Execution::Ran { ", checks" } else { "" };
    let model = if asked_model(review) { ", model" } else { "" };
    let mut lines = vec![format!("verdict: {}", review.verdict)];
    lines.extend(review.kind.map(|kind| format!("kind: {kind}")));
    lines.push(format!("ran: rules{checks}{model}"));
    let exempt = review.files.iter().filter(|file| file.seen == Some(Seen::Exempt));
    lines.extend(exempt.map(|file| format!("exempt: {}", file.path)));

    // Sorted here, so that the order of the rules is no promise. Findings keep their order.
    let of_model = review.findings.iter().filter(|it| it.source == FindingSource::Model);
    let findings = of_model
        .map(|it| ((Reverse(it.verdict), codes::MODEL_FINDING.name, None, None), finding(it)));
    let reasons =
        review.reasons.iter().filter(|it| !it.is(&codes::MODEL_FINDING)).map(|it| {
            ((Reverse(it.verdict), it.code.as_str(), it.path.as_ref(), it.line), reason(it))
        });
    let mut rows: Vec<_> = findings.chain(reasons).collect();
    rows.sort_by_key(|(key, _)| *key);
    lines.extend(rows.into_iter().map(|(_, line)| line));
    lines.iter().map(|line| format!("{}\n", printable(line.trim_end()))).collect()
}

fn row(verdict: Verdict, code: &str, path: Option<&RepoPath>, line: Option<u32>) -> String {
    let colour = if verdict == Verdict::Green { "hint" } else { verdict.as_str() };
    match (path, line) {
        (Some(path), Some(line)) => format!("{colour} {code} {path}:{line}"),
        (Some(path), None) => format!("{colour} {code} {path}"),
        (None, _) => format!("{colour} {code}"),
    }
}

fn reason(reason: &Reason) -> String {
    row(reason.verdict, &reason.code, reason.path.as_ref(), reason.line)
}

fn finding(it: &Finding) -> String {
    let row = row(it.verdict, codes::MODEL_FINDING.name, it.path.as_ref(), it.start_line);
    let notes = [
        it.severity_unknown.then(|| "severity unknown".to_owned()),
        it.unplaced.then(|| "unplaced".to_owned()),
        it.judgment.map(|values| format!("real {}, severity {}", values.real, values.severity)),
    ];
    let notes: String = notes.iter().flatten().map(|note| format!(" ({note})")).collect();
    format!("{row} [{}] {}{notes}", it.severity, it.title)
}
