//! The section that says which edits of manifests, lock files and workflows need no human.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::values::BaseUrl;

/// `[dependencies]`
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct Dependencies {
    /// The kinds of edit that need no human.
    pub allow: Vec<Allow>,
    /// A younger release is YELLOW. The higher of host and repository holds.
    pub min_age_days: u16,
    /// The owners of actions whose tags and major versions pass too.
    pub trusted_action_owners: Vec<String>,
    /// Whether releases are looked up at their indexes. Host-only.
    #[doc(hidden)]
    pub lookups: bool,
    /// The indexes that take the place of the public ones. Host-only.
    #[doc(hidden)]
    pub indexes: BTreeMap<Registry, BaseUrl>,
    /// Where advisories are asked for. Host-only.
    #[doc(hidden)]
    pub osv_url: Option<BaseUrl>,
    /// A package whose name begins with one of these is never looked up. Host-only.
    #[doc(hidden)]
    pub private_prefixes: Vec<String>,
}

impl Default for Dependencies {
    fn default() -> Self {
        Self {
            allow: vec![Allow::Metadata],
            min_age_days: 7,
            trusted_action_owners: Vec::new(),
            lookups: false,
            indexes: BTreeMap::new(),
            osv_url: None,
            private_prefixes: Vec::new(),
        }
    }
}

/// A kind of edit that may pass.
#[derive(
    Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema,
)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Allow {
    /// Comments, layout, descriptions, authors and the like.
    Metadata,
    /// A rise of the project's own version.
    OwnVersion,
    /// Compatible rises of packages.
    Updates,
    /// Compatible rises of actions.
    Actions,
}

impl Allow {
    /// Its word in the config.
    pub fn as_str(self) -> &'static str {
        match self {
            Self::Metadata => "metadata",
            Self::OwnVersion => "own_version",
            Self::Updates => "updates",
            Self::Actions => "actions",
        }
    }
}

/// Where the releases of an ecosystem are published.
#[derive(
    Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, JsonSchema,
)]
#[serde(rename_all = "lowercase")]
pub enum Registry {
    /// npm, for pnpm and Yarn too.
    Npm,
    /// PyPI.
    Pip,
    /// crates.io.
    Cargo,
    /// The proxy of Go modules.
    Go,
    /// Maven Central, for Gradle too.
    Maven,
    /// RubyGems.
    Rubygems,
    /// GitHub's API, for actions.
    Actions,
}
