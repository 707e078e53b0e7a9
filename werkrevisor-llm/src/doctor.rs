//! One tiny real call to each configured model, to see that it would work.

use futures_util::future::join_all;
use serde_json::{Value, json};
use werkrevisor_core::internal::config::{Config, Environment, HostConfig, ModelApi, UsedModel};
use werkrevisor_core::internal::{Diagnosis, Health};
use werkrevisor_core::{CallFailure, Meter, Purpose, Redactor};

use crate::chat::{ChatModel, Form, Question, Turn};
use crate::conversation::{self, WITHOUT_TOOLS};
use crate::endpoint::Endpoint;
use crate::json_answer::{self, object_schema};
use crate::judge::Jev;
use crate::prompt::Prompt;
use crate::service::Wiring;
use crate::{SetupError, answer, tools};

/// Only the schema names this field and its value, so only a server that applies it gets them.
const PROOF: (&str, &str) = ("probe", "schema_applied");

/// Checks the key and the answer of every model that `host` uses, for any repository.
///
/// The calls run at once, and past the cache and the budgets.
pub async fn doctor(
    host: &HostConfig,
    env: Environment<'_>,
    redactor: &dyn Redactor,
) -> Vec<Diagnosis> {
    let mut models: Vec<(_, _, UsedModel)> = Vec::new();
    for (repository, config) in host.scopes() {
        for model in config.used_models() {
            if !models.iter().any(|(.., known)| *known == model) {
                models.push((repository, config, model));
            }
        }
    }
    let wiring = &Wiring { env, cache: None };
    let probes = models.iter().map(|(repository, config, model)| async move {
        let checks = check(model, config, wiring, redactor).await;
        checks.into_iter().map(|check| check.for_repository(*repository))
    });
    join_all(probes).await.into_iter().flatten().collect()
}

enum Client {
    Chat(Box<ChatModel>),
    Jev(Box<Jev>),
}

impl Client {
    fn endpoint(&self) -> &Endpoint {
        match self {
            Self::Chat(model) => model.endpoint(),
            Self::Jev(jev) => jev.endpoint(),
        }
    }
}

async fn check(
    model: &UsedModel,
    config: &Config,
    wiring: &Wiring<'_>,
    redactor: &dyn Redactor,
) -> Vec<Diagnosis> {
    let about = |part: &str, status, message: String| {
        Diagnosis::new(status, format!("{} {part}", model.purpose.as_str()), message)
    };
    let client = match &model.api {
        ModelApi::Chat(llm) => {
            ChatModel::new(model.section, llm.clone(), wiring).map(Box::new).map(Client::Chat)
        }
        ModelApi::Jev(_) => Jev::new(config, wiring).map(Box::new).map(Client::Jev),
    };
    let client = match client {
        Ok(client) => client,
        Err(error) => {
            let part = if matches!(error, SetupError::Setting { .. }) { "model" } else { "key" };
            return vec![about(part, Health::Failed, error.to_string())];
        }
    };
    let endpoint = client.endpoint();
    let key =
        endpoint.key_variable().map(|name| about("key", Health::Ok, format!("{name} is set")));

    let meter = Meter::default();
    let (outcome, proof) = match &client {
        Client::Chat(chat) if chat.settings.explore => {
            (call_a_tool(chat, model.purpose, &meter, redactor).await, "calls a tool")
        }
        Client::Chat(chat) => {
            (ask(chat, model.purpose, &meter, redactor).await, "follows a schema")
        }
        Client::Jev(jev) => (jev.probe(&meter, redactor).await, "rates a finding"),
    };
    let (host, usage) = (endpoint.url().authority(), meter.usage());
    let (status, message) = match outcome {
        Ok(()) => {
            let (name, time) =
                usage.calls.last().map_or(("", 0), |it| (&it.model, it.milliseconds));
            // Two configured models may answer under one name, and each needs a line of its own.
            let configured = match &model.api {
                ModelApi::Chat(llm) => llm.model.as_deref(),
                ModelApi::Jev(classifier) => classifier.model.as_deref(),
            };
            let alias = configured.filter(|configured| *configured != name);
            let name = alias.map_or_else(|| name.to_owned(), |alias| format!("{alias} ({name})"));
            (Health::Ok, format!("{name} at {host} {proof} ({time} ms, {})", usage.cost_usd))
        }
        Err(failure) => {
            let (cause, section) = (failure.to_string(), model.section);
            let advice =
                format!("; check [{section}] base_url and model, and that the server is up");
            let names_way_out = cause.contains(&format!("[{section}]"))
                || cause.contains(WITHOUT_TOOLS)
                || !usage.calls.is_empty();
            (Health::Failed, if names_way_out { cause } else { cause + &advice })
        }
    };
    key.into_iter().chain([about("model", status, message)]).collect()
}

async fn ask(
    model: &ChatModel,
    purpose: Purpose,
    meter: &Meter,
    redactor: &dyn Redactor,
) -> Result<(), CallFailure> {
    let (field, value) = PROOF;
    let system = "This is a test of the connection.\n".to_owned();
    let user = "Answer with the JSON object that the response format asks for.\n".to_owned();
    let prompt = Prompt::new(system, werkrevisor_core::Redacted::new(user, redactor), redactor);
    let schema = object_schema([(field, json!({"type": "string", "enum": [value]}))]);
    let read = |answer: &str| {
        let answer: Value = json_answer::parse(answer).unwrap_or_default();
        let is_proof = answer[field].as_str().is_some_and(|it| it.eq_ignore_ascii_case(value));
        is_proof.then_some(()).ok_or_else(|| {
            "it ignores the JSON schema; use a model and a provider with structured output"
                .to_owned()
        })
    };
    model.ask(Question { purpose, prompt: &prompt, schema }, meter, read).await
}

/// One turn with the real tools, since a server may refuse just their schemas.
async fn call_a_tool(
    model: &ChatModel,
    purpose: Purpose,
    meter: &Meter,
    redactor: &dyn Redactor,
) -> Result<(), CallFailure> {
    let system = "This is a test of the connection.\n".to_owned();
    let user = "Search for the text \"TODO\", with the tool `search`.\n".to_owned();
    let prompt = Prompt::new(system, werkrevisor_core::Redacted::new(user, redactor), redactor);
    let tools = tools::definitions(answer::schema(&[]));
    let turn =
        Turn { purpose, prompt: &prompt, form: Form::Tools(&tools), history: &[], said: &[] };
    let answered = model.pay_for(&turn, &model.order(&turn), meter).await;
    let calls = answered.map_err(conversation::of_first_turn)?.reply.calls;
    let has_called = calls.iter().any(|call| tools.iter().any(|tool| tool.name == call.name));
    has_called
        .then_some(())
        .ok_or_else(|| CallFailure::Failed(format!("it calls no tool; {WITHOUT_TOOLS}")))
}
