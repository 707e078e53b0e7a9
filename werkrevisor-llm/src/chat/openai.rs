//! The chat completions of OpenAI, OpenRouter and the servers that are compatible with them.

use serde::Deserialize;
use serde_json::{Value, json};
use werkrevisor_core::internal::config::Provider;

use super::{ChatModel, Dialect, Question};
use crate::endpoint::Fault;
use crate::fault;
use crate::service::{Completion, ReportedUsage, amount};

pub(super) const OPENAI: Dialect = Dialect {
    home: ("https://api.openai.com/v1", Some("OPENAI_API_KEY")),
    url: |base_url| format!("{base_url}/chat/completions"),
    headers: &[],
    request,
    completion,
};

pub(super) const OPENROUTER: Dialect =
    Dialect { home: ("https://openrouter.ai/api/v1", Some("OPENROUTER_API_KEY")), ..OPENAI };

fn request(chat: &ChatModel, question: &Question<'_>) -> Value {
    let [system, user] = question.prompt.texts();
    let mut body = json!({
        "model": chat.service.model,
        "messages": [{"role": "system", "content": system}, {"role": "user", "content": user}],
        "response_format": {
            "type": "json_schema",
            "json_schema": {"name": question.purpose.as_str(), "strict": true, "schema": question.schema},
        },
    });
    let max_tokens = json!(chat.settings.max_output_tokens);
    if is_run_by_openai(chat) {
        body["max_completion_tokens"] = max_tokens;
        body["store"] = json!(false);
    } else {
        body["max_tokens"] = max_tokens;
    }
    if chat.settings.provider == Provider::OpenRouter {
        // Without these, OpenRouter may drop the schema, route to a provider that trains on the
        // code, and cut the middle out of the prompt.
        body["provider"] = json!({"require_parameters": true, "data_collection": "deny"});
        body["plugins"] = json!([{"id": "context-compression", "enabled": false}]);
    }
    body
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
    message: Option<Message>,
    finish_reason: Option<String>,
    error: Option<Value>,
}

#[derive(Default, Deserialize)]
struct Message {
    content: Option<String>,
    refusal: Option<String>,
}

fn completion(body: &[u8], section: &str) -> Result<Completion, Fault> {
    let body: Body = serde_json::from_slice(body).map_err(|_| fault::wrong_shape(section))?;
    let choice = body.choices.into_iter().flatten().next();
    let text = match (body.error, choice) {
        (Some(error), _) | (None, Some(Choice { error: Some(error), .. })) => {
            let fault = fault::of_embedded_error(&error, section);
            if body.usage.is_null() {
                return Err(fault);
            }
            Err(fault)
        }
        (None, None) if body.usage.is_null() => return Err(fault::wrong_shape(section)),
        (None, Some(choice)) => text_of(choice, section),
        (None, None) => Err(fault::unfinished(None, section)),
    };
    Ok(Completion { model: body.model, usage: usage(&body.usage), text })
}

fn text_of(choice: Choice, section: &str) -> Result<String, Fault> {
    let Message { content, refusal } = choice.message.unwrap_or_default();
    if refusal.is_some_and(|refusal| !refusal.is_empty()) {
        return Err(fault::unfinished(Some("refusal"), section));
    }
    match choice.finish_reason.as_deref() {
        Some("stop") => Ok(content.unwrap_or_default()),
        reason => Err(fault::unfinished(reason, section)),
    }
}

fn usage(usage: &Value) -> ReportedUsage {
    // With one's own key at the provider, OpenRouter's cost is only its fee.
    let upstream = amount(&usage["cost_details"]["upstream_inference_cost"]);
    let upstream =
        if usage["is_byok"] == true { upstream.unwrap_or_default() } else { Default::default() };
    ReportedUsage {
        input_tokens: usage["prompt_tokens"].as_u64(),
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
            &Question { purpose: Purpose::Review, prompt: &prompt, schema: json!({}) },
        );
        assert_eq!(
            (&body["max_completion_tokens"], &body["store"]),
            (&json!(16000), &json!(false))
        );
        assert!(body.get("max_tokens").is_none() && body.get("provider").is_none());
    }
}
