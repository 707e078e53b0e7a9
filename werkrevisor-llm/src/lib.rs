//! Model review for the werkrevisor review gate: context, prompts, chat clients, judges and the
//! answer cache.
//!
//! [`equip`] gives a reviewer the models that its config names. Calls need a Tokio runtime with its
//! I/O and time drivers.

mod answer;
mod cache;
mod chat;
mod completion;
mod context;
mod conversation;
mod disk_cache;
mod doctor;
mod earlier;
mod endpoint;
mod fault;
#[cfg(any(test, fuzzing))]
pub mod fuzzing;
mod json_answer;
mod judge;
mod line_set;
mod listing;
mod probes;
mod prompt;
mod reading;
mod review_model;
mod selector;
mod service;
mod setup_error;
mod split;
mod symbols;
mod tokens;
mod tools;

use std::sync::Arc;

pub use cache::{Cache, CacheKey};
pub use disk_cache::DiskCache;
pub use doctor::doctor;
pub use prompt::Prompt;
pub use review_model::prompts;
pub use setup_error::SetupError;
use werkrevisor_core::Reviewer;
use werkrevisor_core::internal::config::{Environment, Mode};

/// `reviewer` with the models that its `[engine] mode` asks for, and their keys from `env`.
///
/// Nothing is sent yet, so a missing key shows before any call.
pub fn equip(
    reviewer: Reviewer,
    env: Environment<'_>,
    cache: Option<Arc<dyn Cache>>,
) -> Result<Reviewer, SetupError> {
    let config = reviewer.host().config().clone();
    if config.engine.mode == Mode::Rules {
        return Ok(reviewer);
    }
    let wiring = service::Wiring { env, cache };
    let reviewer = reviewer.with_model(Arc::new(review_model::ReviewModel::new(&config, &wiring)?));
    Ok(match config.engine.mode {
        Mode::Combined => reviewer.with_judge(Arc::new(judge::ModelJudge::new(&config, &wiring)?)),
        _ => reviewer,
    })
}
