//! Putting findings and PR documents before the judge.

use std::fmt::Write;

use futures_util::future::join_all;

use super::assess;
use super::place::Placer;
use crate::text::shorten;
use crate::{
    CallFailure, DocumentCase, File, Finding, FindingCase, Judge, LineKind, Reason, Redacted,
    ReviewRequest, Severity, Side, Verdict, codes,
};

/// The lines above and below a finding, and what is left of them if the judge finds that too long.
const MARGINS: [u32; 2] = [25, 5];
const MAX_FINDING_LINES: u32 = 150;
const MAX_LINE_CHARS: usize = 1000;
/// Both together stay well below the 32,000 tokens that Jev takes.
const MAX_DOCUMENT_CHARS: usize = 40_000;
const MAX_CHANGE_CHARS: usize = 30_000;
const MAX_DOCUMENTS: usize = 10;

/// Has each medium or high finding judged, all at once, and colours all findings.
pub(crate) async fn findings(
    judge: &dyn Judge,
    request: &ReviewRequest<'_>,
    placer: &mut Placer<'_>,
    findings: &mut [Finding],
) -> Vec<Reason> {
    let judged = findings.iter_mut().filter(|finding| finding.severity > Severity::Low);
    let cases: Vec<_> = judged
        .map(|it| {
            (
                MARGINS.map(|margin| finding_case(request, placer, it, margin)),
                shows_all(placer, it),
                it,
            )
        })
        .collect();
    let policy = &request.subject.config().review;
    let calls = cases.into_iter().map(|([case, smaller], shows_all, finding)| async move {
        let rated = match judge.rate_finding_in(&case, request).await {
            Err(CallFailure::TooLong(_)) => judge.rate_finding_in(&smaller, request).await,
            rated => rated,
        };
        // Without the code at fault, the judge may confirm a finding but not wave it through.
        let rated = rated.and_then(|judgment| {
            match judgment.colour(policy.finding_real_min, policy.finding_severity_min) {
                Verdict::Green if !shows_all => {
                    Err(CallFailure::Failed("the judge could not be shown its code".into()))
                }
                _ => Ok(judgment),
            }
        });
        finding.judgment = rated.as_ref().ok().copied();
        rated.err().map_or_else(Vec::new, |failure| assess::not_judged_reasons(finding, &failure))
    });
    let reasons = join_all(calls).await.concat();
    assess::colour_by_judgment(findings, policy);
    reasons
}

/// Whether the finding names lines that exist, and its case holds them uncut.
fn shows_all(placer: &mut Placer<'_>, finding: &Finding) -> bool {
    let (Some(path), Some(start), Some(end)) =
        (&finding.path, finding.start_line, finding.end_line)
    else {
        return false;
    };
    let mut lines = placer.code(path, finding.side).around(&(start..=end), 0).peekable();
    end.saturating_sub(start) <= MAX_FINDING_LINES
        && lines.peek().is_some()
        && lines.all(|(_, line)| line.chars().count() <= MAX_LINE_CHARS)
}

fn finding_case(
    request: &ReviewRequest<'_>,
    placer: &mut Placer<'_>,
    finding: &Finding,
    margin: u32,
) -> FindingCase {
    let start = finding.start_line.unwrap_or(1);
    let end =
        finding.end_line.unwrap_or(start).clamp(start, start.saturating_add(MAX_FINDING_LINES));
    let mut text = format!("{}\n{}\n", finding.title, finding.detail);
    let mut code = String::new();
    if let Some(path) = &finding.path {
        let numbered =
            |(number, line): (u32, &str)| format!("{number} {}\n", shorten(line, MAX_LINE_CHARS));
        let mut at_head = start..=end;
        if finding.side == Side::Old {
            let _ = writeln!(text, "It is about these lines of {path} before the change:");
            text.extend(placer.code(path, Side::Old).around(&at_head, 0).map(numbered));
            let file = request.subject.change().file_named(path);
            let [start, end] = [start, end]
                .map(|line| file.and_then(|file| file.line_at_head(line)).unwrap_or(line));
            at_head = start..=end;
        } else {
            let _ = writeln!(text, "It is about {path}, lines {start} to {end}.");
        }
        code = placer.code(path, Side::New).around(&at_head, margin).map(numbered).collect();
    }
    if code.is_empty() {
        code.push_str("(There is no such code after the change.)");
    }
    FindingCase {
        finding: Redacted::new(text, request.redactor),
        code: Redacted::new(code, request.redactor),
    }
}

/// Has each changed PR document rated. Whatever comes of it is a hint.
pub(crate) async fn documents(judge: &dyn Judge, request: &ReviewRequest<'_>) -> Vec<Reason> {
    let documents =
        request.subject.files().filter(|file| file.is_pr_document() && !file.hunks().is_empty());
    let calls = documents.take(MAX_DOCUMENTS).map(|file| async move {
        let Some(case) = document_case(request, file) else { return Vec::new() };
        let messages = match judge.rate_document(&case, request.meter).await {
            Ok(rating) => assess::document_flaws(rating, &request.subject.config().classifier),
            Err(failure) => vec![format!("the judge could not rate this document: {failure}")],
        };
        messages
            .into_iter()
            .map(|message| codes::PR_DOC_QUALITY.reason(message).at(&file.path))
            .collect()
    });
    join_all(calls.collect::<Vec<_>>()).await.concat()
}

fn document_case(request: &ReviewRequest<'_>, document: File<'_>) -> Option<DocumentCase> {
    let whole = request.files.in_diff(&document, Side::New).map(|it| request.files.redacted(&it));
    let text = whole.or_else(|| request.redacted_head(&document.path).ok())?;
    let others = || request.subject.files().filter(|file| file.path != document.path);
    let share = MAX_CHANGE_CHARS / others().count().max(1);
    // Redacted before it is cut, or the start of a secret could slip through.
    let cut =
        |text: &str, max_chars| shorten(&request.redactor.redact(text), max_chars).into_owned();
    let change = others().map(|file| {
        let lines = request
            .redacted(file.change())
            .lines()
            .filter(|line| line.kind != LineKind::Context && file.needs_model());
        let lines: String =
            lines.map(|line| format!("{}{}\n", line.kind.marker(), line.text)).collect();
        format!("{} ({})\n{}\n", file.path, file.status.as_str(), cut(&lines, share))
    });
    Some(DocumentCase {
        document: Redacted::new(shorten(&text, MAX_DOCUMENT_CHARS).into(), request.redactor),
        change: Redacted::new(cut(&change.collect::<String>(), MAX_CHANGE_CHARS), request.redactor),
    })
}
