//! Lists of path patterns in gitignore syntax.

pub(crate) mod builtin;
mod glob;

use std::borrow::Cow;

use glob::Components;
pub use glob::Glob;
use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde::{Deserialize, Deserializer, Serialize, Serializer};

use crate::RepoPath;

/// Path patterns in gitignore syntax, matched without regard to letter case.
///
/// Within one list the last matching pattern decides, and a `!pattern` takes a path back. Where
/// lists of several config layers add up, none can take back what another one names.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct PathList {
    layers: Vec<Vec<Glob>>,
}

impl PathList {
    /// A list that is written in code, as patterns between white space.
    ///
    /// Unlike in a config, only a pattern that ends in `/` names a folder.
    pub fn from_words(patterns: &str) -> Self {
        Self { layers: vec![patterns.split_whitespace().map(Glob::strict).collect()] }
    }

    /// All patterns.
    #[doc(hidden)]
    pub fn globs(&self) -> impl Iterator<Item = &Glob> {
        self.layers.iter().flatten()
    }

    /// Whether the list names `path`.
    pub fn contains(&self, path: &RepoPath) -> bool {
        self.decide(path) == Some(true)
    }

    /// `true` if the list names `path`, `false` if it takes it back, `None` if it is silent.
    pub fn decide(&self, path: &RepoPath) -> Option<bool> {
        self.globs().next()?;
        let lower = path.as_str().to_lowercase();
        let path = Components::of(&lower);
        let per_layer = self
            .layers
            .iter()
            .filter_map(|layer| layer.iter().rev().find(|glob| glob.matches_components(&path)));
        per_layer.map(|glob| !glob.is_negated()).max()
    }

    /// Whether this list, added to the `builtin` one, names `path`.
    pub fn contains_over(&self, builtin: &Self, path: &RepoPath) -> bool {
        self.decide(path).unwrap_or_else(|| builtin.contains(path))
    }

    pub(crate) fn add_layers(&mut self, other: &Self) {
        self.layers.extend(other.layers.iter().cloned());
    }
}

impl Serialize for PathList {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_seq(self.globs().map(Glob::as_str))
    }
}

impl<'de> Deserialize<'de> for PathList {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        Ok(Self { layers: vec![Vec::deserialize(deserializer)?] })
    }
}

impl JsonSchema for PathList {
    fn schema_name() -> Cow<'static, str> {
        "PathList".into()
    }

    fn json_schema(_: &mut SchemaGenerator) -> Schema {
        json_schema!({"type": "array", "items": {"type": "string", "format": "glob"}})
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_negation_takes_back_a_builtin_pattern_even_inside_its_folder() {
        let builtin = PathList::from_words(".github/");
        let list = PathList::from_words("!.github/labels.yml deploy/");
        let contains = |path: &str| list.contains_over(&builtin, &path.into());
        assert!(!contains(".github/labels.yml"));
        assert!(contains(".github/ci.yml"));
        assert!(contains("ops/Deploy/run.sh"));
    }

    #[test]
    fn one_layer_cannot_take_back_what_another_names() {
        for (first, second) in [("auth/", "!auth/"), ("!auth/", "auth/")] {
            let mut list = PathList::from_words(first);
            list.add_layers(&PathList::from_words(second));
            assert!(list.contains(&"auth/login.py".into()));
        }
    }
}
