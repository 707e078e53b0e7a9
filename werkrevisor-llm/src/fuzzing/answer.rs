//! What a model answers to any question, and the providers' responses around it.

use serde_json::{Value, json};
use werkrevisor_core::checks::Weight;
use werkrevisor_core::internal::text;

use crate::{answer, chat, json_answer, judge, probes, reading, selector};

const FILE_LINES: usize = 50;
const MAX_SELECTED: u32 = 20;
const MAX_PROBES: usize = 2;

/// Panics if `input` breaks an invariant.
pub fn check(input: &[u8]) {
    for completion in chat::completions(input).into_iter().flatten() {
        // An escape could spell the word.
        let says = |word| text::decode(input).contains(word);
        assert!(
            completion.reply.is_err()
                || ["stop", "eos", "end_turn", "completed", "tool_", "\\u"].into_iter().any(says)
        );
    }
    let text = &*text::decode(input);
    review(text);
    for probe in probes::read(text, MAX_PROBES).unwrap_or_default() {
        assert!(!probe.script.is_empty() && !probe.expected.contains('\n'));
    }
    if let Ok(remarks) = reading::read(text, "200 total: 0") {
        let stated = &json_answer::parse::<Value>(text).unwrap_or_default()["findings"];
        for (remark, stated) in remarks.iter().zip(stated.as_array().into_iter().flatten()) {
            let is_critical = matches!(remark.weight, Weight::Critical { .. });
            assert!(is_critical || stated["severity"] != "critical");
        }
    }
    if let Ok(lines) = selector::read(text, FILE_LINES, MAX_SELECTED) {
        assert!(lines.count() <= MAX_SELECTED.into());
        assert!(lines.ranges().all(|range| *range.end() as usize <= FILE_LINES));
    }
    assert!(
        judge::ratings(text).is_none_or(|it| it.len() == 2 && it.iter().all(|n| n.is_finite()))
    );
}

/// No finding is lost, and no part of a review reads as another review.
fn review(text: &str) {
    let Ok(whole) = answer::parse(text, &["a"]) else { return };
    let stated = json_answer::parse::<Value>(text).unwrap_or_default();
    for level in [&stated, &stated["review"]] {
        for findings in ["findings", "key_issues_to_review"].map(|key| level[key].as_array()) {
            assert!(findings.is_none_or(|findings| findings.len() == whole.findings.len()));
        }
    }
    // Where the chat template opened the thinking, only the provider can tell a draft in it from
    // an answer.
    let thinking = if json_answer::opens_thinking(text.trim_start()) {
        None
    } else {
        json_answer::THINKING_ENDS.iter().filter_map(|end| text.rfind(end)).max()
    };
    // Anywhere else a cut leaves no whole JSON.
    let ends = text.match_indices(['}', '`']).map(|(at, _)| at + 1);
    for end in ends.filter(|end| *end > thinking.unwrap_or(0)) {
        assert!(
            answer::parse(&text[..end], &["a"]).ok().is_none_or(|part| part == whole),
            "cut at {end}"
        );
    }
}

/// The inputs to start from.
pub fn seeds() -> Vec<Vec<u8>> {
    let clean = json!({"findings": [], "risk_level": "low", "security_concern": "No issues.",
                       "merge_recommendation": "safe_to_merge"});
    let finding = json!({"check": "smoke", "evidence": "total: 0", "severity": "critical",
                         "title": "[high] Ä", "detail": "b", "next": null, "path": "./a.py",
                         "side": "old", "start_line": "4", "end_line": 5, "line": 4, "quote": "c"});
    let review = json!({"findings": [finding], "risk_level": "high", "security_concern": null,
                        "merge_recommendation": "changes_required",
                        "earlier": [{"id": "a", "state": "fixed", "path": "a.py", "end_line": 2}]});
    let values = [
        json!({"review": {"key_issues_to_review": [{"issue_header": "[low] a"}]}}),
        json!({"probes": [{"claim": "a", "aim": "changes", "expected": "RESULT: 1", "path": "a",
                           "line": 3, "language": "python", "script": "b"}]}),
        json!({"ranges": [{"start": 1, "end": 9}, {"start": 8, "end": 12}]}),
        json!({"real": 0.7, "severity": 2.5}),
        json!({"real": {"noul": 0.7}, "severity": {"score": 2.5}}),
        json!({"choices": [{"message": {"content": "{}"}, "finish_reason": "stop"}], "usage":
               {"cost": 0.1, "is_byok": true, "cost_details": {"upstream_inference_cost": 1e9}}}),
        json!({"content": [{"type": "text", "text": "{}"}], "stop_reason": "max_tokens",
               "usage": {"input_tokens": 1, "cache_read_input_tokens": 2}}),
        json!({"message": {"content": "{}"}, "done_reason": "length", "eval_count": 1}),
        json!({"status": "completed", "output": [{"type": "function_call", "call_id": "c",
               "name": "search", "arguments": "{}"}]}),
        json!({"error": {"code": 429, "message": "prompt is too long"}}),
    ];
    let reviews = [
        review.to_string(),
        format!("Here it is:\n```json\n{clean}\n```"),
        format!("<think>```json\n{clean}\n```</think>\n{review}"),
        format!("hm</thinking>```\n{review}```"),
    ];
    values.iter().map(Value::to_string).chain(reviews).map(Vec::from).collect()
}

#[test]
fn the_seeds_pass() {
    seeds().iter().for_each(|seed| check(seed));
}
