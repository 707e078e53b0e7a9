//! What a review spent.

mod money;
mod tool_use;

pub use money::{InvalidAmount, Usd};
use serde::{Deserialize, Serialize};
pub use tool_use::ToolUse;

/// The calls of one review and their cost.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Usage {
    /// The sum over all calls.
    pub cost_usd: Usd,
    /// Every call that was answered, whether or not the answer was usable.
    pub calls: Vec<Call>,
}

impl From<Vec<Call>> for Usage {
    fn from(calls: Vec<Call>) -> Self {
        Self { cost_usd: calls.iter().map(|call| call.cost_usd).sum(), calls }
    }
}

/// One call to a model.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Call {
    /// What it was for.
    pub purpose: Purpose,
    /// The model that answered, by the provider's word.
    pub model: String,
    /// The tokens of the prompt.
    pub input_tokens: u64,
    /// The tokens of the answer, reasoning included.
    pub output_tokens: u64,
    /// What it cost.
    pub cost_usd: Usd,
    /// Whether tokens or cost are our estimate, because the provider's figures were unusable.
    pub estimated: bool,
    /// Whether the answer came from the cache, so that nothing was sent or paid.
    pub cached: bool,
    /// How long it took, retries included.
    pub milliseconds: u64,
}

impl Call {
    /// A call that used no tokens, money or time.
    pub fn new(purpose: Purpose, model: impl Into<String>) -> Self {
        Self {
            purpose,
            model: model.into(),
            input_tokens: 0,
            output_tokens: 0,
            cost_usd: Usd::ZERO,
            estimated: false,
            cached: false,
            milliseconds: 0,
        }
    }
}

/// What a call was for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Purpose {
    /// Selecting the excerpt of a large file.
    Excerpt,
    /// Reviewing the change.
    Review,
    /// Rating a finding or a PR document.
    Judge,
    /// Proposing probes, or reading the reports of the checks.
    Checks,
}

impl Purpose {
    /// The word that reports use.
    pub fn as_str(self) -> &'static str {
        match self {
            Self::Excerpt => "excerpt",
            Self::Review => "review",
            Self::Judge => "judge",
            Self::Checks => "checks",
        }
    }
}
