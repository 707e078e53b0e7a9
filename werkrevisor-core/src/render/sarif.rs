//! The report as SARIF 2.1.0, for code scanning tools.

use percent_encoding::percent_encode;
use serde_json::{Value, json};

use super::json::json_document;
use super::outline;
use crate::text::{URL_PART, printable};
use crate::{Finding, Reason, ReasonCode, RepoPath, Review, Severity, Side, Verdict, codes};

/// SARIF 2.1.0, with one result for each reason and finding.
///
/// `known` are the codes to describe where they occur: [`Reviewer::codes`](crate::Reviewer::codes).
pub fn sarif(review: &Review, known: &[ReasonCode]) -> String {
    let reasons = review.reasons.iter().filter(|reason| !reason.repeats_a_finding());
    let findings = review.findings.iter().filter(|finding| finding.severity != Severity::Info);
    let results = findings.map(|finding| finding_result(finding, review));
    let results = results.chain(reasons.map(|reason| reason_result(reason, review)));
    let used = known.iter().filter(|code| {
        review.reasons.iter().any(|reason| reason.is(code))
            || review.findings.iter().any(|finding| finding.code.as_deref() == Some(code.name))
    });
    let ran = Vec::from_iter(outline::what_ran(review).iter().map(|it| printable(it).into_owned()));
    json_document(&json!({
        "$schema": "https://json.schemastore.org/sarif-2.1.0.json",
        "version": "2.1.0",
        "runs": [{
            "tool": {"driver": {
                "name": "werkrevisor",
                "version": env!("CARGO_PKG_VERSION"),
                "rules": used.map(rule).collect::<Vec<_>>(),
            }},
            "invocations": [{"executionSuccessful": !review.has_error()}],
            "results": results.collect::<Vec<_>>(),
            "properties": {"verdict": review.verdict, "coverage": outline::coverage(review), "ran": ran},
        }],
    }))
}

fn rule(code: &ReasonCode) -> Value {
    let help = if code.explanation.is_empty() { code.summary } else { code.explanation };
    json!({
        "id": code.name,
        "shortDescription": {"text": code.summary},
        "help": {"text": help, "markdown": help},
        "defaultConfiguration": {"level": level(code.verdict)},
    })
}

/// GitHub refuses a result without a place, so one about the whole change gets its first file.
fn or_first_file<'a>(path: Option<&'a RepoPath>, review: &'a Review) -> Option<&'a RepoPath> {
    path.or(review.files.first().map(|file| &file.path))
}

fn reason_result(reason: &Reason, review: &Review) -> Value {
    let path = or_first_file(reason.path.as_ref(), review);
    result(
        &reason.code,
        reason.verdict,
        &reason.message,
        path,
        reason.line.map(|line| (line, line)),
    )
}

fn finding_result(finding: &Finding, review: &Review) -> Value {
    let next = finding.next.as_ref().map(|next| format!(" Next: {next}")).unwrap_or_default();
    let observed = finding.check.and(finding.evidence.as_ref());
    let observed = observed.map(|it| format!(" Evidence: {}.", it.replace('\n', "; ")));
    let body = [&*finding.detail, &observed.unwrap_or_default(), &next].concat();
    let text = format!("{} ({}): {}", finding.title, finding.severity, body.trim_start());
    let lines = finding.start_line.zip(finding.end_line);
    let lines = if finding.side == Side::New && !finding.unplaced { lines } else { None };
    let code = finding.code.as_deref().unwrap_or(codes::MODEL_FINDING.name);
    let path = or_first_file(finding.path.as_ref(), review);
    let mut result = result(code, finding.verdict, &text, path, lines);
    if let Some(claim) = finding.claim {
        result["properties"]["claim"] = json!(claim);
    }
    if let Some(text) = finding.applicable_suggestion() {
        // A region of whole lines ends before the last line break.
        let place = &result["locations"][0]["physicalLocation"];
        let replacement =
            json!({"deletedRegion": place["region"], "insertedContent": {"text": text}});
        let change =
            json!({"artifactLocation": place["artifactLocation"], "replacements": [replacement]});
        result["fixes"] = json!([{"artifactChanges": [change]}]);
    }
    result["partialFingerprints"] = json!({"werkrevisor/v1": finding.id});
    result
}

fn result(
    code: &str,
    verdict: Verdict,
    text: &str,
    path: Option<&RepoPath>,
    lines: Option<(u32, u32)>,
) -> Value {
    let location = path.map(|path| {
        let uri = percent_encode(path.as_bytes(), &const { URL_PART.remove(b'/') }).to_string();
        let mut place = json!({"artifactLocation": {"uri": uri, "uriBaseId": "%SRCROOT%"}});
        if let Some((start, end)) = lines {
            place["region"] = json!({"startLine": start, "endLine": end});
        }
        json!({"physicalLocation": place})
    });
    json!({
        "ruleId": code,
        "level": level(verdict),
        // In SARIF's plain text, `[text](target)` is a link.
        "message": {"text": printable(text).replace("](", "] (")},
        "locations": Vec::from_iter(location),
        "properties": {"verdict": verdict},
    })
}

fn level(verdict: Verdict) -> &'static str {
    match verdict {
        Verdict::Green => "note",
        Verdict::Yellow => "warning",
        Verdict::Orange | Verdict::Error | Verdict::Red => "error",
    }
}
