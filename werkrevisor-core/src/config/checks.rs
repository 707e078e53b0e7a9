//! The sections about running a change: what runs, and the box that it runs in.

use core::net::SocketAddr;
use std::collections::BTreeMap;
use std::num::{NonZeroU16, NonZeroU32};
use std::path::PathBuf;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::values::{BaseUrl, positive};
use crate::Kind;
use crate::verdict::check_report::{CheckKind, Ecosystem};

/// `[checks]`
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct Checks {
    /// The shell command that installs the dependencies. Unset: it is detected.
    pub install: Option<String>,
    /// The shell command that runs the tests. Unset: it is detected.
    pub test: Option<String>,
    /// The JUnit XML file that `test` writes, or a folder of such files.
    pub junit: Option<String>,
    /// The LCOV or Cobertura file that `test` writes.
    pub coverage: Option<String>,
    /// More added lines of main code that no test runs are a warning.
    pub max_uncovered_lines: u32,
    /// The checks whose missing report is a warning.
    pub required: Vec<CheckKind>,
    /// The hosts that the code may reach, beside the package indexes.
    pub allow_hosts: Vec<HostPattern>,
    /// The files and folders outside the workspace that the code may open and write.
    pub allow_paths: Vec<String>,
    /// A change of only such files runs no check.
    pub skip_kinds: Vec<Kind>,
    /// How to boot the application, and what to ask it.
    pub smoke: Option<SmokePlan>,
}

impl Default for Checks {
    fn default() -> Self {
        Self {
            install: None,
            test: None,
            junit: None,
            coverage: None,
            max_uncovered_lines: 20,
            required: vec![CheckKind::Tests],
            allow_hosts: Vec::new(),
            allow_paths: Vec::new(),
            skip_kinds: Vec::new(),
            smoke: None,
        }
    }
}

/// `[checks] smoke`
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct SmokePlan {
    /// The shell command that starts the application.
    pub start: String,
    /// The port that it listens on.
    pub port: NonZeroU16,
    /// What to ask, such as `GET /health`.
    #[serde(default = "front_page")]
    pub requests: Vec<SmokeRequest>,
    /// How long it may take to listen.
    #[serde(default = "a_minute")]
    pub boot_seconds: NonZeroU32,
}

fn front_page() -> Vec<SmokeRequest> {
    vec![SmokeRequest("GET /".into())]
}

fn a_minute() -> NonZeroU32 {
    positive(60)
}

/// An HTTP method and a path.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(try_from = "String")]
pub struct SmokeRequest(String);

impl SmokeRequest {
    /// The method and the path, with one space between them.
    pub fn as_str(&self) -> &str {
        &self.0
    }
}

impl TryFrom<String> for SmokeRequest {
    type Error = &'static str;

    fn try_from(request: String) -> Result<Self, Self::Error> {
        let is_request = request.split_once(' ').is_some_and(|(method, path)| {
            !method.is_empty()
                && method.bytes().all(|byte| byte.is_ascii_uppercase())
                && path.starts_with('/')
                && path.bytes().all(|byte| byte.is_ascii_graphic())
        });
        is_request.then_some(Self(request)).ok_or("expected a method and a path, like GET /health")
    }
}

/// The name of a host, or `*.` and a domain for all names below it.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema)]
#[serde(try_from = "String")]
pub struct HostPattern(String);

impl HostPattern {
    /// Whether it stands for `host`, which is in lower case and has no dot at its end.
    pub fn matches(&self, host: &str) -> bool {
        self.0.strip_prefix('*').map_or(self.0 == host, |domain| host.ends_with(domain))
    }
}

impl TryFrom<String> for HostPattern {
    type Error = &'static str;

    fn try_from(pattern: String) -> Result<Self, Self::Error> {
        let is_label = |label: &str| {
            !label.is_empty() && label.chars().all(|c| c.is_ascii_alphanumeric() || c == '-')
        };
        let is_host = pattern.strip_prefix("*.").unwrap_or(&pattern).split('.').all(is_label);
        is_host.then(|| Self(pattern.to_ascii_lowercase())).ok_or(
            "expected a host without scheme, port or path, like example.org or *.example.org",
        )
    }
}

/// `[sandbox]`
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct Sandboxing {
    /// Whether the checks run.
    pub enabled: bool,
    /// The account that boxes run as, where werkrevisor is started as root.
    pub run_as: Option<String>,
    /// The folders that a box can read beside `/usr`. Their `bin` folders lead its `PATH`.
    pub toolchains: Vec<PathBuf>,
    /// The folder that holds the workspaces. Unset: the one for temporary files.
    pub dir: Option<PathBuf>,
    /// How long one command may run.
    pub timeout_seconds: NonZeroU32,
    /// How many processes and threads it may have.
    pub max_processes: NonZeroU32,
    /// How much memory they may hold together.
    pub max_memory_mib: NonZeroU32,
    /// How large its workspace may grow.
    pub max_disk_mib: NonZeroU32,
    /// How much it may print.
    pub max_output_mib: NonZeroU32,
    /// How many probes a model may propose. With 0 it is not asked.
    pub max_probes: u32,
    /// How many dependencies of one change are installed alone.
    pub max_detonations: u32,
    /// The package indexes that take the place of the public ones.
    pub indexes: BTreeMap<Ecosystem, BaseUrl>,
    /// Where indexes and allowed hosts in a private network are reached.
    pub addresses: BTreeMap<HostPattern, SocketAddr>,
}

impl Default for Sandboxing {
    fn default() -> Self {
        Self {
            enabled: false,
            run_as: None,
            toolchains: Vec::new(),
            dir: None,
            timeout_seconds: positive(900),
            max_processes: positive(1024),
            max_memory_mib: positive(4096),
            max_disk_mib: positive(8192),
            max_output_mib: positive(32),
            max_probes: 6,
            max_detonations: 20,
            indexes: BTreeMap::new(),
            addresses: BTreeMap::new(),
        }
    }
}
