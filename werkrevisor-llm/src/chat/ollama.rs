//! Ollama's own chat API. Unlike its OpenAI layer, it can be told not to cut a prompt.

use serde::Deserialize;
use serde_json::{Value, json};

use super::{ChatModel, Dialect, Form, ToolResult, Turn, openai, without_version};
use crate::completion::{Completion, ReportedUsage};
use crate::endpoint::Fault;
use crate::{fault, tokens};

pub(super) const CHAT: Dialect = Dialect {
    home: ("http://127.0.0.1:11434", None),
    url: |base_url| format!("{}/api/chat", without_version(base_url)),
    headers: |_| Vec::new(),
    request,
    results,
    completion,
};

fn request(chat: &ChatModel, turn: &Turn<'_>) -> Value {
    let max_output = chat.settings.max_output_tokens.get();
    // The default context is too small for a review. Each new size reloads the model, so few are used.
    let needed = tokens::estimate(turn.bytes(), chat.settings.token_count_factor);
    let context = needed.saturating_add(max_output.into()).checked_next_power_of_two();
    let mut body = json!({"model": chat.service.model, "messages": turn.messages(true)});
    match turn.form {
        Form::Schema(schema) => body["format"] = schema.clone(),
        Form::Tools(tools) => {
            let wrapped =
                |tool| json!({"type": "function", "function": openai::function(chat, tool)});
            body["tools"] = tools.iter().map(wrapped).collect();
        }
    }
    for key in ["stream", "truncate", "shift"] {
        body[key] = json!(false);
    }
    body["options"] = json!({"num_ctx": context, "num_predict": max_output});
    if let Some(effort) = &chat.settings.effort {
        // Most of its models know only on and off.
        body["think"] = effort.parse().map_or_else(|_| json!(effort), Value::Bool);
    }
    body
}

fn results(results: &[ToolResult]) -> Vec<Value> {
    let message = |ToolResult { call, text, .. }: &ToolResult| {
        let mut message = json!({"role": "tool", "tool_name": call.name, "content": text.as_str()});
        if !call.id.is_empty() {
            message["tool_call_id"] = json!(call.id);
        }
        message
    };
    results.iter().map(message).collect()
}

#[derive(Deserialize)]
struct Body {
    model: Option<String>,
    message: Option<Value>,
    done_reason: Option<String>,
    error: Option<Value>,
    #[serde(default)]
    prompt_eval_count: Value,
    #[serde(default)]
    eval_count: Value,
}

fn completion(body: &[u8], section: &str) -> Result<Completion, Fault> {
    let body: Body = serde_json::from_slice(body).map_err(|_| fault::wrong_shape(section))?;
    let reply = match (body.error, body.message, body.done_reason.as_deref()) {
        (Some(error), ..) => return Err(fault::of_embedded_error(&error, section)),
        (None, None, _) => return Err(fault::wrong_shape(section)),
        (None, Some(message), Some("stop")) => Ok(openai::reply_in(message)),
        (None, Some(_), reason) => Err(fault::unfinished(reason, section)),
    };
    let (input_tokens, output_tokens) = (body.prompt_eval_count.as_u64(), body.eval_count.as_u64());
    Ok(Completion {
        model: body.model,
        usage: ReportedUsage { input_tokens, output_tokens, ..ReportedUsage::default() },
        reply,
    })
}
