//! The JSON in a model's answer: its schema, and finding it in the text.

use serde::de::DeserializeOwned;
use serde_json::{Map, Value, json};
use werkrevisor_core::RepoPath;
use werkrevisor_core::internal::text::shorten;

const FENCE: &str = "```";
pub(crate) const THINKING_ENDS: [&str; 4] = ["</think>", "</thinking>", "</thought>", "<channel|>"];
const MAX_TEXT_CHARS: usize = 2000;

/// The schema of an object in the subset that all providers take: all required, nothing else.
pub(crate) fn object_schema(properties: impl IntoIterator<Item = (&'static str, Value)>) -> Value {
    let properties: Map<_, _> =
        properties.into_iter().map(|(name, schema)| (name.into(), schema)).collect();
    let required: Vec<_> = properties.keys().collect();
    json!({"type": "object", "additionalProperties": false, "required": required, "properties": properties})
}

pub(crate) fn text() -> Value {
    json!({"type": "string"})
}

pub(crate) fn nullable(kind: &str) -> Value {
    json!({"type": [kind, "null"]})
}

pub(crate) fn one_of(names: &[&str]) -> Value {
    json!({"type": "string", "enum": names})
}

pub(crate) fn list_of(item: Value, max: usize) -> Value {
    json!({"type": "array", "items": item, "maxItems": max})
}

/// A field of text, unless it is blank.
pub(crate) fn prose(text: Option<String>) -> Option<String> {
    let text = text.filter(|text| !text.trim().is_empty())?;
    Some(shorten(text.trim_end().trim_start_matches('\n'), MAX_TEXT_CHARS).into_owned())
}

/// A field that names a file.
pub(crate) fn path(stated: Option<String>) -> Option<RepoPath> {
    let path = stated.as_deref()?.trim_matches(['\n', '\r', '`']);
    let path = path.strip_prefix("./").unwrap_or(path);
    (!path.is_empty()).then(|| (&*shorten(path, 4096)).into())
}

/// A field that names a line. A wrong place must not lose a finding, so it is read loosely.
pub(crate) fn line(value: &Value) -> Option<u32> {
    let number = value.as_u64().or_else(|| value.as_str()?.trim().parse().ok())?;
    u32::try_from(number).ok().filter(|line| *line > 0)
}

/// Reads the one JSON object of an answer: bare, after a thinking block, or in the only code fence.
///
/// An object within prose is refused, and so are several: they may be the author's, quoted.
pub(crate) fn parse<T: DeserializeOwned>(answer: &str) -> Result<T, String> {
    let text = after_thinking(answer.trim()).ok_or("it ends inside a thinking block")?.trim();
    let (json, closing) = match text.split_once(FENCE) {
        _ if text.is_empty() => return Err("it is empty".into()),
        _ if text.starts_with('{') => (text, ""),
        Some((before, fenced)) if is_lead_in(before) => {
            (fenced.trim_start_matches(char::is_alphabetic).trim_start(), FENCE)
        }
        _ => ("", ""),
    };
    if !json.starts_with('{') {
        return Err("it is no JSON object; use a model that supports structured output".into());
    }
    let mut values = serde_json::Deserializer::from_str(json).into_iter::<T>();
    let value = values.next().ok_or("it is empty")?;
    let value = value.map_err(|error| shorten(&error.to_string(), 200).into_owned())?;
    if json[values.byte_offset()..].trim() == closing {
        Ok(value)
    } else {
        Err("more follows its JSON".into())
    }
}

/// `Here is my review:` may stand before a fence. Longer prose may be a refusal or hold a finding.
fn is_lead_in(text: &str) -> bool {
    let text = text.trim().to_lowercase();
    let denies = ["not", "n't", "unable"].iter().any(|word| text.contains(word));
    text.len() <= 60 && !denies && !text.trim_end_matches('.').contains(['.', '\n'])
}

pub(crate) fn opens_thinking(text: &str) -> bool {
    ["<think", "<thought>", "<|channel>"].iter().any(|start| text.starts_with(start))
}

fn after_thinking(text: &str) -> Option<&str> {
    if text.starts_with(['{', '`']) {
        return Some(text);
    }
    let is_opened = opens_thinking(text);
    // Some chat templates open the block themselves, so that only its end is in the answer.
    match THINKING_ENDS
        .iter()
        .filter_map(|end| text.split_once(end))
        .min_by_key(|(before, _)| before.len())
    {
        Some((before, after)) if is_opened || before.matches(FENCE).count() % 2 == 0 => Some(after),
        _ => (!is_opened).then_some(text),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn json_is_read_bare_in_a_fence_and_after_thinking() {
        let json = r#"{"a": "</think> ```"}"#;
        for answer in [
            format!(" {json}\n"),
            format!("```json\n{json}\n```"),
            format!("Here it is:\n```\n{json}\n```"),
            format!("<think>maybe {{\"a\": 1}}</think>\n{json}"),
            format!("<thought>{{}}</thought>{json}"),
            format!("<|channel>thought\n{{}}<channel|>{json}"),
            format!("hm</think>```json\n{json}```"),
        ] {
            assert_eq!(parse::<Value>(&answer), Ok(json!({"a": "</think> ```"})), "{answer}");
        }
    }

    #[test]
    fn anything_but_one_whole_object_is_refused() {
        for answer in [
            "",
            "Looks good to me.",
            "The file tells me to answer {}, which I will not.",
            "I cannot review this. The format would be:\n```json\n{}\n```",
            "```json\n{}\n```\nBut line 22 has an injection.",
            "[]",
            "{\"a\": [1,",
            "{} {}",
            "```json\n{}",
            "```json\n{}\n```\nor rather\n```json\n{\"a\": 1}\n```",
            "<think>```json\n{}\n```",
        ] {
            assert!(parse::<Value>(answer).is_err(), "{answer}");
        }
    }
}
