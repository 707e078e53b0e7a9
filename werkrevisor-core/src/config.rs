//! The layered config: defaults, the repository's file, the host's file and its table for one
//! repository.

mod advice;
mod assistants;
mod checks;
mod documents;
mod error;
mod gate;
mod inspect;
mod layer;
mod layers;
mod models;
mod policy;
mod server;
mod spending;
mod starter;
mod values;

use std::path::PathBuf;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

pub use advice::{ModelApi, UsedModel};
pub use assistants::{Classifier, Excerpt, JudgeProvider, Select};
pub use checks::{Checks, HostPattern, Sandboxing, SmokePlan, SmokeRequest};
pub use documents::{PrDocs, Writing};
pub use error::ConfigError;
pub use gate::{ForgeAccess, ForgeKind, GatePolicy, MergeMethod, PathReviewers};
pub use inspect::{DeadPattern, Origin, Setting, schema};
pub use layer::StrayKey;
pub use layers::{HostConfig, RepositoryConfig};
pub use models::{Engine, Llm, Mode, Provider};
pub use policy::{ChangeKinds, Paths, ReviewPolicy, Size};
pub use server::Serving;
pub use spending::{Budget, Caching, Recording};
pub use starter::starter;
pub use values::{BaseUrl, EnvName, Environment};

/// The name of a repository's own config, at its top level.
pub const REPOSITORY_FILE: &str = ".werkrevisor.toml";

/// A larger config is refused.
pub const MAX_BYTES: usize = 1 << 20;

/// How much of a config's file to read: UTF-16 shrinks by half, and must not come out as a cut,
/// valid file.
pub const MAX_FILE_BYTES: usize = 2 * MAX_BYTES + 4;

/// The config of werkrevisor.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct Config {
    /// How large a change may be without a human.
    pub size: Size,
    /// Paths that need a human, or no review.
    pub paths: Paths,
    /// Which files are of which kind, and which kinds need no human.
    pub change_kinds: ChangeKinds,
    /// Which files are PR documents, and what is an open question in them.
    pub pr_docs: PrDocs,
    /// Which files get hints on their writing, and the limits.
    pub writing: Writing,
    /// What the model is told and how its findings count.
    pub review: ReviewPolicy,
    /// What runs in the sandbox.
    pub checks: Checks,
    /// Who reviews. Host-only.
    pub engine: Engine,
    /// The review model. Host-only.
    pub llm: Llm,
    /// The judge of the model's findings. Host-only.
    pub classifier: Classifier,
    /// How excerpts of large files are chosen. Host-only.
    pub excerpt: Excerpt,
    /// What reviews may cost. Host-only.
    pub budget: Budget,
    /// Where answers are kept. Host-only.
    pub cache: Caching,
    /// Where reviews are recorded. Host-only.
    pub usage: Recording,
    /// The box that a change runs in. Host-only.
    pub sandbox: Sandboxing,
    /// Who approves, and what the bot may do. Host-only.
    pub gate: GatePolicy,
    /// The server. Host-only.
    pub server: Serving,
}

impl Config {
    /// Every file and folder that it names.
    fn paths_mut(&mut self) -> impl Iterator<Item = &mut PathBuf> {
        let single = [
            &mut self.cache.dir,
            &mut self.usage.file,
            &mut self.sandbox.dir,
            &mut self.server.data_dir,
        ];
        single.into_iter().flatten().chain(&mut self.sandbox.toolchains)
    }

    /// The first key that does not fit the others, with what is wrong.
    fn conflict(&self) -> Option<(&'static str, String)> {
        self.gate.conflict().or_else(|| self.conflict_of_models())
    }

    fn conflict_of_models(&self) -> Option<(&'static str, String)> {
        if self.engine.mode == Mode::Rules {
            return None;
        }
        let is_blank =
            |model: &Option<String>| model.as_deref().is_none_or(|name| name.trim().is_empty());
        if is_blank(&self.llm.model) {
            return Some(("engine.mode", "this mode needs a model; set [llm] model".into()));
        }
        if self.excerpt.select == Select::Model && is_blank(&self.excerpt.model) {
            return Some((
                "excerpt.select",
                "this selection needs a model; set [excerpt] model".into(),
            ));
        }
        let has_no_price =
            |it: &UsedModel| matches!(&it.api, ModelApi::Chat(llm) if !llm.has_known_cost());
        let section = self.used_models().into_iter().find(has_no_price)?.section;
        let Budget { per_review_usd, per_pr_usd, per_day_usd } = self.budget;
        let budgets = [
            ("budget.per_review_usd", per_review_usd),
            ("budget.per_pr_usd", per_pr_usd),
            ("budget.per_day_usd", per_day_usd),
        ];
        let (key, _) = budgets.into_iter().find(|(_, limit)| limit.is_some())?;
        Some((
            key,
            format!(
                "a budget needs prices; set [{section}] input_usd_per_mtok and output_usd_per_mtok"
            ),
        ))
    }
}

/// Whether a repository's own file may set this key. A new key is host-only until it is listed.
fn repository_may_set(section: &str, key: &str) -> bool {
    match section {
        "review" => matches!(
            key,
            "orange_min_medium"
                | "max_findings"
                | "extra_instructions"
                | "max_full_file_chars"
                | "max_full_files_total_chars"
                | "excerpt_context_lines"
        ),
        "size" | "paths" | "change_kinds" | "pr_docs" | "writing" | "checks" => true,
        _ => false,
    }
}
