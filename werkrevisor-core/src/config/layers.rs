//! Putting the layers together.

use std::collections::BTreeMap;
use std::path::Path;
use std::str::FromStr;

use serde::Deserialize;
use serde_json::{Map, Value};

use super::layer::{FORGES, Key, Layer, REPOSITORIES, Reader, SERVER};
use super::{Config, ConfigError, ForgeAccess, Location, Origin, REPOSITORY_FILE, StrayKey};
use crate::{ReadError, Snapshot, Source, text};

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
    /// By the repository's name in lower case, each with the general layer below it.
    repositories: BTreeMap<String, Resolved>,
    forges: Vec<ForgeAccess>,
    location: Location,
    /// What is amiss in it, though it can be used.
    #[doc(hidden)]
    pub warnings: Vec<ConfigError>,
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
        let forges = document
            .remove(FORGES)
            .map(|list| reader.forges(list))
            .transpose()?
            .unwrap_or_default();
        let general = reader.layer(document, Origin::Host)?;
        let mut layers = Vec::new();
        for (name, table) in tables.transpose()?.unwrap_or_default() {
            let name = name.into_inner();
            let table = reader.table(&format!("{REPOSITORIES}.\"{name}\""), table)?;
            layers.push((
                name.to_lowercase(),
                general.below(&reader.layer(table, Origin::HostForRepository)?),
            ));
        }
        refuse_stray_keys(file, &reader.stray_keys())?;
        let resolve = |(name, layer)| Ok((name, Resolved::new(file, layer, &location)?));
        Ok(Self {
            forges,
            general: Resolved::new(file, general, &location)?,
            repositories: layers.into_iter().map(resolve).collect::<Result<_, _>>()?,
            location,
            warnings: reader.warnings,
        })
    }

    /// The host config as it applies to the repository `owner/name`.
    #[must_use]
    pub fn for_repository(&self, name: &str) -> Self {
        let resolved = self.repositories.get(&name.to_lowercase()).unwrap_or(&self.general);
        Self {
            general: resolved.clone(),
            repositories: BTreeMap::new(),
            forges: self.forges.clone(),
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
        named.flatten().map(|name| name.as_str()).chain(USUAL)
    }

    /// The entries of `[[forges]]`.
    #[doc(hidden)]
    pub fn forges(&self) -> &[ForgeAccess] {
        &self.forges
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
        let tables = self.repositories.iter().map(|(name, it)| (Some(name.as_str()), &it.config));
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
mod tests {
    use super::*;

    fn layered(repository: &str, host: &str) -> Config {
        let host = HostConfig::parse("host.toml", host).unwrap().for_repository("Team/Shop");
        host.over(&RepositoryConfig::parse(repository).unwrap()).unwrap()
    }

    fn host_error(text: &str) -> String {
        HostConfig::parse("host.toml", text).unwrap_err().to_string()
    }

    #[test]
    fn a_byte_that_does_not_decode_counts_by_where_it_stands() {
        let read = |bytes: &[u8]| HostConfig::from_file(Path::new("host.toml"), bytes, None);
        assert!(read(b"# caf\xe9\nsize.max_files = 1").unwrap().warnings.is_empty());
        let free_text = read(b"\nreview.extra_instructions = 'caf\xe9'").unwrap();
        assert_eq!(free_text.warnings[0].line, Some(2));
        for ambiguous in [
            &b"paths.dangerous = ['a',\n'\xee\xef/']"[..],
            b"\n[repositories.'\xe9/b'.size]",
            b"[[forges]]\nurl = '\xe9'",
        ] {
            let error = read(ambiguous).unwrap_err().to_string();
            assert!(error.starts_with("host.toml:2: ") && error.contains("as UTF-8"), "{error}");
        }
    }

    #[test]
    fn the_later_layer_wins() {
        let key =
            |section: &str, value: u32| format!("[{section}review]\nmax_findings = {value}\n");
        let table = key("repositories.\"team/shop\".", 3);
        let other_table = key("repositories.\"team/blog\".", 4);
        assert_eq!(layered("", "").review.max_findings, 5);
        assert_eq!(layered(&key("", 1), "").review.max_findings, 1);
        assert_eq!(layered(&key("", 1), &(key("", 2) + &other_table)).review.max_findings, 2);
        assert_eq!(layered(&key("", 1), &(key("", 2) + &table)).review.max_findings, 3);
    }

    #[test]
    fn between_host_and_repository_the_lower_size_limit_holds() {
        let size = layered(
            "size = { max_changed_lines = 100, max_files = 90 }",
            "size = { max_changed_lines = 500, max_files = 50 }",
        )
        .size;
        assert_eq!((size.max_changed_lines, size.max_files), (100, 50));
        assert_eq!(layered("size.max_files = 90", "").size.max_files, 90);
        assert_eq!(layered("", "size.max_files = 90").size.max_files, 90);
    }

    #[test]
    fn dangerous_paths_schema_paths_and_instructions_add_up() {
        let config = layered(
            "paths = { dangerous = ['pay/', '!auth/'], db_schema = ['a/'] }\nreview.extra_instructions = 'One.'",
            "paths = { dangerous = ['auth/'], db_schema = ['b/'] }\nreview.extra_instructions = 'Two.'",
        );
        assert!(
            ["pay/x", "auth/x"].iter().all(|&path| config.paths.dangerous.contains(&path.into()))
        );
        assert!(["a/x", "b/x"].iter().all(|&path| config.paths.db_schema.contains(&path.into())));
        assert_eq!(config.review.extra_instructions, "One.\n\nTwo.");
    }

    #[test]
    fn paths_are_relative_to_the_host_config_under_any_repository_file() {
        let text = "cache.dir = 'c'\n[repositories.'a/b'.sandbox]\ntoolchains = ['~/go', '/opt/x']";
        let (file, home) = (Path::new("/etc/host.toml"), Some(Path::new("/me")));
        let host =
            HostConfig::from_file(file, text.as_bytes(), home).unwrap().for_repository("a/b");
        let mut config = host.over(&RepositoryConfig::default()).unwrap();
        let paths: Vec<_> = config.paths_mut().map(|path| path.clone()).collect();
        assert_eq!(paths, ["/etc/c", "/me/go", "/opt/x"].map(Path::new));
        assert_eq!(&config, host.config());
    }

    #[test]
    fn a_repository_cannot_name_a_model_endpoint() {
        let text = "[llm]\nbase_url = 'https://elsewhere.test'\n[engine]\nmode = 7";
        assert_eq!(layered(text, ""), Config::default());
        let file = RepositoryConfig::parse(text).unwrap();
        let stray: Vec<_> =
            file.stray_keys().iter().map(|key| (key.line, key.to_string())).collect();
        assert_eq!(stray[0], (2, "[llm] base_url is host-only; move it to the host config".into()));
        assert_eq!(stray[1].0, 4);
    }

    #[test]
    fn an_unknown_key_is_shown_with_its_line_and_the_nearest_known_one() {
        assert_eq!(
            host_error("max_files = 3\n[size]\nmaxfiles = 1\n[revue]\nx = 1"),
            "host.toml:1: unknown keys: max_files, maxfiles, revue\n  \
             line 1: max_files stands outside of any section; the nearest key is [size] max_files\n  \
             line 3: [size] maxfiles is unknown; the nearest key is [size] max_files\n  \
             line 4: [revue] is unknown; the nearest section is [review]"
        );
        assert!(host_error("[repositories.\"a/b\".llm]\nmodle = 'x'").contains("[llm] model"));
    }

    #[test]
    fn a_wrong_value_is_shown_with_its_line() {
        for (text, expected) in [
            ("\n[size\n", "host.toml:2: no valid TOML"),
            ("```toml\n[size]\n```", "host.toml:1: no valid TOML: this line is a Markdown fence"),
            ("[size]\nmax_files =\u{a0}3", "host.toml:2: no valid TOML: this line has a no-break"),
            ("llm.model = “a”", "host.toml:1: no valid TOML: this line has typographic quotes"),
            ("size = 3", "host.toml:1: size must be a section"),
            (
                "[paths]\ndangerous = [\n'a',\n'*.{a,b}',\n]",
                "host.toml:2: [paths] dangerous: the pattern `*.{a,b}`",
            ),
            ("[llm]\ntimeout_seconds = 0", "host.toml:2: [llm] timeout_seconds: found integer `0`"),
            (
                "[llm]\ntoken_count_factor = nan",
                "host.toml:2: [llm] token_count_factor: expected a",
            ),
            ("[llm]\nbase_url = 'localhost'", "host.toml:2: [llm] base_url: expected an address"),
            ("[engine]\nmode = 'llm'", "host.toml:2: this mode needs a model; set [llm] model"),
        ] {
            assert!(host_error(text).starts_with(expected), "{}", host_error(text));
        }
    }

    #[test]
    fn a_key_pasted_in_place_of_its_name_is_not_repeated() {
        let error = host_error("[llm]\napi_key_env = 'sk-very-private'");
        assert!(error.contains("not its value") && !error.contains("very-private"), "{error}");
    }

    #[test]
    fn a_config_above_one_mebibyte_is_refused() {
        assert!(host_error(&"#".repeat(crate::config::MAX_BYTES + 1)).contains("at most 1 MiB"));
    }
}
