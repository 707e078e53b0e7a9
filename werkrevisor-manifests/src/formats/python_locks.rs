//! `uv.lock`, `poetry.lock` and `Pipfile.lock`.

use std::collections::{BTreeMap, BTreeSet};

use serde::Deserialize;
use toml::{Spanned, Value};
use werkrevisor_core::checks::Ecosystem;

use super::pyproject::Details;
use super::requirements::{index, normalized, repository};
use super::{Document, Entries, Entry, Key, Object, bounded, from_toml};
use crate::entry::Origin;

#[derive(Deserialize)]
struct Lock<T> {
    #[serde(default = "Vec::new")]
    package: Vec<T>,
}

#[derive(Deserialize)]
#[serde(rename_all = "kebab-case")]
struct UvPackage {
    name: Spanned<String>,
    #[serde(default)]
    version: String,
    source: UvSource,
    sdist: Option<UvFile>,
    #[serde(default)]
    wheels: Vec<UvFile>,
    #[serde(default)]
    dependencies: Vec<UvEdge>,
    #[serde(default)]
    optional_dependencies: BTreeMap<String, Vec<UvEdge>>,
    #[serde(default)]
    dev_dependencies: BTreeMap<String, Vec<UvEdge>>,
    #[serde(default)]
    resolution_markers: Vec<String>,
}

#[derive(Deserialize)]
struct UvSource {
    registry: Option<String>,
    git: Option<String>,
    url: Option<String>,
}

#[derive(Deserialize)]
struct UvFile {
    url: Option<String>,
}

#[derive(Deserialize)]
struct UvEdge {
    name: String,
    marker: Option<String>,
}

pub(crate) fn uv(document: &Document<'_>) -> Entries {
    let packages = from_toml::<Lock<UvPackage>>(document)?.package;
    // The markers stand where a package is asked for.
    let mut asked: BTreeMap<&str, BTreeSet<Option<&str>>> = BTreeMap::new();
    for package in &packages {
        let groups =
            package.optional_dependencies.values().chain(package.dev_dependencies.values());
        for edge in groups.flatten().chain(&package.dependencies) {
            asked.entry(&edge.name).or_default().insert(edge.marker.as_deref());
        }
    }
    let entries = packages.iter().filter_map(|package| {
        let name = package.name.get_ref();
        let markers: Option<Vec<&str>> = match &package.resolution_markers[..] {
            [] => asked.get(name.as_str()).and_then(|markers| markers.iter().copied().collect()),
            markers => Some(markers.iter().map(String::as_str).collect()),
        };
        let line = document.line_at(package.name.span().start);
        let entry = Entry::new(&normalized(name), &package.version, line).at(package.origin()?);
        Some(Entry { marker: markers.map(|markers| markers.join(" or ")), ..entry })
    });
    bounded(entries)
}

/// uv fetches the addresses of the files, whatever index stands above them.
pub(crate) fn uv_origin<'a>(
    name: &str,
    version: &str,
    registry: &str,
    mut urls: impl Iterator<Item = &'a str>,
) -> Origin {
    fn site(url: &str) -> Option<(&str, &str)> {
        let (scheme, rest) = url.split_once("://")?;
        Some((scheme, rest.split(['/', '?', '#']).next()?))
    }
    let usual = [site(registry), Some(("https", "files.pythonhosted.org"))];
    let start = normalized(&format!("{name}-{}", version.split('+').next().unwrap_or_default()));
    let is_own = |url: &str| normalized(url.rsplit('/').next().unwrap_or(url)).starts_with(&start);
    match urls.find(|url| !usual.contains(&site(url)) || !is_own(url)) {
        Some(url) => Origin::Url(url.into()),
        None => Origin::registry(Ecosystem::Pip, registry),
    }
}

impl UvPackage {
    fn origin(&self) -> Option<Origin> {
        if let Some(git) = &self.source.git {
            let (address, commit) = git.split_once('#').unzip();
            let mut parts = address.unwrap_or(git).split(['?', '&']);
            let url = parts.next()?;
            let folder = parts.find_map(|part| part.strip_prefix("subdirectory="));
            return Some(repository(url, commit, folder.map(|f| f.replace("%2F", "/")).as_deref()));
        }
        let Some(registry) = &self.source.registry else {
            return self.source.url.clone().map(Origin::Url);
        };
        let urls = self.sdist.iter().chain(&self.wheels).filter_map(|file| file.url.as_deref());
        Some(uv_origin(self.name.get_ref(), &self.version, registry, urls))
    }
}

#[derive(Deserialize)]
struct PoetryPackage {
    name: Spanned<String>,
    version: String,
    /// One, or one for each group.
    markers: Option<Value>,
    source: Option<PoetrySource>,
}

#[derive(Deserialize)]
struct PoetrySource {
    #[serde(rename = "type", default)]
    kind: String,
    url: String,
    resolved_reference: Option<String>,
    subdirectory: Option<String>,
}

pub(crate) fn poetry(document: &Document<'_>) -> Entries {
    let packages = from_toml::<Lock<PoetryPackage>>(document)?.package;
    let entries = packages.into_iter().filter_map(|package| {
        let origin = match package.source {
            None => Origin::Index,
            Some(PoetrySource { kind, url, resolved_reference: rev, subdirectory }) => match &*kind
            {
                "directory" | "file" => return None,
                "git" => repository(&url, rev.as_deref(), subdirectory.as_deref()),
                "url" => Origin::Url(url),
                _ => Origin::registry(Ecosystem::Pip, &url),
            },
        };
        let marker = package.markers.and_then(|markers| match markers {
            Value::Table(groups) => {
                Some(groups.values().filter_map(Value::as_str).collect::<Vec<_>>().join(" or "))
            }
            marker => marker.as_str().map(str::to_owned),
        });
        let line = document.line_at(package.name.span().start);
        let entry = Entry::new(&normalized(package.name.get_ref()), &package.version, line);
        Some(Entry { marker, ..entry.at(origin) })
    });
    Ok(entries.collect())
}

#[derive(Deserialize)]
#[serde(bound = "'de: 'a")]
struct PipenvLock<'a> {
    #[serde(rename = "_meta", default)]
    meta: PipenvMeta,
    /// `default`, `develop` and any others.
    #[serde(flatten)]
    categories: BTreeMap<String, Object<'a, Details>>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct PipenvMeta {
    sources: Vec<PipenvSource>,
}

#[derive(Deserialize)]
struct PipenvSource {
    url: String,
}

pub(crate) fn pipenv(document: &Document<'_>) -> Entries {
    let file: PipenvLock<'_> = serde_json::from_str(document.text)?;
    let packages = file.categories.values().flatten();
    let packages =
        packages.filter_map(|(Key(name), details)| details.entry(name, document.line_of(name)));
    let indexes = file.meta.sources.iter().filter_map(|source| index("index", &source.url, None));
    Ok(packages.chain(indexes).collect())
}
