//! `package.json` and npm's lock files, and the notations that Yarn and pnpm share with them.

use serde::Deserialize;
use werkrevisor_core::checks::Ecosystem;

use super::{Document, Entries, Entry, Key, Object};
use crate::entry::Origin;

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase", bound = "'de: 'a")]
struct Manifest<'a> {
    dependencies: Object<'a, String>,
    dev_dependencies: Object<'a, String>,
    optional_dependencies: Object<'a, String>,
    peer_dependencies: Object<'a, String>,
    overrides: Object<'a, Override<'a>>,
    resolutions: Object<'a, Override<'a>>,
    pnpm: Pnpm<'a>,
}

#[derive(Default, Deserialize)]
#[serde(default, bound = "'de: 'a")]
struct Pnpm<'a> {
    overrides: Object<'a, Override<'a>>,
}

#[derive(Deserialize)]
#[serde(untagged, bound = "'de: 'a", expecting = "expected a version or an object of overrides")]
enum Override<'a> {
    Specifier(String),
    Below(Object<'a, Override<'a>>),
}

pub(crate) fn manifest(document: &Document<'_>) -> Entries {
    let file: Manifest<'_> = serde_json::from_str(document.text)?;
    let tables = [
        &file.dependencies,
        &file.dev_dependencies,
        &file.optional_dependencies,
        &file.peer_dependencies,
    ];
    let named = tables.into_iter().flatten();
    let mut entries: Vec<Entry> = named
        .filter_map(|(Key(name), specifier)| specified(name, specifier, document.line_of(name)))
        .collect();

    let mut open = vec![("", &file.overrides), ("", &file.resolutions), ("", &file.pnpm.overrides)];
    while let Some((parent, overrides)) = open.pop() {
        for (Key(selector), value) in overrides {
            let name = if selector == "." { parent } else { selected(selector) };
            match value {
                Override::Below(overrides) => open.push((name, overrides)),
                // The one repeats a direct dependency, and the other removes the package.
                Override::Specifier(text) if text.starts_with('$') || text == "-" => {}
                Override::Specifier(text) => {
                    entries.extend(specified(name, text, document.line_of(selector)));
                }
            }
        }
    }
    Ok(entries)
}

/// The package that `a@1`, Yarn's `**/a/@scope/b` or pnpm's `a@1>b` ends with.
fn selected(selector: &str) -> &str {
    let steps = selector.rmatch_indices('>').map(|(at, _)| selector.split_at(at));
    let mut steps = steps.filter(|(parent, _)| !parent.ends_with(['@', ' ', '|']));
    let last = steps.next().map_or(selector, |(_, child)| &child[1..]);
    let mut starts = last.rmatch_indices('/').map(|(at, _)| at + 1).chain([0]);
    let (name, scope) = (starts.next().unwrap_or(0), starts.next());
    let start = scope.filter(|&scope| last[scope..].starts_with('@')).unwrap_or(name);
    name_and_rest(&last[start..]).0
}

/// The two halves of `name@rest` or `@scope/name@rest`.
pub(crate) fn name_and_rest(text: &str) -> (&str, &str) {
    let at = text.match_indices('@').find(|&(at, _)| at > 0);
    at.map_or((text, ""), |(at, _)| (&text[..at], &text[at + 1..]))
}

fn has_local_scheme(specifier: &str) -> bool {
    ["file:", "link:", "workspace:", "portal:"].iter().any(|start| specifier.starts_with(start))
}

fn is_local(specifier: &str) -> bool {
    has_local_scheme(specifier) || [".", "/", "~/"].iter().any(|start| specifier.starts_with(start))
}

/// Yarn puts `npm:` before a plain range too, where npm has only aliases.
fn is_range(text: &str) -> bool {
    let first = text.split('.').next().unwrap_or(text);
    text.starts_with(['^', '~', '<', '>', '=', '*']) || first.bytes().all(|b| b.is_ascii_digit())
}

/// What `specifier` asks for under `name`, unless that lies in the repository.
pub(crate) fn specified(name: &str, specifier: &str, line: Option<u32>) -> Option<Entry> {
    // The package behind a catalog or a patch has an entry of its own in the lock file.
    if is_local(specifier) || specifier.starts_with("catalog:") || specifier.starts_with("patch:") {
        return None;
    }
    let (name, specifier) = match specifier.strip_prefix("npm:") {
        Some(range) if is_range(range) => (name, range),
        Some(alias) => name_and_rest(alias),
        None => (name, specifier),
    };
    Some(if specifier.contains([':', '/']) {
        Entry::new(name, "", line).at(Origin::Url(specifier.into()))
    } else {
        Entry::new(name, specifier, line)
    })
}

/// What a lock file has resolved `name` to. The address counts, whatever name stands beside it.
pub(crate) fn resolved(name: &str, version: &str, url: &str, line: Option<u32>) -> Option<Entry> {
    if url.is_empty() {
        return specified(name, version, line);
    }
    // Without a scheme it can be a repository on GitHub to npm, or a path at the index to pnpm.
    if has_local_scheme(url) {
        return None;
    }
    let tarball = url.split('#').next().unwrap_or(url).replace("%2f", "/").replace("%2F", "/");
    let file_names = [name, name.rsplit('/').next().unwrap_or(name)];
    let registry = file_names
        .iter()
        .find_map(|file| tarball.strip_suffix(&format!("/{name}/-/{file}-{version}.tgz")));
    let origin = registry.map_or_else(
        || Origin::Url(url.into()),
        |registry| Origin::registry(Ecosystem::Npm, registry),
    );
    Some(Entry::new(name, version, line).at(origin))
}

/// Whether a package's lists of systems and processors leave this host out.
pub(crate) fn is_foreign<T: AsRef<str>>(os: &[T], cpu: &[T]) -> bool {
    let processor = match std::env::consts::ARCH {
        "x86_64" => "x64",
        "aarch64" => "arm64",
        other => other,
    };
    let excludes = |list: &[T], own: &str| {
        let (denied, allowed): (Vec<_>, Vec<_>) =
            list.iter().map(T::as_ref).partition(|item| item.starts_with('!'));
        denied.iter().any(|item| &item[1..] == own)
            || !allowed.is_empty() && !allowed.contains(&own) && allowed != ["any"]
    };
    excludes(os, "linux") || excludes(cpu, processor)
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Locked {
    name: Option<String>,
    version: String,
    /// Old files have `false` here.
    resolved: serde_json::Value,
    link: bool,
    #[serde(rename = "inBundle", alias = "bundled")]
    is_bundled: bool,
    os: Names,
    cpu: Names,
}

#[derive(Deserialize)]
#[serde(untagged, expecting = "expected a name or a list of names")]
enum Names {
    One(String),
    Many(Vec<String>),
}

impl Default for Names {
    fn default() -> Self {
        Self::Many(Vec::new())
    }
}

impl Names {
    fn as_slice(&self) -> &[String] {
        match self {
            Self::One(name) => std::slice::from_ref(name),
            Self::Many(names) => names,
        }
    }
}

impl Locked {
    fn entry(&self, folder: &str, line: Option<u32>) -> Option<Entry> {
        let (name, version) = match self.version.strip_prefix("npm:") {
            Some(alias) => name_and_rest(alias),
            None => (self.name.as_deref().unwrap_or(folder), self.version.as_str()),
        };
        let url = self.resolved.as_str().unwrap_or_default();
        // A bundled package comes inside another one, and need not be at any index.
        if self.link || self.is_bundled && url.is_empty() {
            return None;
        }
        let entry = resolved(name, version, url, line)?;
        Some(Entry { is_foreign: is_foreign(self.os.as_slice(), self.cpu.as_slice()), ..entry })
    }
}

#[derive(Deserialize)]
#[serde(bound = "'de: 'a")]
struct Lock<'a> {
    /// From version 2 on, by folder.
    packages: Option<Object<'a, Locked>>,
    #[serde(default)]
    dependencies: Object<'a, Nested<'a>>,
}

#[derive(Deserialize)]
#[serde(bound = "'de: 'a")]
struct Nested<'a> {
    #[serde(flatten)]
    package: Locked,
    #[serde(default)]
    dependencies: Object<'a, Nested<'a>>,
}

pub(crate) fn lock(document: &Document<'_>) -> Entries {
    let file: Lock<'_> = serde_json::from_str(document.text)?;
    if let Some(packages) = &file.packages {
        let entries = packages.iter().filter_map(|(Key(folder), package)| {
            package.entry(folder.rsplit_once("node_modules/")?.1, document.line_of(folder))
        });
        return Ok(entries.collect());
    }
    let (mut entries, mut open) = (Vec::new(), vec![&file.dependencies]);
    while let Some(dependencies) = open.pop() {
        for (Key(name), nested) in dependencies {
            entries.extend(nested.package.entry(name, document.line_of(name)));
            open.push(&nested.dependencies);
        }
    }
    Ok(entries)
}

/// What a `package.json` says about its place in a workspace.
#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Workspaces {
    /// Its own name.
    pub name: String,
    /// Its own version.
    pub version: String,
    workspaces: serde_json::Value,
}

impl Workspaces {
    /// The patterns for the folders of its members.
    pub fn patterns(&self) -> Vec<String> {
        let list = self.workspaces.get("packages").unwrap_or(&self.workspaces);
        Vec::deserialize(list).unwrap_or_default()
    }
}
