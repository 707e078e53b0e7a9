//! The chat completions of OpenAI, OpenRouter and the servers that are compatible with them.

use serde::Deserialize;
use serde_json::{Value, json};
use werkrevisor_core::internal::config::Provider;
use werkrevisor_core::internal::text;

use super::{ChatModel, Dialect, Form, Tool, ToolResult, Turn};
use crate::completion::{Completion, Reply, ReportedUsage, ToolCall, amount};
use crate::endpoint::Fault;
use crate::fault;

pub(super) const OPENAI: Dialect = Dialect {
    home: ("https://api.openai.com/v1", Some("OPENAI_API_KEY")),
    url: |base_url| format!("{base_url}/chat/completions"),
    headers: |_| Vec::new(),
    request,
    results,
    completion,
};

pub(super) const OPENROUTER: Dialect =
    Dialect { home: ("https://openrouter.ai/api/v1", Some("OPENROUTER_API_KEY")), ..OPENAI };

fn request(chat: &ChatModel, turn: &Turn<'_>) -> Value {
    let mut body = json!({"model": chat.service.model, "messages": turn.messages(true)});
    let is_routed = chat.settings.provider == Provider::OpenRouter;
    match turn.form {
        Form::Schema(schema) => {
            let format = json!({"name": turn.purpose.as_str(), "strict": true, "schema": chat.fitted(schema)});
            body["response_format"] = json!({"type": "json_schema", "json_schema": format});
        }
        Form::Tools(tools) => {
            let wrapped = |tool| json!({"type": "function", "function": function(chat, tool)});
            body["tools"] = tools.iter().map(wrapped).collect();
            if is_routed {
                // The session keeps the turns at one provider, which has their cache and signatures.
                body["cache_control"] = json!({"type": "ephemeral"});
                body["session_id"] = json!(text::digest(&turn.prompt.texts()));
            } else if chat.is_self_hosted() {
                body["parallel_tool_calls"] = json!(true);
            }
        }
    }
    let max_tokens = json!(chat.settings.max_output_tokens);
    if is_run_by_openai(chat) {
        body["max_completion_tokens"] = max_tokens;
        body["store"] = json!(false);
    } else {
        body["max_tokens"] = max_tokens;
    }
    if is_routed {
        // Without these, OpenRouter may drop the schema, route to a provider that trains on the
        // code, and cut the middle out of the prompt.
        body["provider"] = json!({"require_parameters": true, "data_collection": "deny"});
        body["plugins"] = json!([{"id": "context-compression", "enabled": false}]);
    }
    match &chat.settings.effort {
        Some(effort) if is_routed => body["reasoning"] = json!({"effort": effort}),
        Some(effort) => body["reasoning_effort"] = json!(effort),
        None => {}
    }
    body
}

pub(super) fn function(chat: &ChatModel, Tool { name, description, schema }: &Tool) -> Value {
    json!({"name": name, "description": description, "parameters": chat.fitted(schema), "strict": true})
}

fn results(results: &[ToolResult]) -> Vec<Value> {
    let message = |ToolResult { call, text, .. }: &ToolResult| json!({"role": "tool", "tool_call_id": call.id, "content": text.as_str()});
    results.iter().map(message).collect()
}

/// `body` with the successor of `max_tokens`, if it has that.
pub(super) fn with_max_completion_tokens(mut body: Value) -> Option<Value> {
    let cap = body.as_object_mut()?.shift_remove("max_tokens")?;
    body["max_completion_tokens"] = cap;
    Some(body)
}

/// OpenAI's own models refuse `max_tokens`, and other servers ignore its successor.
pub(super) fn is_run_by_openai(chat: &ChatModel) -> bool {
    let host = chat.service.endpoint.url().host_str().unwrap_or_default();
    [".openai.com", ".openai.azure.com"].iter().any(|domain| host.ends_with(domain))
}

#[derive(Deserialize)]
struct Body {
    model: Option<String>,
    choices: Option<Vec<Choice>>,
    error: Option<Value>,
    /// Loose, because a malformed figure must not cost the review.
    #[serde(default)]
    usage: Value,
}

#[derive(Deserialize)]
struct Choice {
    #[serde(default)]
    message: Value,
    finish_reason: Option<String>,
    error: Option<Value>,
}

fn completion(body: &[u8], section: &str) -> Result<Completion, Fault> {
    let body: Body = serde_json::from_slice(body).map_err(|_| fault::wrong_shape(section))?;
    let choice = body.choices.into_iter().flatten().next();
    let reply = match (body.error, choice) {
        (Some(error), _) | (None, Some(Choice { error: Some(error), .. })) => {
            let fault = fault::of_embedded_error(&error, section);
            if body.usage.is_null() {
                return Err(fault);
            }
            Err(fault)
        }
        (None, None) if body.usage.is_null() => return Err(fault::wrong_shape(section)),
        (None, Some(choice)) => reply_of(choice, section),
        (None, None) => Err(fault::unfinished(None, section)),
    };
    Ok(Completion { model: body.model, usage: usage(&body.usage), reply })
}

fn reply_of(Choice { message, finish_reason, .. }: Choice, section: &str) -> Result<Reply, Fault> {
    if message["refusal"].as_str().is_some_and(|refusal| !refusal.is_empty()) {
        return Err(fault::unfinished(Some("refusal"), section));
    }
    let reply = reply_in(message);
    match finish_reason.as_deref() {
        Some("stop" | "eos") => Ok(reply),
        Some("tool_calls") if !reply.calls.is_empty() => Ok(reply),
        reason => Err(fault::unfinished(reason, section)),
    }
}

/// What an assistant's message says. Ollama's has the same shape.
pub(super) fn reply_in(message: Value) -> Reply {
    let text = match &message["content"] {
        // Mistral's reasoning models send parts.
        Value::Array(parts) => parts
            .iter()
            .filter(|it| it["type"] == "text")
            .filter_map(|it| it["text"].as_str())
            .collect(),
        content => content.as_str().unwrap_or_default().to_owned(),
    };
    let calls = message["tool_calls"].as_array().into_iter().flatten();
    let calls = calls
        .map(|it| ToolCall::new(&it["id"], &it["function"]["name"], &it["function"]["arguments"]));
    Reply { text, calls: calls.collect(), raw: vec![message] }
}

fn usage(usage: &Value) -> ReportedUsage {
    // With one's own key at the provider, OpenRouter's cost is only its fee.
    let upstream = amount(&usage["cost_details"]["upstream_inference_cost"]);
    let upstream =
        if usage["is_byok"] == true { upstream.unwrap_or_default() } else { Default::default() };
    ReportedUsage {
        input_tokens: usage["prompt_tokens"].as_u64(),
        cached_tokens: usage["prompt_tokens_details"]["cached_tokens"].as_u64(),
        surcharged_tokens: None,
        output_tokens: usage["completion_tokens"].as_u64(),
        cost: amount(&usage["cost"]).map(|cost| cost + upstream),
    }
}

#[cfg(test)]
mod tests {
    use werkrevisor_core::Purpose;
    use werkrevisor_core::config::HostConfig;
    use werkrevisor_core::testing::KeepAll;

    use super::*;
    use crate::prompt::Prompt;
    use crate::service::Wiring;

    #[test]
    fn openai_itself_gets_its_own_output_cap_and_stores_nothing() {
        let host = HostConfig::parse("", "llm = { provider = 'openai', model = 'm' }").unwrap();
        let wiring = Wiring { env: &|_| Some("key".into()), cache: None };
        let chat = ChatModel::new("llm", host.config().llm.clone(), &wiring).unwrap();
        let prompt = Prompt::new(String::new(), werkrevisor_core::Redacted::concat([]), &KeepAll);
        let body = request(
            &chat,
            &Turn {
                purpose: Purpose::Review,
                prompt: &prompt,
                form: Form::Schema(&json!({})),
                history: &[],
                said: &[],
            },
        );
        assert_eq!(
            (&body["max_completion_tokens"], &body["store"]),
            (&json!(16000), &json!(false))
        );
        assert!(body.get("max_tokens").is_none() && body.get("provider").is_none());
    }
}
