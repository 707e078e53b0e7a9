//! Jev, and the other models behind `/v1/systemone`.

use serde::Deserialize;
use serde_json::{Map, Value, json};
use werkrevisor_core::config::Config;
use werkrevisor_core::{CallFailure, Judgment, Meter, Purpose, Redacted, Redactor, Usd};

use super::State;
use super::questions::{OF_FINDING, Query, Scale};
use crate::chat::without_version;
use crate::completion::{Completion, Reply, ReportedUsage, amount};
use crate::endpoint::{Connection, Endpoint, Fault, Response};
use crate::service::{Order, Service, Tariff, Wiring};
use crate::{SetupError, fault};

const SECTION: &str = "classifier";
const HOME: &str = "https://api.typesafe.ai";
const MODEL: &str = "jev-1.13.0";
/// Each of the two refuses the other's name.
const MODEL_AT_OPENROUTER: &str = "typesafe/jev-1.13";
/// Jev 1.13's price for a million prompt tokens. Its answers are free.
const LIST_PRICE: f64 = 0.042;
/// An answer is a few numbers.
const MAX_OUTPUT_TOKENS: u32 = 200;

pub(crate) struct Jev {
    service: Service,
    through_openrouter: bool,
}

impl Jev {
    pub(crate) fn new(config: &Config, wiring: &Wiring<'_>) -> Result<Self, SetupError> {
        let settings = &config.classifier;
        let base_url = without_version(settings.base_url.as_ref().map_or(HOME, |url| url.as_str()));
        let through_openrouter = base_url == "https://openrouter.ai/api";
        let usual_variable = match base_url {
            HOME => Some("TYPESAFE_API_KEY"),
            _ => through_openrouter.then_some("OPENROUTER_API_KEY"),
        };
        let connection = Connection {
            section: SECTION,
            url: format!("{base_url}/v1/systemone"),
            headers: Vec::new(),
            api_key_env: settings.api_key_env.as_ref(),
            usual_variable,
            timeout_seconds: settings.timeout_seconds,
            max_retries: settings.max_retries,
        };
        let usual_model = if through_openrouter { MODEL_AT_OPENROUTER } else { MODEL };
        let model = settings.model.clone().unwrap_or_else(|| usual_model.to_owned());
        let list_price = if model.contains("jev-") { Usd::try_from(LIST_PRICE).ok() } else { None };
        let tariff = Tariff {
            input_per_million: settings.input_usd_per_mtok.or(list_price),
            cached_input_per_million: None,
            output_per_million: settings.output_usd_per_mtok,
            reports_cost: through_openrouter,
            token_count_factor: config.llm.token_count_factor,
            max_output_tokens: MAX_OUTPUT_TOKENS,
        };
        Ok(Self {
            service: Service::new(Endpoint::new(connection, wiring.env)?, model, tariff, wiring),
            through_openrouter,
        })
    }

    pub(crate) fn endpoint(&self) -> &Endpoint {
        &self.service.endpoint
    }

    /// Asks the real questions about a tiny finding, and takes any answer that is in range.
    pub(crate) async fn probe(
        &self,
        meter: &Meter,
        redactor: &dyn Redactor,
    ) -> Result<(), CallFailure> {
        let [finding, code] = ["It divides by zero.", "1 share = 1 / 0"]
            .map(|text| Redacted::new(text.into(), redactor));
        let read = |values: Option<Vec<f64>>| match values.as_deref() {
            Some(&[real, severity]) if Judgment::new(real, severity).is_some() => Ok(()),
            _ => Err(format!("a value is missing or out of range; check [{SECTION}] model")),
        };
        self.ask([("finding", &finding), ("code", &code)], OF_FINDING, meter, read).await
    }

    pub(super) async fn ask<T>(
        &self,
        state: State<'_>,
        queries: &[Query],
        meter: &Meter,
        read: impl Fn(Option<Vec<f64>>) -> Result<T, String>,
    ) -> Result<T, CallFailure> {
        let mut body = json!({
            "model": self.service.model,
            "state": Map::from_iter(state.map(|(name, text)| (name.to_owned(), json!(text.as_str())))),
            "questions": Map::from_iter(queries.iter().map(|query| (query.key.to_owned(), question(query)))),
        });
        if self.through_openrouter {
            body["provider"] = json!({"data_collection": "deny"});
        }
        let body = body.to_string();
        let order = Order { purpose: Purpose::Judge, prompt_bytes: body.len(), body };
        let paying = self.service.pay_for(&order, meter, completion);
        self.service.call(&order, meter, paying, |answers| read(values(answers, queries))).await
    }
}

/// The number for each of `queries`, unless one is missing.
pub(super) fn values(answers: &str, queries: &[Query]) -> Option<Vec<f64>> {
    let answers: Value = serde_json::from_str(answers).ok()?;
    queries.iter().map(|query| answers[query.key][type_of(query)].as_f64()).collect()
}

/// The API's name for the kind of question, which is also the key of its value in the answer.
fn type_of(query: &Query) -> &'static str {
    match query.scale {
        Scale::YesOrNo { .. } => "noul",
        Scale::Levels(_) => "score",
    }
}

fn question(query: &Query) -> Value {
    let criteria = match query.scale {
        Scale::YesOrNo { yes, no } => json!({"true": yes, "false": no}),
        Scale::Levels(levels) => json!(levels),
    };
    json!({"type": type_of(query), "instructions": query.text, "criteria": criteria})
}

fn completion(response: &Response) -> Result<Completion, Fault> {
    #[derive(Deserialize)]
    struct Body {
        model: Option<String>,
        answers: Option<Value>,
        error: Option<Value>,
        #[serde(default)]
        usage: Value,
    }
    if !response.status.is_success() {
        return Err(fault::of_response(response, SECTION));
    }
    let body: Body =
        serde_json::from_slice(&response.body).map_err(|_| fault::wrong_shape(SECTION))?;
    if let Some(error) = &body.error {
        return Err(fault::of_embedded_error(error, SECTION));
    }
    let usage = ReportedUsage {
        input_tokens: body.usage["input_tokens"].as_u64(),
        output_tokens: body.usage["output_tokens"].as_u64(),
        cost: amount(&body.usage["cost"]),
        ..ReportedUsage::default()
    };
    let text = body.answers.ok_or_else(|| fault::wrong_shape(SECTION))?.to_string();
    Ok(Completion { model: body.model, usage, reply: Ok(Reply { text, ..Reply::default() }) })
}

#[cfg(test)]
mod tests {
    use werkrevisor_core::config::HostConfig;

    use super::*;

    #[test]
    fn the_default_model_has_the_name_that_its_server_knows() {
        let models = [HOME, "https://openrouter.ai/api/v1"].map(|url| {
            let host = HostConfig::parse("", &format!("classifier.base_url = '{url}'")).unwrap();
            let wiring = Wiring { env: &|_| Some("key".into()), cache: None };
            Jev::new(host.config(), &wiring).unwrap().service.model
        });
        assert_eq!(models, ["jev-1.13.0", "typesafe/jev-1.13"]);
    }
}
