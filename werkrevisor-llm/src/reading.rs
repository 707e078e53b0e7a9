//! The model reads the reports of the checks, and may add to what the rules found in them.

mod transcript;

use serde::Deserialize;
use serde_json::Value;
use werkrevisor_core::checks::{CheckKind, CheckReport, Remark, Weight};
use werkrevisor_core::internal::text::{shorten, squeeze};
use werkrevisor_core::{CallFailure, Finding, Purpose, Reduction, ReviewRequest, Side};

use crate::chat::{ChatModel, Question};
use crate::context::Context;
use crate::json_answer::{self, list_of, nullable, object_schema, one_of, prose, text};
use crate::prompt::{Frame, Task, fenced};
use crate::split::split;

const MAX_FINDINGS: usize = 8;
const MAX_TITLE_CHARS: usize = 200;

pub(crate) async fn read_reports(
    model: &ChatModel,
    request: &ReviewRequest<'_>,
    reports: &[CheckReport],
    found: &[Finding],
) -> Result<Vec<Remark>, CallFailure> {
    let task = Task {
        instructions: include_str!("prompts/reading.md").to_owned(),
        closing: "Read the reports above, and answer with the JSON object.",
        notes: &[],
    };
    let frame = Frame::new(request, task);
    let transcript = transcript::of(reports, found, frame.room() * 2 / 3);
    let frame = frame.with_appendix(fenced("REPORTS", transcript.clone(), request.redactor));
    let diff = Context::of_diff(request).listings(Some(Reduction::DiffOnly));
    let listings = split(diff, frame.room()).batches.into_iter().next().unwrap_or_default();
    let prompt = frame.prompt(&listings);
    let question = Question { purpose: Purpose::Checks, prompt: &prompt, schema: schema() };
    model.ask(question, request.meter, |answer| read(answer, &transcript)).await
}

/// The evidence comes first and the severity after the reasoning, since a model writes in this order.
fn schema() -> Value {
    let finding = object_schema([
        ("check", one_of(&["tests", "probes", "smoke", "detonation"])),
        ("evidence", text()),
        ("title", text()),
        ("detail", text()),
        ("severity", one_of(&["critical", "warn", "info"])),
        ("next", nullable("string")),
        ("path", nullable("string")),
        ("side", one_of(&["new", "old"])),
        ("line", nullable("integer")),
    ]);
    object_schema([("findings", list_of(finding, MAX_FINDINGS))])
}

pub(crate) fn read(answer: &str, transcript: &str) -> Result<Vec<Remark>, String> {
    #[derive(Deserialize)]
    struct Answer {
        findings: Vec<Stated>,
    }
    let Answer { findings } = json_answer::parse(answer)?;
    let transcript = squeeze(transcript);
    Ok(findings.into_iter().map(|stated| stated.into_remark(&transcript)).collect())
}

#[derive(Deserialize)]
struct Stated {
    check: CheckKind,
    evidence: Option<String>,
    title: String,
    detail: Option<String>,
    severity: String,
    next: Option<String>,
    path: Option<String>,
    side: Option<String>,
    #[serde(default)]
    line: Value,
}

impl Stated {
    /// A finding keeps its severity whatever it lacks, but its advice only if the reports bear it out.
    fn into_remark(self, transcript: &str) -> Remark {
        let quote = prose(self.evidence).filter(|quote| transcript.contains(&squeeze(quote)));
        let next = if quote.is_some() { prose(self.next) } else { None };
        let title = shorten(self.title.trim(), MAX_TITLE_CHARS).into_owned();
        let detail = prose(self.detail);
        let weight = match &*self.severity.trim().to_lowercase() {
            "info" => Weight::Info,
            "critical" => Weight::Critical {
                detail: detail.unwrap_or_else(|| title.clone()),
                next: next.unwrap_or_else(|| {
                    format!("Compare this with what the {} check measured", self.check)
                }),
            },
            _ => Weight::Warn { detail, next },
        };
        let evidence = quote.unwrap_or_else(|| "The model quoted nothing from the reports.".into());
        let mut remark = Remark::new(self.check, title, evidence, weight);
        remark.side = if self.side.as_deref() == Some("old") { Side::Old } else { Side::New };
        (remark.path, remark.line) = (json_answer::path(self.path), json_answer::line(&self.line));
        remark
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn weight(severity: &str, evidence: &str) -> Weight {
        let finding = json!({"check": "smoke", "evidence": evidence, "title": "The total changed",
                             "detail": "It was 90.", "severity": severity, "next": "Fix it"});
        let answer = json!({"findings": [finding]}).to_string();
        read(&answer, "GET /total\n  head: 200 total:  0\n").unwrap().remove(0).weight
    }

    #[test]
    fn advice_needs_an_observation_from_the_reports() {
        let warn = |next: Option<&str>| Weight::Warn {
            detail: Some("It was 90.".into()),
            next: next.map(Into::into),
        };
        assert_eq!(weight("warn", "200 total: 0"), warn(Some("Fix it")));
        assert_eq!(weight("warn", "the function is too long"), warn(None));
        assert_eq!(weight("severe", ""), warn(None));
        assert_eq!(weight("info", "200 total: 0"), Weight::Info);
        assert!(matches!(
            weight("critical", "made up"),
            Weight::Critical { next, .. } if next.contains("smoke check")
        ));
    }
}
