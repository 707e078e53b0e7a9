//! The keys of a scenario file. Each is a promise, so they are apart from the types of the core.

use std::collections::BTreeMap;

use serde::Deserialize;
use toml::Spanned;
use werkrevisor_core::Recommendation;
use werkrevisor_core::checks::{CheckKind, Ecosystem, Sensor};

pub(super) type Text = Option<Spanned<String>>;

#[derive(Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(super) struct Script {
    pub(super) host_config: Text,
    pub(super) host_config_file: Text,
    pub(super) repository_config: Text,
    pub(super) repository_config_file: Text,
    pub(super) repository: Text,
    pub(super) title: Option<String>,
    pub(super) description: Option<String>,
    pub(super) files: Vec<Spanned<File>>,
    pub(super) diff: Text,
    pub(super) diff_file: Text,
    pub(super) model: Option<Spanned<Model>>,
    pub(super) judge: Judge,
    pub(super) checks: BTreeMap<CheckKind, Spanned<Check>>,
}

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct File {
    pub(super) path: String,
    pub(super) old_path: Option<String>,
    pub(super) before: Option<String>,
    pub(super) after: Option<String>,
    pub(super) filler_lines: Option<u16>,
}

#[derive(Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(super) struct Model {
    pub(super) findings: Vec<Spanned<Finding>>,
    pub(super) recommendation: Option<Recommendation>,
    pub(super) risk_level: Option<Level>,
    pub(super) security_concern: Option<String>,
    pub(super) failure: Text,
}

#[derive(Clone, Copy, Debug, PartialEq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(super) enum Level {
    Low,
    Medium,
    High,
}

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Finding {
    pub(super) severity: Option<Level>,
    pub(super) title: String,
    pub(super) path: Option<String>,
    pub(super) line: Option<u32>,
    pub(super) judge: Option<Spanned<Values>>,
}

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Values {
    pub(super) real: f64,
    pub(super) severity: f64,
}

#[derive(Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(super) struct Judge {
    pub(super) documents: Option<Spanned<Flaws>>,
    pub(super) failure: Text,
}

#[derive(Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(super) struct Flaws {
    pub(super) problem_unstated: f64,
    pub(super) scenarios_unclear: f64,
    pub(super) mismatch: f64,
}

#[derive(Clone, Debug, Default, PartialEq, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(super) struct Check {
    pub(super) failed: Vec<String>,
    pub(super) uncovered_lines: Option<u16>,
    pub(super) dependency: Option<Dependency>,
    pub(super) read_decoy: Vec<String>,
    pub(super) sent_decoy_to: Vec<String>,
    pub(super) wrote_sensitive: Vec<String>,
    pub(super) wrote_outside: Vec<String>,
    pub(super) contacted: Vec<String>,
    pub(super) unarmed: Vec<Sensor>,
    pub(super) report: Report,
}

#[derive(Clone, Debug, PartialEq, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Dependency {
    pub(super) ecosystem: Ecosystem,
    pub(super) name: String,
    pub(super) path: String,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(super) enum Report {
    #[default]
    Valid,
    Invalid,
    Missing,
}
