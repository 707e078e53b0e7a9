//! Putting the layers together.

use std::collections::BTreeMap;
use std::path::Path;
use std::str::FromStr;

use serde::Deserialize;
use serde_json::{Map, Value};

use super::layer::{FORGES, Key, Layer, NOTIFY, REPOSITORIES, SERVER};
use super::reader::Reader;
use super::scope::{self, Scope};
use super::{
    Config, ConfigError, ForgeAccess, Location, Notify, Origin, REPOSITORY_FILE, StrayKey,
};
use crate::{ReadError, Snapshot, Source, text};

/// Each is checked together with every other.
const MAX_PATTERNS: usize = 100;

/// A repository's own `.werkrevisor.toml`.
#[derive(Clone, Debug, Default)]
pub struct RepositoryConfig {
    layer: Layer,
    stray_keys: Vec<StrayKey>,
    /// What is amiss in it, though it can be used.
    #[doc(hidden)]
    pub warnings: Vec<ConfigError>,
}

impl RepositoryConfig {
    /// Reads the file. Unknown and host-only keys are set aside; a wrong value is an error.
    pub fn parse(text: &str) -> Result<Self, ConfigError> {
        let mut reader = Reader::new(REPOSITORY_FILE, text);
        let document = reader.document()?;
        let layer = reader.layer(document, Origin::Repository)?;
        Ok(Self { layer, stray_keys: reader.stray_keys(), warnings: reader.warnings })
    }

    /// The text of the file in `snapshot`.
    #[doc(hidden)]
    pub fn read_text(source: &dyn Source, snapshot: Snapshot) -> Result<String, ReadError> {
        let bytes = source.read_bytes(snapshot, &REPOSITORY_FILE.into(), super::MAX_BYTES)?;
        Ok(text::decode_file(&bytes).into_owned())
    }

    /// The keys that have no effect.
    pub fn stray_keys(&self) -> &[StrayKey] {
        &self.stray_keys
    }

    /// The keys that have no effect as an error, if there are any.
    pub fn refuse_stray_keys(&self) -> Result<(), ConfigError> {
        refuse_stray_keys(REPOSITORY_FILE, &self.stray_keys)
    }

    pub(super) fn layer(&self) -> &Layer {
        &self.layer
    }
}

/// The operator's config. Its default is the rules alone.
///
/// ```
/// use werkrevisor_core::config::HostConfig;
///
/// let host: HostConfig = r#"
///     size.max_files = 10
///     repositories."team/shop".size.max_files = 50
/// "#.parse()?;
/// assert_eq!(host.config().size.max_files, 10);
/// assert_eq!(host.for_repository("team/shop").config().size.max_files, 50);
///
/// let error = "size.maxfiles = 10".parse::<HostConfig>().unwrap_err();
/// assert!(error.to_string().contains("the nearest key is [size] max_files"));
/// # Ok::<(), werkrevisor_core::config::ConfigError>(())
/// ```
#[derive(Clone, Debug, Default)]
pub struct HostConfig {
    general: Resolved,
    /// The least specific first.
    tables: Vec<Table>,
    forges: Vec<ForgeAccess>,
    notify: Vec<Notify>,
    location: Location,
    /// What is amiss in it, though it can be used.
    #[doc(hidden)]
    pub warnings: Vec<ConfigError>,
}

/// One of `[repositories]`.
#[derive(Clone, Debug)]
struct Table {
    scope: Scope,
    line: u32,
    layer: Layer,
    /// With the general layer and the wider tables below it.
    config: Config,
}

#[derive(Clone, Debug, Default)]
struct Resolved {
    layer: Layer,
    config: Config,
}

impl HostConfig {
    /// Reads the text of `file`. An unknown key is an error, like a wrong value.
    ///
    /// # Errors
    ///
    /// The text is no valid config. The error names `file` and the line.
    pub fn parse(file: &str, text: &str) -> Result<Self, ConfigError> {
        Self::read(file, text, Location::default())
    }

    /// Reads the `bytes` of the file at `path`. Its paths are relative to that, and `~` is `home`.
    ///
    /// # Errors
    ///
    /// Those of [`HostConfig::parse`].
    pub fn from_file(path: &Path, bytes: &[u8], home: Option<&Path>) -> Result<Self, ConfigError> {
        let folder = path.parent().unwrap_or(Path::new("")).to_owned();
        let location = Location { folder, home: home.map(Path::to_owned) };
        Self::read(&path.display().to_string(), &text::decode_file(bytes), location)
    }

    fn read(file: &str, text: &str, location: Location) -> Result<Self, ConfigError> {
        let mut reader = Reader::new(file, text);
        let mut document = reader.document()?;
        let tables = document.remove(REPOSITORIES).map(|value| reader.table(REPOSITORIES, value));
        let forges: Vec<ForgeAccess> = reader.list(&mut document, FORGES)?;
        let notify = reader.list(&mut document, NOTIFY)?;
        let general = reader.layer(document, Origin::Host)?;
        let mut read = Vec::new();
        for (name, table) in tables.transpose()?.unwrap_or_default() {
            let (line, scope) = (reader.line_at(name.span().start), Scope::new(name.get_ref()));
            let header = format!("{REPOSITORIES}.\"{}\"", name.get_ref());
            let is_a_forge = |name: &str| forges.iter().any(|it| it.name.to_lowercase() == name);
            reader.warnings.extend(scope.fault(is_a_forge).map(|fault| {
                ConfigError::new(file, Some(line), format!("[{header}] has no effect: {fault}"))
            }));
            let layer = reader.layer(reader.table(&header, table)?, Origin::HostForRepository)?;
            read.push(Table { scope, line, layer, config: Config::default() });
        }
        refuse_stray_keys(file, &reader.stray_keys())?;
        read.sort_by_key(|table| (table.scope.specificity(), table.line));
        let general = Resolved::new(file, general, &location)?;
        let warnings = reader.warnings;
        let mut host = Self { general, tables: read, forges, notify, location, warnings };
        host.resolve_tables(file)?;
        Ok(host)
    }

    /// Also makes sure that no patterns conflict where they meet.
    fn resolve_tables(&mut self, file: &str) -> Result<(), ConfigError> {
        let patterns = Vec::from_iter(self.tables.iter().filter(|it| it.scope.is_pattern()));
        if let Some(surplus) = patterns.get(MAX_PATTERNS) {
            let message = format!("at most {MAX_PATTERNS} tables may have a pattern; join some");
            return Err(ConfigError::new(file, Some(surplus.line), message));
        }
        let resolve = |names: &[&str]| Resolved::new(file, self.layer_for(names), &self.location);
        for (index, Table { scope, .. }) in patterns.iter().enumerate() {
            for other in patterns[..index].iter().filter(|it| it.scope.may_overlap(scope)) {
                resolve(&[&scope.name, &other.scope.name])?;
            }
        }
        let configs = self.tables.iter().map(|it| Ok(resolve(&[&it.scope.name])?.config));
        let configs = configs.collect::<Result<Vec<_>, ConfigError>>()?;
        self.tables.iter_mut().zip(configs).for_each(|(table, config)| table.config = config);
        Ok(())
    }

    /// The general layer, and on top of it each table that covers one of `names`.
    fn layer_for(&self, names: &[&str]) -> Layer {
        let only_forge = match &self.forges[..] {
            [only] => Some(only.name.to_lowercase()),
            _ => None,
        };
        let names = Vec::from_iter(names.iter().map(|name| {
            let (forge, repository) = scope::split(name);
            (forge.or(only_forge.as_deref()), repository)
        }));
        let tables =
            self.tables.iter().filter(|it| names.iter().any(|name| it.scope.covers(*name)));
        tables.fold(self.general.layer.clone(), |layer, table| layer.below(&table.layer))
    }

    /// The host config as it applies to the repository `owner/name`, or `forge:owner/name`.
    #[must_use]
    pub fn for_repository(&self, name: &str) -> Self {
        let layer = self.layer_for(&[&name.to_lowercase()]);
        // Each value was checked as it was read.
        let config = layer.to_config("").map(|config| config.located(&self.location));
        Self {
            general: config
                .map_or_else(|_| self.general.clone(), |config| Resolved { layer, config }),
            tables: Vec::new(),
            forges: self.forges.clone(),
            notify: self.notify.clone(),
            location: self.location.clone(),
            warnings: self.warnings.clone(),
        }
    }

    /// The variables that may hold a key or a token of ours: the named ones and the usual ones.
    pub(crate) fn secret_variables(&self) -> impl Iterator<Item = &str> {
        const USUAL: [&str; 7] = [
            "OPENROUTER_API_KEY",
            "OPENAI_API_KEY",
            "ANTHROPIC_API_KEY",
            "TYPESAFE_API_KEY",
            "GITEA_TOKEN",
            "GITHUB_TOKEN",
            "GITLAB_TOKEN",
        ];
        let Config { llm, classifier, excerpt, gate, usage, server, .. } = self.config();
        let named = [
            &llm.api_key_env,
            &classifier.api_key_env,
            &excerpt.api_key_env,
            &gate.state_key_env,
            &usage.token_env,
            &server.database_url_env,
            &server.access_token_env,
            &server.usage_token_env,
        ];
        let named =
            named.into_iter().chain(self.forges.iter().flat_map(|forge| {
                [&forge.token_env, &forge.app_key_env, &forge.webhook_secret_env]
            }));
        let receivers = self.notify.iter().map(|it| &it.url_env);
        named.flatten().chain(receivers).map(|name| name.as_str()).chain(USUAL)
    }

    /// The entries of `[[forges]]`.
    #[doc(hidden)]
    pub fn forges(&self) -> &[ForgeAccess] {
        &self.forges
    }

    /// The entries of `[[notify]]`.
    #[doc(hidden)]
    pub fn notify(&self) -> &[Notify] {
        &self.notify
    }

    /// Whether it sets any key of `[server]`.
    #[doc(hidden)]
    pub fn has_server_section(&self) -> bool {
        self.layer().entries.keys().any(|key| key.section == SERVER)
    }

    /// The config of a repository that has no file of its own. Its host-only keys always hold.
    pub fn config(&self) -> &Config {
        &self.general.config
    }

    /// The general config, then that of each `[repositories]` table with its name.
    #[doc(hidden)]
    pub fn scopes(&self) -> impl Iterator<Item = (Option<&str>, &Config)> {
        let tables = self.tables.iter().map(|it| (Some(it.scope.name.as_str()), &it.config));
        [(None, self.config())].into_iter().chain(tables)
    }

    /// The config of a repository with this file.
    ///
    /// The host wins, except that the stricter size limit and age hold, and that `dangerous`, `db_schema`,
    /// `extra_instructions` and the rules add up.
    pub(crate) fn over(&self, repository: &RepositoryConfig) -> Result<Config, ConfigError> {
        let host = &self.general.layer;
        let own = repository.layer.to_config(REPOSITORY_FILE)?;
        let mut config =
            repository.layer.below(host).to_config(REPOSITORY_FILE)?.located(&self.location);
        let both_set = |key| {
            let key = Key::dotted(key);
            host.entries.contains_key(&key) && repository.layer.entries.contains_key(&key)
        };
        let Config { size, paths, review, dependencies, .. } = &mut config;
        if both_set("dependencies.min_age_days") {
            dependencies.min_age_days =
                dependencies.min_age_days.max(own.dependencies.min_age_days);
        }
        if both_set("size.max_changed_lines") {
            size.max_changed_lines = size.max_changed_lines.min(own.size.max_changed_lines);
        }
        if both_set("size.max_files") {
            size.max_files = size.max_files.min(own.size.max_files);
        }
        if both_set("paths.dangerous") {
            paths.dangerous.add_layers(&own.paths.dangerous);
        }
        if both_set("paths.db_schema") {
            paths.db_schema.add_layers(&own.paths.db_schema);
        }
        if both_set("review.extra_instructions") {
            let texts = [&own.review.extra_instructions, &review.extra_instructions];
            review.extra_instructions = texts.map(|text| text.trim()).join("\n\n");
        }
        Ok(config)
    }

    pub(super) fn layer(&self) -> &Layer {
        &self.general.layer
    }
}

/// Reads TOML text that comes from no file. Its paths stay as they are written.
impl FromStr for HostConfig {
    type Err = ConfigError;

    fn from_str(text: &str) -> Result<Self, ConfigError> {
        Self::parse("config", text)
    }
}

impl Resolved {
    fn new(file: &str, layer: Layer, location: &Location) -> Result<Self, ConfigError> {
        let config = layer.to_config(file)?.located(location);
        if let Some((key, message)) = config.conflict() {
            let line = layer.entries.get(&Key::dotted(key)).map(|entry| entry.line);
            return Err(ConfigError::new(file, line, message));
        }
        Ok(Self { layer, config })
    }
}

impl Layer {
    /// This layer with `later` on top.
    fn below(&self, later: &Self) -> Self {
        let entries = self.entries.iter().chain(&later.entries);
        Self {
            entries: entries.map(|(key, entry)| (key.clone(), entry.clone())).collect(),
            rules: [&self.rules[..], &later.rules].concat(),
        }
    }

    fn to_config(&self, file: &str) -> Result<Config, ConfigError> {
        let mut sections = BTreeMap::<&str, Map<String, Value>>::new();
        for (key, entry) in &self.entries {
            sections.entry(&key.section).or_default().insert(key.name.clone(), entry.value.clone());
        }
        let config = Config::deserialize(Value::from_iter(sections))
            .map_err(|error| ConfigError::new(file, None, error.to_string()))?;
        Ok(Config { rules: self.rules.iter().map(|rule| rule.value.clone()).collect(), ..config })
    }
}

fn refuse_stray_keys(file: &str, keys: &[StrayKey]) -> Result<(), ConfigError> {
    let Some(first) = keys.first() else { return Ok(()) };
    let names: Vec<_> = keys.iter().map(|key| key.name.as_str()).collect();
    let mut error =
        ConfigError::new(file, Some(first.line), format!("unknown keys: {}", names.join(", ")));
    error.notes = keys.iter().map(|key| format!("line {}: {key}", key.line)).collect();
    Err(error)
}

#[cfg(test)]
mod tests;
