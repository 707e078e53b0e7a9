//! `Cargo.toml` and `Cargo.lock`.

use std::collections::BTreeMap;

use serde::Deserialize;
use toml::Spanned;
use werkrevisor_core::checks::Ecosystem;

use super::{Document, Entries, Entry, Table, from_toml};
use crate::entry::Origin;

/// The whole manifest, its `[workspace]`, or one `[target]`.
#[derive(Default, Deserialize)]
#[serde(default, rename_all = "kebab-case")]
struct Tables {
    dependencies: Table<Requirement>,
    #[serde(alias = "dev_dependencies")]
    dev_dependencies: Table<Requirement>,
    #[serde(alias = "build_dependencies")]
    build_dependencies: Table<Requirement>,
    replace: Table<Requirement>,
    patch: BTreeMap<String, Table<Requirement>>,
    target: BTreeMap<String, Tables>,
    workspace: Option<Box<Tables>>,
}

#[derive(Deserialize)]
#[serde(untagged, expecting = "expected a version or a table with one")]
enum Requirement {
    Version(String),
    Detailed(Box<Details>),
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "kebab-case")]
struct Details {
    version: String,
    package: Option<String>,
    path: Option<String>,
    workspace: bool,
    git: Option<String>,
    #[serde(alias = "tag", alias = "branch")]
    rev: Option<String>,
    #[serde(alias = "registry-index")]
    registry: Option<String>,
    features: Vec<String>,
    #[serde(alias = "default_features")]
    default_features: Option<bool>,
}

pub(crate) fn manifest(document: &Document<'_>) -> Entries {
    let (mut entries, mut open) = (Vec::new(), vec![from_toml::<Tables>(document)?]);
    while let Some(file) = open.pop() {
        let own = [file.dependencies, file.dev_dependencies, file.build_dependencies, file.replace];
        for (key, requirement) in own.into_iter().chain(file.patch.into_values()).flatten() {
            entries.extend(entry(key.get_ref(), requirement, document.line_at(key.span().start)));
        }
        open.extend(file.target.into_values().chain(file.workspace.map(|tables| *tables)));
    }
    Ok(entries)
}

fn entry(key: &str, requirement: Requirement, line: Option<u32>) -> Option<Entry> {
    let mut details = match requirement {
        Requirement::Version(version) => Details { version, ..Details::default() },
        Requirement::Detailed(details) => *details,
    };
    if details.path.is_some() || details.workspace {
        return None;
    }
    if details.default_features != Some(false) {
        details.features.push("default".into());
    }
    let origin = match (details.git, details.rev, details.registry) {
        (Some(git), Some(rev), _) => Origin::Url(format!("git+{git}#{rev}")),
        (Some(git), None, _) => Origin::Url(format!("git+{git}")),
        (None, _, Some(registry)) if registry != "crates-io" => source(&registry),
        (None, ..) => Origin::Index,
    };
    // A key of `[replace]` has the version behind the name.
    let name = details.package.as_deref().or_else(|| key.split([':', '@']).next())?;
    Some(Entry {
        features: details.features,
        ..Entry::new(name, &details.version, line).at(origin)
    })
}

pub(crate) fn source(source: &str) -> Origin {
    if source.starts_with("git+") {
        return Origin::Url(source.into());
    }
    let address = source.trim_start_matches("registry+").trim_start_matches("sparse+");
    Origin::registry(Ecosystem::Cargo, address)
}

#[derive(Deserialize)]
struct Lock {
    #[serde(default)]
    package: Vec<Locked>,
}

#[derive(Deserialize)]
struct Locked {
    name: Spanned<String>,
    version: String,
    source: Option<String>,
}

pub(crate) fn lock(document: &Document<'_>) -> Entries {
    let entries = from_toml::<Lock>(document)?.package.into_iter().filter_map(|package| {
        let line = document.line_at(package.name.span().start);
        let origin = source(&package.source?);
        Some(Entry::new(package.name.get_ref(), &package.version, line).at(origin))
    });
    Ok(entries.collect())
}
