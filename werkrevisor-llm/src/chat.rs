//! Asking a chat model for JSON, whichever API it is behind.

mod anthropic;
mod ollama;
mod openai;

use serde_json::Value;
use werkrevisor_core::internal::config::{Llm, Provider};
use werkrevisor_core::{CallFailure, Meter, Purpose};

use crate::endpoint::{Connection, Endpoint, Fault, Response};
use crate::prompt::Prompt;
use crate::service::{Completion, Order, Service, Tariff, Wiring};
use crate::{SetupError, fault, tokens};

/// One question to a chat model.
pub(crate) struct Question<'a> {
    pub(crate) purpose: Purpose,
    pub(crate) prompt: &'a Prompt,
    /// The JSON schema of the answer.
    pub(crate) schema: Value,
}

/// What differs between the providers' APIs.
struct Dialect {
    /// The provider's own address, and the variable that usually holds its key.
    home: (&'static str, Option<&'static str>),
    url: fn(base_url: &str) -> String,
    headers: &'static [(&'static str, &'static str)],
    request: fn(&ChatModel, &Question<'_>) -> Value,
    /// Reads the body of a successful response.
    completion: fn(body: &[u8], section: &str) -> Result<Completion, Fault>,
}

/// What each API makes of the body of a successful response.
#[cfg(any(test, fuzzing))]
pub(crate) fn completions(body: &[u8]) -> [Result<Completion, Fault>; 3] {
    [&openai::OPENAI, &anthropic::MESSAGES, &ollama::CHAT].map(|it| (it.completion)(body, "llm"))
}

pub(crate) struct ChatModel {
    service: Service,
    dialect: &'static Dialect,
    section: &'static str,
    settings: Llm,
}

impl ChatModel {
    /// The model that `settings` name. They come from the config's `section`.
    pub(crate) fn new(
        section: &'static str,
        settings: Llm,
        wiring: &Wiring<'_>,
    ) -> Result<Self, SetupError> {
        let dialect = match settings.provider {
            Provider::OpenRouter => &openai::OPENROUTER,
            Provider::OpenAi => &openai::OPENAI,
            Provider::Anthropic => &anthropic::MESSAGES,
            Provider::Ollama => &ollama::CHAT,
        };
        let (home_url, usual_variable) = dialect.home;
        let base_url = settings.base_url.as_ref().map_or(home_url, |url| url.as_str());
        // The usual variable's key goes to its own provider only, never to another address.
        let usual_variable = if base_url == home_url { usual_variable } else { None };
        let connection = Connection {
            section,
            url: (dialect.url)(base_url),
            headers: dialect.headers,
            api_key_env: settings.api_key_env.as_ref(),
            usual_variable,
            timeout_seconds: settings.timeout_seconds,
            max_retries: settings.max_retries,
        };
        let tariff = Tariff {
            input_per_million: settings.input_usd_per_mtok,
            output_per_million: settings.output_usd_per_mtok,
            reports_cost: settings.provider == Provider::OpenRouter,
            token_count_factor: settings.token_count_factor,
            max_output_tokens: settings.max_output_tokens.get(),
        };
        let model = settings.model.clone().ok_or(SetupError::Setting { section, key: "model" })?;
        let service = Service::new(Endpoint::new(connection, wiring.env)?, model, tariff, wiring);
        Ok(Self { service, dialect, section, settings })
    }

    pub(crate) fn endpoint(&self) -> &Endpoint {
        &self.service.endpoint
    }

    /// The model's answer, as `read` understands it.
    pub(crate) async fn ask<T>(
        &self,
        mut question: Question<'_>,
        meter: &Meter,
        read: impl Fn(&str) -> Result<T, String>,
    ) -> Result<T, CallFailure> {
        if !self.is_self_hosted() {
            remove_bounds(&mut question.schema);
        }
        let Question { purpose, prompt, .. } = question;
        let body = (self.dialect.request)(self, &question).to_string();
        let unwrap = |response: &Response| {
            if !response.status.is_success() {
                return Err(fault::of_response(response, self.section));
            }
            let mut completion = (self.dialect.completion)(&response.body, self.section)?;
            let was_cut =
                |&reported: &u64| tokens::was_cut(reported, prompt.texts(), self.is_self_hosted());
            if let Some(reported) = completion.usage.input_tokens.filter(was_cut) {
                completion.text = Err(Fault::TooLong(format!(
                    "the server silently cut the prompt to {reported} tokens; give it a larger context"
                )));
            }
            Ok(completion)
        };
        self.service
            .call(&Order { purpose, body, prompt_bytes: prompt.bytes() }, meter, unwrap, read)
            .await
    }

    fn is_self_hosted(&self) -> bool {
        match self.settings.provider {
            Provider::Ollama => true,
            Provider::OpenAi => !openai::is_run_by_openai(self),
            Provider::OpenRouter | Provider::Anthropic => false,
        }
    }
}

/// Bounds keep small local models out of endless loops, but Anthropic refuses a schema with them.
fn remove_bounds(schema: &mut Value) {
    if let Value::Object(keywords) = schema {
        keywords.shift_remove("maxItems");
        keywords.values_mut().for_each(remove_bounds);
    }
}

/// `base_url` without the `/v1` that users may or may not have written.
pub(crate) fn without_version(base_url: &str) -> &str {
    base_url.strip_suffix("/v1").unwrap_or(base_url)
}
