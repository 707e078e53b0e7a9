//! One layer of the config: the keys that it sets, and where.

use std::collections::BTreeMap;
use std::fmt;

use serde_json::Value;

use super::{Config, CustomRule};

/// The table of the host config that holds one layer for each repository.
pub(super) const REPOSITORIES: &str = "repositories";

/// The list of the host config that names the forges.
pub(super) const FORGES: &str = "forges";

/// The list of the host config that names the receivers of notices.
pub(super) const NOTIFY: &str = "notify";

/// The list of a team's own rules.
pub(super) const RULES: &str = "rules";

/// The section that no repository can have for itself.
pub(super) const SERVER: &str = "server";

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Key {
    pub(super) section: String,
    pub(super) name: String,
}

impl Key {
    pub(super) fn dotted(path: &str) -> Self {
        let (section, name) = path.split_once('.').unwrap_or((path, ""));
        Self { section: section.to_owned(), name: name.to_owned() }
    }
}

/// Every key of `config` with its value, in the order of declaration. An unset key is null.
pub(super) fn flatten(config: &Config) -> Vec<(Key, Value)> {
    let entries = |value| match value {
        Value::Object(map) => map,
        _ => serde_json::Map::new(),
    };
    let sections = entries(serde_json::to_value(config).unwrap_or_default());
    let keys = sections.into_iter().flat_map(|(section, keys)| {
        let with_section = move |(name, value)| (Key { section: section.clone(), name }, value);
        entries(keys).into_iter().map(with_section)
    });
    keys.collect()
}

/// A layer of the config.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Origin {
    /// The repository's own file.
    Repository,
    /// The host config.
    Host,
    /// The host config's table for this repository.
    HostForRepository,
}

impl fmt::Display for Origin {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Repository => "repository",
            Self::Host => "host",
            Self::HostForRepository => "host, for this repository",
        })
    }
}

/// The keys that one layer sets.
#[derive(Clone, Debug, Default)]
pub(super) struct Layer {
    pub(super) entries: BTreeMap<Key, Entry>,
    pub(super) rules: Vec<Entry<CustomRule>>,
}

#[derive(Clone, Debug)]
pub(super) struct Entry<T = Value> {
    pub(super) value: T,
    pub(super) origin: Origin,
    pub(super) line: u32,
}
