//! The layered config: defaults, the repository's file, the host's file and its table for one
//! repository.
//!
//! A [`Config`] shows the sections that a repository may set. The host-only ones are written as
//! TOML like all others, but their Rust types are no API.

mod assistants;
mod checks;
mod custom_rules;
mod dependencies;
mod documents;
mod error;
mod gate;
mod inspect;
mod kinds;
mod layer;
mod layers;
mod models;
mod notify;
pub(crate) mod paths;
mod policy;
mod reader;
mod scope;
mod server;
mod spending;
mod used_models;
mod values;

use std::path::{Path, PathBuf};

pub use checks::{Checks, HostPattern, SmokePlan, SmokeRequest};
pub use dependencies::{Allow, Dependencies};
pub use documents::{PrDocs, Writing};
pub use error::ConfigError;
pub(crate) use internal::*;
pub use layers::HostConfig;
pub use policy::{ChangeKinds, Paths, ReviewPolicy, Size};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// What only [`crate::internal`] shows.
pub(crate) mod internal {
    pub use super::assistants::{Classifier, Excerpt, JudgeProvider, Select};
    pub use super::checks::Sandboxing;
    pub use super::custom_rules::{CustomRule, LinePattern, RuleColour};
    pub use super::dependencies::Registry;
    pub use super::gate::{ForgeAccess, ForgeKind, GatePolicy, MergeMethod, PathReviewers};
    pub use super::inspect::{DeadPattern, Setting, schema};
    pub use super::layer::Origin;
    pub use super::layers::RepositoryConfig;
    pub use super::models::{Api, Engine, Llm, Mode, Provider};
    pub use super::notify::{NoticeFormat, Notify};
    pub use super::reader::StrayKey;
    pub use super::server::Serving;
    pub use super::spending::{Budget, Caching, Recording};
    pub use super::used_models::{ModelApi, UsedModel};
    pub use super::values::*;

    /// A larger config is refused.
    pub const MAX_BYTES: usize = 1 << 20;

    /// How much of a config's file to read: UTF-16 shrinks by half, and must not come out as a cut,
    /// valid file.
    pub const MAX_FILE_BYTES: usize = 2 * MAX_BYTES + 4;
}

/// The name of a repository's own config, at its top level.
pub const REPOSITORY_FILE: &str = ".werkrevisor.toml";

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
    /// Which edits of manifests, lock files and workflows need no human.
    pub dependencies: Dependencies,
    /// A team's own rules. Those of the host and of the repository add up.
    #[doc(hidden)]
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub rules: Vec<CustomRule>,
    /// Which files are PR documents, and what is an open question in them.
    pub pr_docs: PrDocs,
    /// Which files get hints on their writing, and the limits.
    pub writing: Writing,
    /// What the model is told and how its findings count.
    pub review: ReviewPolicy,
    /// What runs in the sandbox.
    pub checks: Checks,
    /// Who reviews. Host-only.
    #[doc(hidden)]
    pub engine: Engine,
    /// The review model. Host-only.
    #[doc(hidden)]
    pub llm: Llm,
    /// The judge of the model's findings. Host-only.
    #[doc(hidden)]
    pub classifier: Classifier,
    /// How excerpts of large files are chosen. Host-only.
    #[doc(hidden)]
    pub excerpt: Excerpt,
    /// What reviews may cost. Host-only.
    #[doc(hidden)]
    pub budget: Budget,
    /// Where answers are kept. Host-only.
    #[doc(hidden)]
    pub cache: Caching,
    /// Where reviews are recorded. Host-only.
    #[doc(hidden)]
    pub usage: Recording,
    /// The box that a change runs in. Host-only.
    #[doc(hidden)]
    pub sandbox: Sandboxing,
    /// Who approves, and what the bot may do. Host-only.
    #[doc(hidden)]
    pub gate: GatePolicy,
    /// The server. Host-only.
    #[doc(hidden)]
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

    /// The same config, with its paths relative to `location`.
    fn located(mut self, location: &Location) -> Self {
        self.paths_mut().for_each(|path| *path = location.resolve(path));
        self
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
        if self.llm.api == Api::Responses && self.llm.provider != Provider::OpenAi {
            return Some(("llm.api", "this API needs [llm] provider = \"openai\"".into()));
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

/// What the paths of a host config are relative to. The default leaves them as they are.
#[derive(Clone, Debug, Default)]
struct Location {
    folder: PathBuf,
    /// What `~` stands for.
    home: Option<PathBuf>,
}

impl Location {
    fn resolve(&self, path: &Path) -> PathBuf {
        match (path.strip_prefix("~"), &self.home) {
            (Ok(rest), Some(home)) => home.join(rest),
            _ => self.folder.join(path),
        }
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
        "dependencies" => matches!(key, "allow" | "min_age_days" | "trusted_action_owners"),
        "size" | "paths" | "change_kinds" | "pr_docs" | "writing" | "checks" => true,
        _ => false,
    }
}
