//! The way of every paid call: the cache, the budget, the provider, the meter.

use std::sync::Arc;
use std::time::{Duration, Instant};

use serde::{Deserialize, Serialize};
use tokio::sync::Semaphore;
use werkrevisor_core::internal::config::Environment;
use werkrevisor_core::internal::text::shorten;
use werkrevisor_core::{Call, CallFailure, Meter, Purpose, Usd};

use crate::cache::{Cache, CacheKey};
use crate::completion::{Completion, Reply, ReportedUsage};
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
    pub(crate) cached_input_per_million: Option<Usd>,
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

/// An entry of the cache. Fields may only be added, with a default.
#[derive(Default, Serialize, Deserialize)]
pub(crate) struct Answered {
    model: String,
    #[serde(flatten)]
    pub(crate) reply: Reply,
    /// Whether this request was never sent, because its conversation was out of time.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub(crate) was_too_late: bool,
    #[serde(skip)]
    pub(crate) cost: Usd,
}

impl Answered {
    pub(crate) fn too_late() -> Self {
        Self { was_too_late: true, ..Self::default() }
    }

    pub(crate) fn as_cached(&self, purpose: Purpose) -> Call {
        let mut call = Call::new(purpose, &self.model);
        call.cached = true;
        call
    }
}

pub(crate) fn unusable(why: &str) -> CallFailure {
    CallFailure::Failed(format!("the model's answer is not usable: {why}"))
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

    /// The answer to `order` as `read` understands it, from the cache or else by `paying`.
    ///
    /// An answer that `read` refuses is not kept in the cache, unless it is a selection: a second
    /// try at that would change the prompt of the review, and with it perhaps the colour.
    pub(crate) async fn call<T>(
        &self,
        order: &Order,
        meter: &Meter,
        paying: impl Future<Output = Result<Answered, Fault>>,
        read: impl Fn(&str) -> Result<T, String>,
    ) -> Result<T, CallFailure> {
        let read = |answered: &Answered| read(&answered.reply.text).map_err(|why| unusable(&why));
        let is_kept =
            |answer: &Result<T, CallFailure>| answer.is_ok() || order.purpose == Purpose::Excerpt;
        let key = self.key(order);
        if let Some(answered) = self.recall(&key).await
            && let Some(answer) = Some(read(&answered)).filter(is_kept)
        {
            meter.record(answered.as_cached(order.purpose));
            return answer;
        }
        let mut answered = paying.await?;
        let answer = read(&answered);
        if is_kept(&answer) {
            answered.reply.raw.clear();
            self.keep(&key, &answered).await;
        }
        answer
    }

    pub(crate) fn key(&self, order: &Order) -> CacheKey {
        CacheKey::new(self.endpoint.url().as_str(), &order.body)
    }

    pub(crate) async fn recall(&self, key: &CacheKey) -> Option<Answered> {
        serde_json::from_str(&self.cache.as_ref()?.get(key).await?).ok()
    }

    pub(crate) async fn keep(&self, key: &CacheKey, answered: &Answered) {
        if let (Some(cache), Ok(entry)) = (&self.cache, serde_json::to_string(answered)) {
            cache.put(key, &self.endpoint.without_key(entry)).await;
        }
    }

    /// What `order` costs before the model has said anything.
    pub(crate) fn least_cost(&self, order: &Order) -> Usd {
        self.priced(order, ReportedUsage::default(), 0, Instant::now()).cost_usd
    }

    /// Sends `order` within the budget. `unwrap` knows the provider's API.
    pub(crate) async fn pay_for(
        &self,
        order: &Order,
        meter: &Meter,
        unwrap: impl Fn(&Response) -> Result<Completion, Fault>,
    ) -> Result<Answered, Fault> {
        let _slot = self.slots.acquire().await;
        let Tariff {
            input_per_million, output_per_million, reports_cost, max_output_tokens, ..
        } = self.tariff;
        let is_unpriced = reports_cost && input_per_million.is_none();
        let least = self.least_cost(order);
        let answer = output_per_million.unwrap_or_default().for_tokens(max_output_tokens.into());
        let _admission = loop {
            let admitted = meter.admit(least, if is_unpriced { Usd::MAX } else { least + answer });
            match admitted.await.map_err(|why| Fault::OverBudget(why.to_string()))? {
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
            let Completion { model, mut usage, reply } = unwrap(response)?;
            usage.input_tokens.take_if(|tokens| *tokens == 0);
            let mut call =
                self.priced(order, usage, reply.as_ref().map_or(0, Reply::bytes), started);
            if let Some(model) = model.filter(|model| !model.is_empty()) {
                call.model = shorten(&self.endpoint.without_key(model), 100).into_owned();
            }
            let (model, cost) = (call.model.clone(), call.cost_usd);
            record(call);
            let mut reply = reply?;
            let arguments = reply.calls.iter_mut().map(|call| &mut call.arguments);
            for text in arguments.chain([&mut reply.text]) {
                *text = self.endpoint.without_key(std::mem::take(text));
            }
            Ok(Answered { model, reply, was_too_late: false, cost })
        };
        self.endpoint.post(&order.body, accept).await.inspect_err(|fault| {
            if matches!(fault, Fault::Lost(_)) {
                record(self.priced(order, ReportedUsage::default(), 0, started));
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
            let price = input_per_million.unwrap_or_default();
            let cached = usage.cached_tokens.unwrap_or(0).min(call.input_tokens);
            price.for_tokens(call.input_tokens - cached)
                + price.for_tokens(usage.surcharged_tokens.unwrap_or(0) / 4)
                + self.tariff.cached_input_per_million.unwrap_or(price).for_tokens(cached)
                + output_per_million.unwrap_or_default().for_tokens(call.output_tokens)
        });
        call.estimated = usage.input_tokens.and(usage.output_tokens).is_none()
            || (reports_cost && usage.cost.is_none());
        call.milliseconds = started.elapsed().as_millis().try_into().unwrap_or(u64::MAX);
        call
    }
}
