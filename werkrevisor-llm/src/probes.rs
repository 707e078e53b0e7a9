//! The model writes scripts that test what a change claims.

use serde::Deserialize;
use serde_json::Value;
use werkrevisor_core::checks::{Probe, ProbeAim, ProbeLanguage};
use werkrevisor_core::internal::text::shorten;
use werkrevisor_core::{CallFailure, Purpose, ReviewRequest};

use crate::chat::{ChatModel, Question};
use crate::json_answer::{self, list_of, nullable, object_schema, one_of, text};
use crate::prompt::{Frame, Task};
use crate::symbols;

const MAX_SCRIPT_BYTES: usize = 16_000;
const MAX_CLAIM_CHARS: usize = 200;

pub(crate) async fn propose(
    model: &ChatModel,
    request: &ReviewRequest<'_>,
) -> Result<Vec<Probe>, CallFailure> {
    let max = request.subject.config().sandbox.max_probes as usize;
    let task = Task {
        instructions: include_str!("prompts/probes.md").replace("{max_probes}", &max.to_string()),
        closing: "Write the probes for the pull request above, and answer with the JSON object.",
        notes: &[],
    };
    let frame = Frame::new(request, task);
    // Probes only add evidence, so a change that needs several calls gets them for its first part.
    let calls = symbols::context(request).calls_within(frame.room());
    let Some(listings) = calls.first() else { return Ok(Vec::new()) };
    let prompt = frame.prompt(listings);
    let question = Question { purpose: Purpose::Checks, prompt: &prompt, schema: schema(max) };
    model.ask(question, request.meter, |answer| read(answer, max)).await
}

/// The expectation comes before the script, since a model writes in this order.
fn schema(max: usize) -> Value {
    let probe = object_schema([
        ("claim", text()),
        ("aim", one_of(&["changes", "keeps"])),
        ("expected", text()),
        ("path", nullable("string")),
        ("line", nullable("integer")),
        ("language", one_of(&["python", "node", "shell"])),
        ("script", text()),
    ]);
    object_schema([("probes", list_of(probe, max))])
}

pub(crate) fn read(answer: &str, max: usize) -> Result<Vec<Probe>, String> {
    #[derive(Deserialize)]
    struct Answer {
        probes: Vec<Stated>,
    }
    let Answer { probes } = json_answer::parse(answer)?;
    Ok(probes.into_iter().filter_map(Stated::into_probe).take(max).collect())
}

#[derive(Deserialize)]
struct Stated {
    claim: String,
    aim: ProbeAim,
    expected: String,
    path: Option<String>,
    #[serde(default)]
    line: Value,
    language: ProbeLanguage,
    script: String,
}

impl Stated {
    /// None for a probe that no answer could satisfy, or that is no small script.
    fn into_probe(self) -> Option<Probe> {
        let expected = self.expected.trim();
        let expected = expected.strip_prefix(Probe::MARK).unwrap_or(expected).trim();
        if expected.contains('\n') || !(1..=MAX_SCRIPT_BYTES).contains(&self.script.len()) {
            return None;
        }
        let mut probe = Probe::default();
        probe.claim = shorten(self.claim.trim(), MAX_CLAIM_CHARS).into_owned();
        (probe.aim, probe.language) = (self.aim, self.language);
        (probe.expected, probe.script) = (expected.to_owned(), self.script);
        probe.path = json_answer::path(self.path);
        probe.line = json_answer::line(&self.line);
        Some(probe)
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn probe(expected: &str, script: &str) -> Value {
        json!({"claim": "100 gets the discount", "aim": "changes", "expected": expected,
               "path": "./shop.py", "line": 3, "language": "python", "script": script})
    }

    #[test]
    fn only_probes_that_can_be_compared_are_kept_up_to_the_limit() {
        let probes = [
            probe("1\n2", "a"),
            probe("1", ""),
            probe(" RESULT: 90 ", "b"),
            probe("1", "c"),
            probe("1", "d"),
        ];
        let kept = read(&json!({"probes": probes}).to_string(), 2).unwrap();
        let kept: Vec<_> = kept.iter().map(|it| (&*it.expected, &*it.script, it.line)).collect();
        assert_eq!(kept, [("90", "b", Some(3)), ("1", "c", Some(3))]);
    }

    #[test]
    fn an_answer_to_another_question_is_refused() {
        assert!(read(r#"{"findings": []}"#, 6).is_err());
        assert!(read(r#"{"probes": [{"script": "true"}]}"#, 6).is_err());
    }
}
