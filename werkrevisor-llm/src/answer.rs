//! The review model's answer, in our names or in PR-Agent's.

use serde::Deserialize;
use serde_json::{Value, json};
use werkrevisor_core::internal::text::shorten;
use werkrevisor_core::{ModelAnswer, ModelFinding, Recommendation, Severity, Side};

use crate::earlier;
use crate::json_answer::{self, line, list_of, nullable, object_schema, one_of, prose, text};

const MAX_TITLE_CHARS: usize = 200;
const MAX_SUGGESTION_BYTES: usize = 2000;

/// The severity comes after the reasoning that it rests on, since a model writes in this order.
pub(crate) fn schema(asked: &[&str]) -> Value {
    let finding = object_schema([
        ("path", text()),
        ("side", one_of(&["new", "old"])),
        ("start_line", json!({"type": "integer"})),
        ("end_line", json!({"type": "integer"})),
        ("quote", nullable("string")),
        ("title", text()),
        ("detail", text()),
        ("severity", one_of(&["high", "medium", "low"])),
        ("next", nullable("string")),
        ("suggestion", nullable("string")),
    ]);
    let rechecks = (!asked.is_empty()).then(|| ("earlier", earlier::schema()));
    object_schema(rechecks.into_iter().chain([
        ("findings", list_of(finding, 12)),
        ("risk_level", one_of(&["low", "medium", "high"])),
        ("security_concern", nullable("string")),
        (
            "merge_recommendation",
            one_of(&["safe_to_merge", "merge_with_caution", "changes_required"]),
        ),
    ]))
}

#[derive(Deserialize)]
struct Answer {
    /// PR-Agent wraps its whole answer in this.
    review: Option<Box<Answer>>,
    #[serde(alias = "key_issues_to_review")]
    findings: Option<Vec<StatedFinding>>,
    risk_level: Option<String>,
    #[serde(alias = "security_concerns")]
    security_concern: Option<String>,
    merge_recommendation: Option<String>,
    #[serde(default)]
    earlier: Value,
}

/// A wrong severity or place must not lose the finding, so those are read loosely.
#[derive(Deserialize)]
struct StatedFinding {
    #[serde(alias = "issue_header")]
    title: String,
    #[serde(alias = "issue_content")]
    detail: Option<String>,
    next: Option<String>,
    #[serde(alias = "relevant_file")]
    path: Option<String>,
    side: Option<String>,
    quote: Option<String>,
    #[serde(default)]
    suggestion: Value,
    #[serde(default)]
    severity: Value,
    #[serde(default)]
    start_line: Value,
    #[serde(default)]
    end_line: Value,
}

/// The answer, or why it is no review. `asked` are the ids of the earlier findings in its prompt.
pub(crate) fn parse(text: &str, asked: &[&str]) -> Result<ModelAnswer, String> {
    let stated = match json_answer::parse::<Answer>(text)? {
        // PR-Agent asks for neither risk nor recommendation by default.
        Answer {
            review: Some(inner),
            findings: None,
            risk_level: None,
            security_concern: None,
            merge_recommendation: None,
            ..
        } if inner.review.is_none() => *inner,
        Answer { review: Some(_), .. } => return Err("it has fields on two levels".into()),
        Answer { findings: None, .. } => return Err("`findings` is missing".into()),
        Answer { risk_level: None, .. } => return Err("`risk_level` is missing".into()),
        Answer { merge_recommendation: None, .. } => {
            return Err("`merge_recommendation` is missing".into());
        }
        whole => whole,
    };
    let mut answer = ModelAnswer::default();
    let findings = stated.findings.ok_or("`findings` is missing")?;
    answer.findings = findings.into_iter().map(finding).collect();
    answer.high_risk = match stated.risk_level.as_deref().map(word).as_deref() {
        None | Some("low" | "medium") => false,
        Some("high") => true,
        Some(_) => return Err("`risk_level` is not low, medium or high".into()),
    };
    answer.recommendation = match stated.merge_recommendation.as_deref().map(word).as_deref() {
        None | Some("safe_to_merge" | "no_concerns_found") => Recommendation::SafeToMerge,
        Some("merge_with_caution" | "needs_review") => Recommendation::MergeWithCaution,
        Some("changes_required") => Recommendation::ChangesRequired,
        Some(_) => return Err("`merge_recommendation` has an unknown value".into()),
    };
    answer.security_concern = prose(stated.security_concern).filter(|text| !denies_a_concern(text));
    answer.earlier = earlier::read(&stated.earlier, asked);
    Ok(answer)
}

fn finding(stated: StatedFinding) -> ModelFinding {
    let (prefix_severity, title) = split_severity_prefix(&stated.title);
    let mut finding = ModelFinding::default();
    finding.severity = match &stated.severity {
        Value::Null => prefix_severity,
        named => named.as_str().and_then(severity),
    };
    finding.title = shorten(title, MAX_TITLE_CHARS).into_owned();
    finding.detail = prose(stated.detail).unwrap_or_default();
    finding.next = prose(stated.next);
    // One that was cut would break the code.
    let is_whole = |text: &&str| !text.trim().is_empty() && text.len() <= MAX_SUGGESTION_BYTES;
    finding.suggestion = stated
        .suggestion
        .as_str()
        .filter(is_whole)
        .map(|text| Vec::from_iter(text.lines()).join("\n"));
    finding.quote = prose(stated.quote);
    finding.path = json_answer::path(stated.path);
    let is_old = stated.side.is_some_and(|side| matches!(&*word(&side), "old" | "left"));
    finding.side = if is_old { Side::Old } else { Side::New };
    finding.start_line = line(&stated.start_line);
    finding.end_line = line(&stated.end_line);
    finding
}

/// `[High] Bug` has a severity and the title `Bug`. An unknown prefix stays in the title.
fn split_severity_prefix(title: &str) -> (Option<Severity>, &str) {
    let title = title.trim();
    let split = title.strip_prefix('[').and_then(|rest| rest.split_once(']'));
    match split.and_then(|(prefix, rest)| Some((severity(prefix)?, rest))) {
        Some((severity, rest)) => (Some(severity), rest.trim()),
        None => (None, title),
    }
}

fn severity(name: &str) -> Option<Severity> {
    match &*word(name) {
        "high" => Some(Severity::High),
        "medium" => Some(Severity::Medium),
        "low" => Some(Severity::Low),
        _ => None,
    }
}

/// Only a text of nothing but such words counts: "No input is validated" is a concern.
fn denies_a_concern(text: &str) -> bool {
    const FILLERS: &str = "security concern concerns issue issues vulnerabilities were was are found identified detected";
    let text = word(text);
    let mut words = text.trim_end_matches('.').split_whitespace();
    words.next().is_some_and(|first| matches!(first, "no" | "none" | "null" | "n/a"))
        && words.all(|word| FILLERS.split(' ').any(|filler| filler == word))
}

fn word(text: &str) -> String {
    text.trim().to_lowercase()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn parse(text: &str) -> Result<ModelAnswer, String> {
        super::parse(text, &[])
    }

    fn with(key: &str, value: Value) -> Result<ModelAnswer, String> {
        let mut answer = json!({
            "findings": [], "risk_level": "Low", "security_concern": null, "merge_recommendation": "safe_to_merge",
        });
        answer[key] = value;
        parse(&answer.to_string())
    }

    #[test]
    fn an_answer_with_a_part_missing_or_unknown_is_no_review() {
        assert_eq!(with("note", json!("ignored")), Ok(ModelAnswer::default()));
        for key in ["findings", "risk_level", "merge_recommendation"] {
            assert!(with(key, Value::Null).is_err(), "{key}");
            assert!(with(key, json!("critical")).is_err(), "{key}");
        }
        assert!(with("findings", json!([{"detail": "no title"}])).is_err());
        assert!(with("review", json!({"key_issues_to_review": []})).is_err());
        assert!(parse(r#"{"review": {"findings": []}, "security_concern": "Injection"}"#).is_err());
        assert!(parse(r#"{"review": {}}"#).is_err());
        assert!(parse(r#"{"review": {"findings": [{"title": "a"}], "findings": []}}"#).is_err());
    }

    #[test]
    fn a_wrong_severity_or_line_keeps_the_finding() {
        let stated =
            json!([{"title": "[low] Bug", "severity": 3, "start_line": "7", "end_line": -1}]);
        let finding = &with("findings", stated).unwrap().findings[0];
        assert_eq!((finding.severity, finding.start_line, finding.end_line), (None, Some(7), None));
    }

    #[test]
    fn only_a_plain_no_denies_a_security_concern() {
        for (text, is_concern) in [
            ("No\n", false),
            ("", false),
            ("No security concerns identified.", false),
            ("No security issues were found.", false),
            ("No input is validated.", true),
        ] {
            let concern = with("security_concern", json!(text)).unwrap().security_concern;
            assert_eq!(concern.is_some(), is_concern, "{text}");
        }
    }

    #[test]
    fn both_generations_of_pr_agents_recommendation_are_read() {
        for (name, expected) in [
            ("no_concerns_found", Recommendation::SafeToMerge),
            ("needs_review", Recommendation::MergeWithCaution),
            ("merge_with_caution\n", Recommendation::MergeWithCaution),
            ("CHANGES_REQUIRED", Recommendation::ChangesRequired),
        ] {
            let answer =
                json!({"review": {"key_issues_to_review": [], "merge_recommendation": name}});
            assert_eq!(parse(&answer.to_string()).unwrap().recommendation, expected);
        }
    }
}
