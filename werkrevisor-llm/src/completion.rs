//! What a provider answered, in the same shape for each.

use serde::{Deserialize, Serialize};
use serde_json::Value;
use werkrevisor_core::Usd;

use crate::endpoint::Fault;

pub(crate) struct Completion {
    pub(crate) model: Option<String>,
    pub(crate) usage: ReportedUsage,
    /// An answer that the model finished by itself.
    pub(crate) reply: Result<Reply, Fault>,
}

/// What a model said in one call.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct Reply {
    pub(crate) text: String,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub(crate) calls: Vec<ToolCall>,
    /// The same as the provider sent it, to be sent back untouched. Types would lose its signatures.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub(crate) raw: Vec<Value>,
}

impl Reply {
    /// Of what the model wrote, without its reasoning.
    pub(crate) fn bytes(&self) -> usize {
        self.text.len() + self.calls.iter().map(|call| call.arguments.len()).sum::<usize>()
    }
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct ToolCall {
    pub(crate) id: String,
    pub(crate) name: String,
    /// Meant to be a JSON object.
    pub(crate) arguments: String,
}

impl ToolCall {
    /// A broken call needs its answer too, so its parts are read loosely.
    pub(crate) fn new(id: &Value, name: &Value, arguments: &Value) -> Self {
        let text = |value: &Value| match value {
            Value::Null => String::new(),
            Value::String(text) => text.clone(),
            other => other.to_string(),
        };
        Self { id: text(id), name: text(name), arguments: text(arguments) }
    }
}

/// The provider's figures. Each is `None` if it is missing or malformed.
#[derive(Clone, Copy, Default)]
pub(crate) struct ReportedUsage {
    pub(crate) input_tokens: Option<u64>,
    /// Those of them that came from the provider's cache.
    pub(crate) cached_tokens: Option<u64>,
    /// Those that went into a cache that costs a quarter more.
    pub(crate) surcharged_tokens: Option<u64>,
    pub(crate) output_tokens: Option<u64>,
    pub(crate) cost: Option<Usd>,
}

/// An amount of money in a provider's answer.
pub(crate) fn amount(value: &Value) -> Option<Usd> {
    Usd::try_from(value.as_f64()?).ok()
}
