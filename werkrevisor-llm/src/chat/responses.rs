//! OpenAI's Responses API.

use serde::Deserialize;
use serde_json::{Value, json};

use super::{ChatModel, Dialect, Form, ToolResult, Turn, openai};
use crate::completion::{Completion, Reply, ReportedUsage, ToolCall};
use crate::endpoint::Fault;
use crate::fault;

pub(super) const RESPONSES: Dialect = Dialect {
    url: |base_url| format!("{base_url}/responses"),
    request,
    results,
    completion,
    ..openai::OPENAI
};

fn request(chat: &ChatModel, turn: &Turn<'_>) -> Value {
    let mut body = json!({
        "model": chat.service.model,
        "input": turn.messages(true),
        "max_output_tokens": chat.settings.max_output_tokens,
        "store": false,
    });
    match turn.form {
        Form::Schema(schema) => {
            let (name, schema) = (turn.purpose.as_str(), chat.fitted(schema));
            body["text"] = json!({"format": {"type": "json_schema", "name": name, "strict": true, "schema": schema}});
        }
        Form::Tools(tools) => {
            let mut tools = Vec::from_iter(tools.iter().map(|tool| openai::function(chat, tool)));
            tools.iter_mut().for_each(|tool| tool["type"] = json!("function"));
            body["tools"] = tools.into();
            // Nothing is stored there, so the reasoning has to travel with the history.
            body["include"] = json!(["reasoning.encrypted_content"]);
        }
    }
    if let Some(effort) = &chat.settings.effort {
        body["reasoning"] = json!({"effort": effort});
    }
    body
}

fn results(results: &[ToolResult]) -> Vec<Value> {
    let item = |ToolResult { call, text, .. }: &ToolResult| json!({"type": "function_call_output", "call_id": call.id, "output": text.as_str()});
    results.iter().map(item).collect()
}

#[derive(Deserialize)]
struct Body {
    model: Option<String>,
    status: Option<String>,
    #[serde(default)]
    incomplete_details: Value,
    output: Option<Vec<Value>>,
    error: Option<Value>,
    #[serde(default)]
    usage: Value,
}

fn completion(body: &[u8], section: &str) -> Result<Completion, Fault> {
    let body: Body = serde_json::from_slice(body).map_err(|_| fault::wrong_shape(section))?;
    let reply = match (&body.error, body.output, body.status.as_deref()) {
        (Some(error), ..) if body.usage.is_null() => {
            return Err(fault::of_embedded_error(error, section));
        }
        (Some(error), ..) => Err(fault::of_embedded_error(error, section)),
        (None, None, _) => return Err(fault::wrong_shape(section)),
        (None, Some(output), Some("completed")) => reply_in(output, section),
        (None, Some(_), status) => {
            Err(fault::unfinished(body.incomplete_details["reason"].as_str().or(status), section))
        }
    };
    let usage = ReportedUsage {
        input_tokens: body.usage["input_tokens"].as_u64(),
        cached_tokens: body.usage["input_tokens_details"]["cached_tokens"].as_u64(),
        output_tokens: body.usage["output_tokens"].as_u64(),
        ..ReportedUsage::default()
    };
    Ok(Completion { model: body.model, usage, reply })
}

fn reply_in(output: Vec<Value>, section: &str) -> Result<Reply, Fault> {
    let messages =
        output.iter().filter(|it| it["type"] == "message" && it["phase"] != "commentary");
    let parts = messages.filter_map(|it| it["content"].as_array()).flatten();
    if parts.clone().any(|part| part["type"] == "refusal") {
        return Err(fault::unfinished(Some("refusal"), section));
    }
    let text = parts.filter_map(|part| part["text"].as_str()).collect();
    let calls = output.iter().filter(|item| item["type"] == "function_call");
    let calls =
        calls.map(|it| ToolCall::new(&it["call_id"], &it["name"], &it["arguments"])).collect();
    Ok(Reply { text, calls, raw: output })
}
