//! Anthropic's Messages API.

use serde::Deserialize;
use serde_json::{Value, json};

use super::{ChatModel, Dialect, Form, Tool, ToolResult, Turn, without_version};
use crate::completion::{Completion, Reply, ReportedUsage, ToolCall};
use crate::endpoint::Fault;
use crate::fault;

pub(super) const MESSAGES: Dialect = Dialect {
    home: ("https://api.anthropic.com", Some("ANTHROPIC_API_KEY")),
    url: |base_url| format!("{}/v1/messages", without_version(base_url)),
    headers: |settings| {
        let workspace = settings.workspace_id.clone().map(|id| ("anthropic-workspace-id", id));
        [("anthropic-version", "2026-10-21".to_owned())].into_iter().chain(workspace).collect()
    },
    request,
    results,
    completion,
};

fn request(chat: &ChatModel, turn: &Turn<'_>) -> Value {
    let [system, _] = turn.prompt.texts();
    let mut body = json!({
        "model": chat.service.model,
        "max_tokens": chat.settings.max_output_tokens,
        "system": system,
        "messages": turn.messages(false),
    });
    match turn.form {
        Form::Schema(schema) => {
            body["output_config"]["format"] =
                json!({"type": "json_schema", "schema": chat.fitted(schema)});
        }
        Form::Tools(tools) => {
            let tool = |Tool { name, description, schema }: &Tool| json!({"name": name, "description": description, "input_schema": chat.fitted(schema), "strict": true});
            body["tools"] = tools.iter().map(tool).collect();
            body["cache_control"] = json!({"type": "ephemeral"});
        }
    }
    if let Some(effort) = &chat.settings.effort {
        body["output_config"]["effort"] = json!(effort);
    }
    body
}

fn results(results: &[ToolResult]) -> Vec<Value> {
    let blocks = results.iter().map(|ToolResult { call, text, is_error }| {
        json!({"type": "tool_result", "tool_use_id": call.id, "content": text.as_str(), "is_error": is_error})
    });
    vec![json!({"role": "user", "content": Vec::from_iter(blocks)})]
}

#[derive(Deserialize)]
struct Body {
    model: Option<String>,
    #[serde(default)]
    content: Vec<Value>,
    stop_reason: Option<String>,
    error: Option<Value>,
    #[serde(default)]
    usage: Value,
}

fn completion(body: &[u8], section: &str) -> Result<Completion, Fault> {
    let body: Body = serde_json::from_slice(body).map_err(|_| fault::wrong_shape(section))?;
    if let Some(error) = &body.error {
        return Err(fault::of_embedded_error(error, section));
    }
    let blocks =
        |kind: &'static str| body.content.iter().filter(move |block| block["type"] == kind);
    let text = blocks("text").filter_map(|block| block["text"].as_str()).collect();
    let calls = Vec::from_iter(
        blocks("tool_use").map(|it| ToolCall::new(&it["id"], &it["name"], &it["input"])),
    );
    let reply = match (body.stop_reason.as_deref(), calls.is_empty()) {
        (Some("end_turn"), _) | (Some("tool_use"), false) => Ok(Reply {
            text,
            calls,
            raw: vec![json!({"role": "assistant", "content": body.content})],
        }),
        (reason, _) => Err(fault::unfinished(reason, section)),
    };
    // `input_tokens` leaves out what was read from or written to the prompt cache.
    let tokens = |key: &str| body.usage[key].as_u64();
    let [cached_tokens, surcharged_tokens] =
        ["cache_read_input_tokens", "cache_creation_input_tokens"].map(tokens);
    let others = cached_tokens.into_iter().chain(surcharged_tokens);
    let input_tokens = tokens("input_tokens").map(|fresh| others.fold(fresh, u64::saturating_add));
    let output_tokens = tokens("output_tokens");
    let usage =
        ReportedUsage { input_tokens, cached_tokens, surcharged_tokens, output_tokens, cost: None };
    Ok(Completion { model: body.model, usage, reply })
}
