//! The sections that say which models are asked. All are host-only.

use std::num::NonZeroU32;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::values::{BaseUrl, EnvName, between, positive};
use crate::Usd;

/// `[engine]`
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct Engine {
    /// Who reviews.
    pub mode: Mode,
}

/// Who reviews.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Mode {
    /// The rules alone.
    #[default]
    Rules,
    /// The rules and the review model.
    Llm,
    /// The rules, the review model and the judge.
    Combined,
}

/// The API that a chat model is reached through.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Provider {
    /// OpenRouter.
    #[default]
    OpenRouter,
    /// OpenAI, or any server that is compatible with it.
    OpenAi,
    /// Anthropic's Messages API.
    Anthropic,
    /// Ollama's own API.
    Ollama,
}

/// Which of OpenAI's two APIs is spoken.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Api {
    /// Chat completions.
    #[default]
    Chat,
    /// The Responses API, which OpenAI's current models need for tools.
    Responses,
}

/// `[llm]`
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct Llm {
    /// The API.
    pub provider: Provider,
    /// For the provider `openai`.
    pub api: Api,
    /// Where the API is. Unset: the provider's own address.
    pub base_url: Option<BaseUrl>,
    /// The model's name at the provider.
    pub model: Option<String>,
    /// The name of the environment variable that holds the key. A local server needs none.
    pub api_key_env: Option<EnvName>,
    /// For a key of Anthropic that belongs to no workspace.
    pub workspace_id: Option<String>,
    /// Whether the model may look things up in the repository.
    pub explore: bool,
    /// The most calls of one conversation with `explore`.
    pub max_turns: NonZeroU32,
    /// Whether what would be GREEN is reviewed once more, without title and description.
    pub second_look: bool,
    /// The reasoning effort, in the provider's word.
    pub effort: Option<String>,
    /// The largest prompt of one call.
    pub max_input_tokens: NonZeroU32,
    /// The largest answer of one call, reasoning included.
    pub max_output_tokens: NonZeroU32,
    /// The most calls that one diff is split into.
    pub max_calls: NonZeroU32,
    /// The model's tokens for every four bytes of prompt.
    #[serde(deserialize_with = "between::<_, 1, 100>")]
    pub token_count_factor: f64,
    /// The time for one call, with all its retries.
    pub timeout_seconds: NonZeroU32,
    /// How often a call is repeated after a passing fault.
    pub max_retries: u8,
    /// The price of a million prompt tokens.
    pub input_usd_per_mtok: Option<Usd>,
    /// The price of a million prompt tokens from the provider's cache. Unset: that of the others.
    pub cached_input_usd_per_mtok: Option<Usd>,
    /// The price of a million answer tokens.
    pub output_usd_per_mtok: Option<Usd>,
}

impl Default for Llm {
    fn default() -> Self {
        Self {
            provider: Provider::default(),
            base_url: None,
            model: None,
            api: Api::default(),
            api_key_env: None,
            workspace_id: None,
            explore: false,
            max_turns: positive(20),
            second_look: false,
            effort: None,
            cached_input_usd_per_mtok: None,
            max_input_tokens: positive(180_000),
            max_output_tokens: positive(16_000),
            max_calls: positive(32),
            token_count_factor: 1.55,
            timeout_seconds: positive(300),
            max_retries: 2,
            input_usd_per_mtok: None,
            output_usd_per_mtok: None,
        }
    }
}

impl Llm {
    /// Whether the provider reports what a call costs, or the config has both prices.
    pub fn has_known_cost(&self) -> bool {
        self.provider == Provider::OpenRouter
            || self.input_usd_per_mtok.and(self.output_usd_per_mtok).is_some()
    }
}
