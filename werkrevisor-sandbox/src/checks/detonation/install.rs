//! The job that installs one dependency. What the change wrote reaches it only as data.

use hyper::Uri;
use toml::{Table, Value};
use werkrevisor_core::Side;
use werkrevisor_core::checks::{Ecosystem, Step};
use werkrevisor_core::config::Config;

use super::changes::{Changed, shown, without_credentials};
use crate::gateway::may_reach;
use crate::jail::Job;
use crate::mounts::JOB_FILES;
use werkrevisor_manifests::versions::for_pip;
use werkrevisor_manifests::{Entry, Origin};

pub(super) struct Install {
    pub(super) job: Job,
    /// What the job does, as a person would type it.
    pub(super) command: String,
}

/// Why a dependency is not installed.
#[derive(Debug, thiserror::Error)]
pub(super) enum Refusal {
    #[error("its name or version is none that an index could have")]
    Specifier,
    #[error("it is another package index; check who runs it")]
    IsIndex,
    #[error("it comes from the index {0}, which [sandbox] indexes does not name")]
    Registry(String),
    #[error("it comes from {0}, which is no package index; add the host to [checks] allow_hosts")]
    Host(String),
    #[error("it comes from no index and no HTTP address, and a box reaches nothing else")]
    Scheme,
}

impl Install {
    pub(super) fn of(changed: &Changed, config: &Config) -> Result<Self, Refusal> {
        let entry = &changed.entry;
        let url = address(changed, config)?;
        let is_word = |text: &str, also: &str| {
            !text.starts_with(['-', '.', '/'])
                && text.chars().all(|c| c.is_ascii_alphanumeric() || also.contains(c))
        };
        let is_named =
            !entry.name.is_empty() || url.is_some() && changed.ecosystem == Ecosystem::Pip;
        if !(is_named
            && is_word(&entry.name, "@/._-")
            && is_word(&entry.version, " .,*^~<>=!|+_-")
            && entry.features.iter().all(|feature| is_word(feature, "/.+_-")))
        {
            return Err(Refusal::Specifier);
        }
        Ok(match changed.ecosystem {
            Ecosystem::Npm => Self::npm(entry, url),
            Ecosystem::Pip => Self::pip(entry, url),
            _ => Self::cargo(entry, url, changed.is_locked),
        })
    }

    fn new(script: &str, tool: &str, name: &str, specifier: String) -> Self {
        let mut job = Job::new(Side::New, Step::Detonate, format!("sh {JOB_FILES}/install.sh"));
        let command = shown(&format!("{tool} {}", without_credentials(&specifier)));
        job.files.push(("install.sh".into(), script.into()));
        job.environment = vec![("PACKAGE".into(), name.into()), ("SPECIFIER".into(), specifier)];
        Self { job, command }
    }

    fn npm(entry: &Entry, url: Option<&str>) -> Self {
        let specifier = format!("{}@{}", entry.name, url.unwrap_or(&entry.version));
        Self::new(include_str!("scripts/npm.sh"), "npm install", &entry.name, specifier)
    }

    fn pip(entry: &Entry, url: Option<&str>) -> Self {
        let mut specifier = entry.name.clone();
        if !entry.features.is_empty() {
            specifier += &format!("[{}]", entry.features.join(","));
        }
        specifier += &match url {
            Some(url) if entry.name.is_empty() => url.into(),
            Some(url) => format!(" @ {url}"),
            None => for_pip(&entry.version),
        };
        let mut install =
            Self::new(include_str!("scripts/pip.sh"), "pip install", &entry.name, specifier);
        install.job.files.push(("load.py".into(), include_str!("scripts/load.py").into()));
        // Alone, a package is nobody's extra, so such a marker would excuse any failure.
        let marker = entry.marker.as_ref().filter(|marker| !marker.contains("extra"));
        install.job.files.extend(marker.map(|marker| ("marker".into(), marker.clone().into())));
        install
    }

    fn cargo(entry: &Entry, url: Option<&str>, is_locked: bool) -> Self {
        let features = entry.features.iter().filter(|feature| *feature != "default");
        let features: Vec<Value> = features.map(|feature| feature.as_str().into()).collect();
        let mut dependency = Table::new();
        let mut set = |key: &str, value: Value| dependency.insert(key.into(), value);
        set("package", entry.name.as_str().into());
        set("default-features", (features.len() < entry.features.len()).into());
        set("features", features.into());
        if let Some(url) = url {
            let url = url.trim_start_matches("git+");
            set("git", url.split(['?', '#']).next().unwrap_or(url).into());
            url.split_once('#').and_then(|(_, rev)| set("rev", rev.into()));
        } else {
            set("version", format!("{}{}", if is_locked { "=" } else { "" }, entry.version).into());
        }
        let manifest = format!("{}{dependency}", include_str!("scripts/crate.toml"));
        let specifier = format!("{}@{}", entry.name, url.unwrap_or(&entry.version));
        let mut install =
            Self::new(include_str!("scripts/cargo.sh"), "cargo build", &entry.name, specifier);
        install.job.files.push(("Cargo.toml".into(), manifest.into()));
        install
    }
}

/// The address to install from; none for the index.
///
/// A host that a box cannot reach is refused here. Else the package manager's own request would
/// count against the package.
fn address<'a>(changed: &'a Changed, config: &Config) -> Result<Option<&'a str>, Refusal> {
    let index = config.sandbox.indexes.get(&changed.ecosystem).map(|index| index.as_str());
    match &changed.entry.origin {
        _ if changed.entry.is_index => Err(Refusal::IsIndex),
        Origin::Index => Ok(None),
        Origin::Registry(address) if index == Some(address) => Ok(None),
        Origin::Registry(address) => Err(Refusal::Registry(shown(&without_credentials(address)))),
        Origin::Url(address) => {
            let url = address.trim_start_matches("git+").parse::<Uri>().ok();
            let url = url.filter(|url| matches!(url.scheme_str(), Some("http" | "https")));
            match url {
                _ if !address.bytes().all(|byte| byte.is_ascii_graphic()) => Err(Refusal::Scheme),
                Some(url) if may_reach(config, &url) => Ok(Some(address)),
                Some(url) => Err(Refusal::Host(shown(url.host().unwrap_or_default()))),
                None => Err(Refusal::Scheme),
            }
        }
    }
}
