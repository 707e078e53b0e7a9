//! Looking at a config: where each value comes from, which patterns are dead, and its schema.

use schemars::generate::SchemaSettings;
use serde::Deserialize;
use serde_json::{Value, json};

use super::layer::{FORGES, Key, Layer, NOTIFY, Origin, REPOSITORIES, RULES, flatten};
use super::paths::Glob;
use super::{Config, ConfigError, CustomRule, ForgeAccess, HostConfig, Notify, RepositoryConfig};
use crate::RepoPath;

/// A key with the value that holds.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Setting {
    /// Its section.
    pub section: String,
    /// Its name.
    pub key: String,
    /// Its value, written as TOML on one line; none if it is unset.
    pub value: Option<String>,
    /// The layers that the value comes from; none for a default.
    pub origins: Vec<Origin>,
}

/// A path pattern that matches no file.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct DeadPattern {
    /// The layer that has it.
    pub origin: Origin,
    /// The line of its key.
    pub line: u32,
    /// Its key, with the section.
    pub key: String,
    /// The pattern.
    pub pattern: String,
}

impl HostConfig {
    /// Every key of the config for a repository with this file.
    #[doc(hidden)]
    pub fn settings(&self, repository: &RepositoryConfig) -> Result<Vec<Setting>, ConfigError> {
        let host_alone = flatten(self.config());
        let settings = flatten(&self.over(repository)?).into_iter().zip(host_alone);
        let settings = settings.map(|((key, value), (_, host_value))| {
            let [own, host] =
                [repository.layer(), self.layer()].map(|layer| layer.entries.get(&key));
            let entries = match (own, host) {
                (Some(_), Some(_)) if value == host_value => [None, host],
                (Some(own), Some(_)) if value == own.value => [Some(own), None],
                _ => [own, host],
            };
            Setting {
                origins: entries.into_iter().flatten().map(|entry| entry.origin).collect(),
                value: (!value.is_null()).then(|| as_toml(&value)),
                section: key.section,
                key: key.name,
            }
        });
        Ok(settings.collect())
    }

    /// The rules for a repository with this file, each with its layer.
    #[doc(hidden)]
    pub fn custom_rules<'a>(
        &'a self,
        repository: &'a RepositoryConfig,
    ) -> impl Iterator<Item = (&'a CustomRule, Origin)> {
        let rules = repository.layer().rules.iter().chain(&self.layer().rules);
        rules.map(|rule| (&rule.value, rule.origin))
    }

    /// The patterns of all layers that match none of the repository's `files`.
    #[doc(hidden)]
    pub fn dead_patterns(
        &self,
        repository: &RepositoryConfig,
        files: &[RepoPath],
    ) -> Vec<DeadPattern> {
        let schema = schema();
        [repository.layer(), self.layer()]
            .iter()
            .flat_map(|layer| dead_in(layer, &schema, files))
            .collect()
    }
}

fn dead_in(layer: &Layer, schema: &Value, files: &[RepoPath]) -> Vec<DeadPattern> {
    let is_path_list = |key: &Key| {
        schema["properties"][&key.section]["properties"][&key.name]["items"]["format"] == "glob"
    };
    let lists = layer.entries.iter().filter(|(key, _)| is_path_list(key));
    let lists = lists.map(|(key, entry)| {
        let globs = Vec::<Glob>::deserialize(&entry.value).unwrap_or_default();
        (format!("[{}] {}", key.section, key.name), globs, entry.origin, entry.line)
    });
    let of_rules = layer.rules.iter().map(|rule| {
        (
            format!("[[{RULES}]] paths"),
            rule.value.paths.globs().cloned().collect(),
            rule.origin,
            rule.line,
        )
    });
    let dead = lists.chain(of_rules).flat_map(|(key, globs, origin, line)| {
        let globs = globs.into_iter().filter(|glob| !files.iter().any(|file| glob.matches(file)));
        globs.map(move |glob| DeadPattern {
            origin,
            line,
            key: key.clone(),
            pattern: glob.as_str().to_owned(),
        })
    });
    dead.collect()
}

impl CustomRule {
    /// Its keys as lines of TOML.
    pub fn to_toml(&self) -> String {
        let Ok(Value::Object(keys)) = serde_json::to_value(self) else { return String::new() };
        let set = keys.iter().filter(|(_, value)| !value.is_null());
        set.map(|(key, value)| format!("{key} = {}\n", as_toml(value))).collect()
    }
}

fn as_toml(value: &Value) -> String {
    let list = |items: Vec<String>| items.join(", ");
    match value {
        Value::Array(items) => format!("[{}]", list(items.iter().map(as_toml).collect())),
        Value::Object(table) => {
            let set = table.iter().filter(|(_, value)| !value.is_null());
            format!(
                "{{ {} }}",
                list(set.map(|(key, value)| format!("{key} = {}", as_toml(value))).collect())
            )
        }
        // Strings, numbers and booleans are written alike in JSON and TOML.
        scalar => crate::text::inert_json(scalar.to_string()),
    }
}

/// The JSON schema of the host config. A repository's file is a part of it.
pub fn schema() -> Value {
    let settings = SchemaSettings::draft07().with(|settings| settings.inline_subschemas = true);
    let forges = settings.clone().into_generator().subschema_for::<Vec<ForgeAccess>>();
    let notify = settings.clone().into_generator().subschema_for::<Vec<Notify>>();
    let mut schema = settings.into_generator().into_root_schema_for::<Config>().to_value();
    schema["title"] = json!("werkrevisor config");
    schema["properties"][FORGES] = forges.to_value();
    schema["properties"][NOTIFY] = notify.to_value();
    schema["properties"][REPOSITORIES] = json!({
        "description": "Any section for `owner/name` or a pattern like `team/*`; behind `NAME:`, only on that forge. Host-only.",
        "type": "object",
        "additionalProperties": {"$ref": "#"},
    });
    schema
}
