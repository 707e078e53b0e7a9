//! The sections of the two models that assist the review model. Both are host-only.

use std::num::NonZeroU32;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::values::{BaseUrl, EnvName, between, positive};
use super::{Llm, Provider};
use crate::Usd;

/// `[classifier]`
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct Classifier {
    /// Who judges.
    pub provider: JudgeProvider,
    /// Where the API is. Unset: `https://api.typesafe.ai` for Jev, else that of `[llm]`.
    pub base_url: Option<BaseUrl>,
    /// The model. Unset: Jev 1.13 for Jev, else that of `[llm]`.
    pub model: Option<String>,
    /// The name of the environment variable that holds the key.
    pub api_key_env: Option<EnvName>,
    /// The time for one call, with all its retries.
    pub timeout_seconds: NonZeroU32,
    /// How often a call is repeated after a passing fault.
    pub max_retries: u8,
    /// The price of a million prompt tokens.
    pub input_usd_per_mtok: Option<Usd>,
    /// The price of a million answer tokens.
    pub output_usd_per_mtok: Option<Usd>,
    /// From this probability on, a PR document that does not state its problem is a hint.
    #[serde(deserialize_with = "between::<_, 0, 10>")]
    pub pr_doc_problem_min: f64,
    /// From this probability on, unclear scenarios in a PR document are a hint.
    #[serde(deserialize_with = "between::<_, 0, 10>")]
    pub pr_doc_scenarios_min: f64,
    /// From this probability on, a PR document that does not match the change is a hint.
    #[serde(deserialize_with = "between::<_, 0, 10>")]
    pub pr_doc_mismatch_min: f64,
}

impl Default for Classifier {
    fn default() -> Self {
        Self {
            provider: JudgeProvider::Jev,
            base_url: None,
            model: None,
            api_key_env: None,
            timeout_seconds: positive(60),
            max_retries: 2,
            input_usd_per_mtok: None,
            output_usd_per_mtok: None,
            pr_doc_problem_min: 0.7,
            pr_doc_scenarios_min: 0.7,
            pr_doc_mismatch_min: 0.7,
        }
    }
}

/// Who judges.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum JudgeProvider {
    /// Jev, or another model behind `/v1/systemone`.
    Jev,
    /// A chat model.
    Llm,
}

impl Classifier {
    /// The settings of the chat model that judges, with those of `llm` for what is unset.
    pub fn chat_model(&self, llm: &Llm) -> Llm {
        let mut chat = llm.moved(None, self.base_url.as_ref(), self.model.as_ref());
        chat.api_key_env = self.api_key_env.clone().or(chat.api_key_env);
        chat.input_usd_per_mtok = self.input_usd_per_mtok.or(chat.input_usd_per_mtok);
        chat.output_usd_per_mtok = self.output_usd_per_mtok.or(chat.output_usd_per_mtok);
        Llm { timeout_seconds: self.timeout_seconds, max_retries: self.max_retries, ..chat }
    }
}

/// `[excerpt]`
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct Excerpt {
    /// How the lines of a file beyond the full-file limits are chosen.
    pub select: Select,
    /// The lines before and after each changed line, beside a selection.
    pub context_lines: u32,
    /// The most lines that a selection may add for one file.
    pub max_lines: u32,
    /// The cheap model that selects.
    pub model: Option<String>,
    /// Its API. Unset, like the four keys below: that of `[llm]`.
    pub provider: Option<Provider>,
    /// Where the API is.
    pub base_url: Option<BaseUrl>,
    /// The name of the environment variable that holds the key.
    pub api_key_env: Option<EnvName>,
    /// The time for one call, with all its retries.
    pub timeout_seconds: Option<NonZeroU32>,
    /// How often a call is repeated after a passing fault.
    pub max_retries: Option<u8>,
    /// The price of a million prompt tokens.
    pub input_usd_per_mtok: Option<Usd>,
    /// The price of a million answer tokens.
    pub output_usd_per_mtok: Option<Usd>,
}

impl Default for Excerpt {
    fn default() -> Self {
        Self {
            select: Select::Context,
            context_lines: 5,
            max_lines: 400,
            model: None,
            provider: None,
            base_url: None,
            api_key_env: None,
            timeout_seconds: None,
            max_retries: None,
            input_usd_per_mtok: None,
            output_usd_per_mtok: None,
        }
    }
}

/// How the lines of an excerpt are chosen.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Select {
    /// A fixed window around each changed line.
    Context,
    /// A cheap model names them.
    Model,
    /// The syntax tree does: enclosing functions, used definitions and callers.
    Symbols,
}

impl Excerpt {
    /// The settings of the chat model that selects, with those of `llm` for what is unset.
    pub fn chat_model(&self, llm: &Llm) -> Llm {
        let chat = llm.moved(self.provider, self.base_url.as_ref(), self.model.as_ref());
        Llm {
            api_key_env: self.api_key_env.clone().or(chat.api_key_env),
            timeout_seconds: self.timeout_seconds.unwrap_or(llm.timeout_seconds),
            max_retries: self.max_retries.unwrap_or(llm.max_retries),
            input_usd_per_mtok: self.input_usd_per_mtok.or(chat.input_usd_per_mtok),
            output_usd_per_mtok: self.output_usd_per_mtok.or(chat.output_usd_per_mtok),
            explore: false,
            ..chat
        }
    }
}

impl Llm {
    /// These settings for another model or address. A key stays with its address, and prices and
    /// effort with their model.
    fn moved(
        &self,
        provider: Option<Provider>,
        base_url: Option<&BaseUrl>,
        model: Option<&String>,
    ) -> Self {
        let mut moved = self.clone();
        if let Some(provider) = provider.filter(|&provider| provider != self.provider) {
            (moved.provider, moved.base_url) = (provider, None);
        }
        moved.base_url = base_url.cloned().or(moved.base_url);
        if (moved.provider, &moved.base_url) != (self.provider, &self.base_url) {
            (moved.api, moved.api_key_env, moved.workspace_id) = Default::default();
        }
        if model.is_some() && model != self.model.as_ref() {
            (moved.model, moved.effort) = (model.cloned(), None);
            (moved.input_usd_per_mtok, moved.output_usd_per_mtok) = (None, None);
            moved.cached_input_usd_per_mtok = None;
        }
        moved
    }
}
