//! `pyproject.toml`: the standard tables, and those of Poetry and uv.

use std::collections::BTreeMap;

use serde::Deserialize;
use toml::{Spanned, Value};

use super::requirements::{index, normalized, repository, requirement};
use super::{Document, Entries, Entry, Table, bounded, from_toml};
use crate::entry::Origin;

/// Beside requirements, a dependency group can hold tables that name other groups.
type Requirements = Vec<Spanned<Value>>;

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "kebab-case")]
struct Manifest {
    project: Project,
    dependency_groups: BTreeMap<String, Requirements>,
    build_system: BuildSystem,
    tool: Tools,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "kebab-case")]
struct Project {
    name: String,
    dependencies: Requirements,
    optional_dependencies: BTreeMap<String, Requirements>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct BuildSystem {
    requires: Requirements,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Tools {
    poetry: Poetry,
    uv: Uv,
}

/// Poetry's table, or one of its groups.
#[derive(Default, Deserialize)]
#[serde(default, rename_all = "kebab-case")]
struct Poetry {
    dependencies: Table<Choices>,
    dev_dependencies: Table<Choices>,
    group: BTreeMap<String, Poetry>,
    source: Vec<Index>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "kebab-case")]
struct Uv {
    dev_dependencies: Requirements,
    override_dependencies: Requirements,
    sources: Table<Choices>,
    index: Vec<Index>,
    index_url: Option<Spanned<String>>,
    extra_index_url: Vec<Spanned<String>>,
    find_links: Vec<Spanned<String>>,
}

#[derive(Deserialize)]
struct Index {
    url: Option<Spanned<String>>,
}

#[derive(Deserialize)]
#[serde(untagged, expecting = "expected a version, a table or a list of tables")]
enum Choices {
    Version(String),
    Many(Vec<Details>),
    One(Box<Details>),
}

/// One package as Poetry, uv and Pipenv describe it.
#[derive(Clone, Default, Deserialize)]
#[serde(default)]
pub(super) struct Details {
    version: String,
    extras: Vec<String>,
    #[serde(alias = "marker")]
    markers: Option<String>,
    platform: Option<String>,
    git: Option<String>,
    #[serde(alias = "tag", alias = "branch", alias = "ref")]
    rev: Option<String>,
    subdirectory: Option<String>,
    #[serde(alias = "file")]
    url: Option<String>,
    path: Option<String>,
    workspace: bool,
}

impl Details {
    /// The package, unless it lies in the repository.
    pub(crate) fn entry(&self, name: &str, line: Option<u32>) -> Option<Entry> {
        let origin = match (&self.git, &self.url) {
            (Some(git), _) => repository(git, self.rev.as_deref(), self.subdirectory.as_deref()),
            (_, Some(url)) if url.contains("://") && !url.starts_with("file:") => {
                Origin::Url(url.clone())
            }
            (_, None) if self.path.is_none() && !self.workspace => Origin::Index,
            _ => return None,
        };
        let platform = self.platform.as_ref().map(|name| format!("sys_platform == '{name}'"));
        Some(Entry {
            features: self.extras.clone(),
            marker: self.markers.clone().or(platform),
            ..Entry::new(&normalized(name), &self.version, line).at(origin)
        })
    }
}

impl Choices {
    fn entries(&self, name: &str, line: Option<u32>) -> impl Iterator<Item = Entry> {
        let (version, all) = match self {
            Self::Version(version) => (Some(Entry::new(&normalized(name), version, line)), &[][..]),
            Self::One(details) => (None, std::slice::from_ref(&**details)),
            Self::Many(all) => (None, &all[..]),
        };
        version.into_iter().chain(all.iter().filter_map(move |details| details.entry(name, line)))
    }
}

pub(crate) fn manifest(document: &Document<'_>) -> Entries {
    let Manifest { project, dependency_groups, build_system, tool: Tools { poetry, uv } } =
        from_toml(document)?;
    let line_of = |text: &Spanned<String>| document.line_at(text.span().start);
    let sources = uv.sources.iter().map(|(name, choices)| {
        (normalized(name.get_ref()), choices.entries("", None).map(|entry| entry.origin).collect())
    });
    let mut sources: BTreeMap<String, Vec<Origin>> = sources.collect();
    // A project can ask for its own extras.
    sources.insert(normalized(&project.name), Vec::new());

    let mut required = Vec::new();
    let lists = [
        project.dependencies,
        build_system.requires,
        uv.dev_dependencies,
        uv.override_dependencies,
    ];
    let groups = project.optional_dependencies.into_values().chain(dependency_groups.into_values());
    for item in lists.into_iter().chain(groups).flatten() {
        let Some(text) = item.get_ref().as_str() else { continue };
        required.extend(requirement(text, document.line_at(item.span().start))?);
    }
    let required = required.iter().flat_map(|entry| {
        let own = std::slice::from_ref(&entry.origin);
        let origins = sources.get(&entry.name).map_or(own, Vec::as_slice);
        origins.iter().map(|origin| entry.clone().at(origin.clone()))
    });
    let groups = poetry.group.values().chain([&poetry]);
    let of_poetry = groups
        .flat_map(|group| group.dependencies.iter().chain(&group.dev_dependencies))
        .filter(|(name, _)| name.get_ref() != "python")
        .flat_map(|(name, choices)| choices.entries(name.get_ref(), line_of(name)));
    let urls = poetry.source.iter().chain(&uv.index).filter_map(|index| index.url.as_ref());
    let urls = urls.chain(&uv.index_url).chain(&uv.extra_index_url).chain(&uv.find_links);
    let indexes = urls.filter_map(|url| index("index", url.get_ref(), line_of(url)));
    bounded(required.chain(of_poetry).chain(indexes))
}
