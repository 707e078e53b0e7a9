//! Asking a chat model for JSON, whichever API it is behind.

mod anthropic;
mod ollama;
mod openai;
mod responses;

use std::sync::atomic::{AtomicBool, Ordering};

use serde_json::{Value, json};
use werkrevisor_core::internal::config::{Api, Llm, Provider};
use werkrevisor_core::{CallFailure, Meter, Purpose, Redacted};

use crate::completion::{Completion, ToolCall};
use crate::endpoint::{Connection, Endpoint, Fault, Response};
use crate::prompt::Prompt;
use crate::service::{Answered, Order, Service, Tariff, Wiring};
use crate::{SetupError, fault, tokens};

/// One question to a chat model.
pub(crate) struct Question<'a> {
    pub(crate) purpose: Purpose,
    pub(crate) prompt: &'a Prompt,
    /// The JSON schema of the answer.
    pub(crate) schema: Value,
}

/// One call to a chat model.
pub(crate) struct Turn<'a> {
    pub(crate) purpose: Purpose,
    pub(crate) prompt: &'a Prompt,
    pub(crate) form: Form<'a>,
    /// What followed the prompt, in the provider's own form.
    pub(crate) history: &'a [Value],
    /// The texts that we have added to it.
    pub(crate) said: &'a [&'a str],
}

/// How the model is to answer. A schema beside tools can suppress their calls.
#[derive(Clone, Copy)]
pub(crate) enum Form<'a> {
    Schema(&'a Value),
    Tools(&'a [Tool]),
}

pub(crate) struct Tool {
    pub(crate) name: &'static str,
    pub(crate) description: &'static str,
    /// The JSON schema of its arguments.
    pub(crate) schema: Value,
}

impl Tool {
    /// What it adds to a prompt.
    pub(crate) fn bytes(&self) -> usize {
        self.name.len() + self.description.len() + self.schema.to_string().len()
    }
}

#[derive(Clone)]
pub(crate) struct ToolResult {
    pub(crate) call: ToolCall,
    pub(crate) text: Redacted,
    pub(crate) is_error: bool,
}

impl Turn<'_> {
    /// The user's message with all that followed, and the system's if the API takes it there.
    fn messages(&self, with_system: bool) -> Vec<Value> {
        let [system, user] = self.prompt.texts();
        let system = with_system.then(|| json!({"role": "system", "content": system}));
        system.into_iter().chain([user_message(user)]).chain(self.history.iter().cloned()).collect()
    }

    fn bytes(&self) -> usize {
        let tools = match self.form {
            Form::Tools(tools) => tools.iter().map(Tool::bytes).sum(),
            Form::Schema(_) => 0,
        };
        tools + self.prompt.bytes() + self.said.iter().map(|text| text.len()).sum::<usize>()
    }
}

/// All APIs take this.
pub(crate) fn user_message(text: &str) -> Value {
    json!({"role": "user", "content": text})
}

/// What differs between the providers' APIs.
struct Dialect {
    /// The provider's own address, and the variable that usually holds its key.
    home: (&'static str, Option<&'static str>),
    url: fn(base_url: &str) -> String,
    headers: fn(&Llm) -> Vec<(&'static str, String)>,
    request: fn(&ChatModel, &Turn<'_>) -> Value,
    /// What answers the calls of one turn, in the history.
    results: fn(&[ToolResult]) -> Vec<Value>,
    /// Reads the body of a successful response.
    completion: fn(body: &[u8], section: &str) -> Result<Completion, Fault>,
}

/// What each API makes of the body of a successful response.
#[cfg(any(test, fuzzing))]
pub(crate) fn completions(body: &[u8]) -> [Result<Completion, Fault>; 4] {
    [&openai::OPENAI, &responses::RESPONSES, &anthropic::MESSAGES, &ollama::CHAT]
        .map(|it| (it.completion)(body, "llm"))
}

pub(crate) struct ChatModel {
    pub(crate) service: Service,
    dialect: &'static Dialect,
    section: &'static str,
    pub(crate) settings: Llm,
    /// Whether the server has asked for `max_completion_tokens` in place of `max_tokens`.
    refuses_max_tokens: AtomicBool,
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
            Provider::OpenAi if settings.api == Api::Responses => &responses::RESPONSES,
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
            headers: (dialect.headers)(&settings),
            api_key_env: settings.api_key_env.as_ref(),
            usual_variable,
            timeout_seconds: settings.timeout_seconds,
            max_retries: settings.max_retries,
        };
        let tariff = Tariff {
            input_per_million: settings.input_usd_per_mtok,
            cached_input_per_million: settings.cached_input_usd_per_mtok,
            output_per_million: settings.output_usd_per_mtok,
            reports_cost: settings.provider == Provider::OpenRouter,
            token_count_factor: settings.token_count_factor,
            max_output_tokens: settings.max_output_tokens.get(),
        };
        let model = settings.model.clone().ok_or(SetupError::Setting { section, key: "model" })?;
        let service = Service::new(Endpoint::new(connection, wiring.env)?, model, tariff, wiring);
        Ok(Self { service, dialect, section, settings, refuses_max_tokens: AtomicBool::new(false) })
    }

    pub(crate) fn endpoint(&self) -> &Endpoint {
        &self.service.endpoint
    }

    /// The model's answer, as `read` understands it.
    pub(crate) async fn ask<T>(
        &self,
        Question { purpose, prompt, schema }: Question<'_>,
        meter: &Meter,
        read: impl Fn(&str) -> Result<T, String>,
    ) -> Result<T, CallFailure> {
        let turn = Turn { purpose, prompt, form: Form::Schema(&schema), history: &[], said: &[] };
        let order = self.order(&turn);
        self.service.call(&order, meter, self.pay_for(&turn, &order, meter), read).await
    }

    pub(crate) fn order(&self, turn: &Turn<'_>) -> Order {
        let body = (self.dialect.request)(self, turn).to_string();
        Order { purpose: turn.purpose, body, prompt_bytes: turn.bytes() }
    }

    pub(crate) fn results(&self, results: &[ToolResult]) -> Vec<Value> {
        (self.dialect.results)(results)
    }

    /// Sends the `order` for `turn`.
    pub(crate) async fn pay_for(
        &self,
        turn: &Turn<'_>,
        order: &Order,
        meter: &Meter,
    ) -> Result<Answered, Fault> {
        let texts = [&turn.prompt.texts(), turn.said].concat();
        let unwrap = |response: &Response| {
            if !response.status.is_success() {
                return Err(fault::of_response(response, self.section));
            }
            let mut completion = (self.dialect.completion)(&response.body, self.section)?;
            let was_cut =
                |&reported: &u64| tokens::was_cut(reported, &texts, self.is_self_hosted());
            if let Some(reported) = completion.usage.input_tokens.filter(was_cut) {
                completion.reply = Err(Fault::TooLong(format!(
                    "the server silently cut the prompt to {reported} tokens; give it a larger context"
                )));
            }
            Ok(completion)
        };
        let renamed = || {
            let body = openai::with_max_completion_tokens((self.dialect.request)(self, turn))?;
            Some(Order { body: body.to_string(), ..*order })
        };
        let known = self.refuses_max_tokens.load(Ordering::Relaxed).then(renamed).flatten();
        match self.service.pay_for(known.as_ref().unwrap_or(order), meter, unwrap).await {
            // Only the answer tells, since one host serves models of both kinds.
            Err(Fault::Rejected(cause))
                if known.is_none() && cause.contains("max_completion_tokens") =>
            {
                let order = renamed().ok_or(Fault::Rejected(cause))?;
                self.refuses_max_tokens.store(true, Ordering::Relaxed);
                self.service.pay_for(&order, meter, unwrap).await
            }
            answer => answer,
        }
    }

    /// `schema` as this provider takes it.
    fn fitted(&self, schema: &Value) -> Value {
        let mut schema = schema.clone();
        if !self.is_self_hosted() {
            remove_bounds(&mut schema);
        }
        schema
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
