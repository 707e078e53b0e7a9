//! The way of every paid call: the cache, the budget, the provider, the meter.

use std::sync::Arc;
use std::time::{Duration, Instant};

use serde::{Deserialize, Serialize};
use tokio::sync::Semaphore;
use werkrevisor_core::internal::config::Environment;
use werkrevisor_core::internal::text::shorten;
use werkrevisor_core::{Call, CallFailure, Meter, Purpose, Usd};

use crate::cache::{Cache, CacheKey};
use crate::endpoint::{Endpoint, Fault, Response};
use crate::tokens;

/// Providers limit the rate, so no more calls than this wait at one of them.
const MAX_CONCURRENT_CALLS: usize = 16;
/// How often a call asks the budget again while those under way might use it up.
const BUDGET_PATIENCE: Duration = Duration::from_millis(100);

/// What a frontend brings to every client.
pub(crate) struct Wiring<'a> {
    pub(crate) env: Environment<'a>,
    pub(crate) cache: Option<Arc<dyn Cache>>,
}

/// What a model's tokens cost, as far as the config tells.
#[derive(Clone, Copy)]
pub(crate) struct Tariff {
    pub(crate) input_per_million: Option<Usd>,
    pub(crate) output_per_million: Option<Usd>,
    /// Whether the provider reports the cost of each call, so that ours is only an estimate.
    pub(crate) reports_cost: bool,
    pub(crate) token_count_factor: f64,
    pub(crate) max_output_tokens: u32,
}

/// One request, ready to send.
pub(crate) struct Order {
    pub(crate) purpose: Purpose,
    pub(crate) body: String,
    pub(crate) prompt_bytes: usize,
}

/// What a provider answered, in the same shape for each.
pub(crate) struct Completion {
    pub(crate) model: Option<String>,
    pub(crate) usage: ReportedUsage,
    /// The text of an answer that the model finished by itself.
    pub(crate) text: Result<String, Fault>,
}

/// The provider's figures. Each is `None` if it is missing or malformed.
#[derive(Clone, Copy, Default)]
pub(crate) struct ReportedUsage {
    pub(crate) input_tokens: Option<u64>,
    pub(crate) output_tokens: Option<u64>,
    pub(crate) cost: Option<Usd>,
}

/// An entry of the cache. Fields may only be added, with a default.
#[derive(Serialize, Deserialize)]
struct Answered {
    model: String,
    text: String,
}

/// One model at one provider.
pub(crate) struct Service {
    pub(crate) endpoint: Endpoint,
    pub(crate) model: String,
    tariff: Tariff,
    cache: Option<Arc<dyn Cache>>,
    slots: Semaphore,
}

impl Service {
    pub(crate) fn new(
        endpoint: Endpoint,
        model: String,
        tariff: Tariff,
        wiring: &Wiring<'_>,
    ) -> Self {
        let slots = Semaphore::new(MAX_CONCURRENT_CALLS);
        Self { endpoint, model, tariff, cache: wiring.cache.clone(), slots }
    }

    /// The answer to `order`. `unwrap` knows the provider's API, and `read` the model's answer.
    ///
    /// An answer that `read` refuses is not kept in the cache, unless it is a selection: a second
    /// try at that would change the prompt of the review, and with it perhaps the colour.
    pub(crate) async fn call<T>(
        &self,
        order: &Order,
        meter: &Meter,
        unwrap: impl Fn(&Response) -> Result<Completion, Fault>,
        read: impl Fn(&str) -> Result<T, String>,
    ) -> Result<T, CallFailure> {
        let cache = self
            .cache
            .as_ref()
            .map(|it| (it, CacheKey::new(self.endpoint.url().as_str(), &order.body)));
        let read = |text: &str| {
            read(text).map_err(|why| {
                CallFailure::Failed(format!("the model's answer is not usable: {why}"))
            })
        };
        let is_kept =
            |answer: &Result<T, CallFailure>| answer.is_ok() || order.purpose == Purpose::Excerpt;
        if let Some((cache, key)) = &cache
            && let Some(entry) = cache.get(key).await
            && let Ok(Answered { model, text }) = serde_json::from_str(&entry)
            && let Some(answer) = Some(read(&text)).filter(is_kept)
        {
            let mut call = Call::new(order.purpose, model);
            call.cached = true;
            meter.record(call);
            return answer;
        }
        let answered = self.pay_for(order, meter, unwrap).await?;
        let answer = read(&answered.text);
        if let (Some((cache, key)), Ok(entry), true) =
            (&cache, serde_json::to_string(&answered), is_kept(&answer))
        {
            cache.put(key, &entry).await;
        }
        answer
    }

    async fn pay_for(
        &self,
        order: &Order,
        meter: &Meter,
        unwrap: impl Fn(&Response) -> Result<Completion, Fault>,
    ) -> Result<Answered, CallFailure> {
        let _slot = self.slots.acquire().await;
        let Tariff {
            input_per_million, output_per_million, reports_cost, max_output_tokens, ..
        } = self.tariff;
        let is_unpriced = reports_cost && input_per_million.is_none();
        let least = self.priced(order, ReportedUsage::default(), 0, Instant::now()).cost_usd;
        let answer = output_per_million.unwrap_or_default().for_tokens(max_output_tokens.into());
        let _admission = loop {
            match meter.admit(least, if is_unpriced { Usd::MAX } else { least + answer }).await? {
                Some(admission) => break admission,
                None => tokio::time::sleep(BUDGET_PATIENCE).await,
            }
        };
        let started = Instant::now();
        let record = |call: Call| {
            if is_unpriced && call.estimated && call.cost_usd == Usd::ZERO {
                meter.note_unknown_cost();
            }
            meter.record(call);
        };
        let accept = |response: &Response| {
            let Completion { model, mut usage, text } = unwrap(response)?;
            usage.input_tokens.take_if(|tokens| *tokens == 0);
            let mut call = self.priced(order, usage, text.as_ref().map_or(0, String::len), started);
            if let Some(model) = model.filter(|model| !model.is_empty()) {
                call.model = shorten(&self.endpoint.without_key(model), 100).into_owned();
            }
            let model = call.model.clone();
            record(call);
            Ok(Answered { model, text: self.endpoint.without_key(text?) })
        };
        self.endpoint.post(&order.body, accept).await.map_err(|fault| match fault {
            Fault::TooLong(cause) => CallFailure::TooLong(cause),
            Fault::Passing(cause) | Fault::Final(cause) => CallFailure::Failed(cause),
            Fault::Lost(cause) => {
                record(self.priced(order, ReportedUsage::default(), 0, started));
                CallFailure::Failed(cause)
            }
        })
    }

    /// The call by the provider's figures, with our estimate for each that is missing.
    fn priced(
        &self,
        order: &Order,
        usage: ReportedUsage,
        answer_bytes: usize,
        started: Instant,
    ) -> Call {
        let Tariff {
            input_per_million, output_per_million, reports_cost, token_count_factor, ..
        } = self.tariff;
        let estimate = |bytes| tokens::estimate(bytes, token_count_factor);
        let mut call = Call::new(order.purpose, &self.model);
        call.input_tokens = usage.input_tokens.unwrap_or_else(|| estimate(order.prompt_bytes));
        call.output_tokens = usage.output_tokens.unwrap_or_else(|| estimate(answer_bytes));
        call.cost_usd = usage.cost.unwrap_or_else(|| {
            input_per_million.unwrap_or_default().for_tokens(call.input_tokens)
                + output_per_million.unwrap_or_default().for_tokens(call.output_tokens)
        });
        call.estimated = usage.input_tokens.and(usage.output_tokens).is_none()
            || (reports_cost && usage.cost.is_none());
        call.milliseconds = started.elapsed().as_millis().try_into().unwrap_or(u64::MAX);
        call
    }
}

/// An amount of money in a provider's answer.
pub(crate) fn amount(value: &serde_json::Value) -> Option<Usd> {
    Usd::try_from(value.as_f64()?).ok()
}
