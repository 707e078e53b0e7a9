//! Reading one layer of the config from TOML, with the line of each key.

use std::collections::BTreeMap;
use std::fmt;
use std::sync::LazyLock;

use serde::Deserialize;
use serde::de::{DeserializeOwned, IntoDeserializer};
use serde_json::Value;
use toml::Spanned;
use toml::de::{DeString, DeTable, DeValue};

use super::custom_rules::MAX_RULES;
use super::layer::{
    Entry, FORGES, Key, Layer, NOTIFY, Origin, REPOSITORIES, RULES, SERVER, flatten,
};
use super::{Config, ConfigError, CustomRule, MAX_BYTES, repository_may_set};
use crate::text::{UNDECODED, is_undecoded, nearest, shorten};

/// Keys of older versions, with their successors.
const RENAMED: &[(&str, &str)] = &[("red_min_findings", "[review] orange_min_medium")];

/// The keys whose values are prose. Any other is a path, a name or a command.
const FREE_TEXT: [&str; 2] = ["extra_instructions", "message"];

/// So many stray keys are named, and the others counted.
const MAX_STRAY_KEYS: usize = 20;

/// Every known key by section, taken from the config's own type so that no list can fall behind.
static KNOWN_KEYS: LazyLock<BTreeMap<String, Vec<String>>> = LazyLock::new(|| {
    let mut known = BTreeMap::<_, Vec<_>>::new();
    for (key, _) in flatten(&Config::default()) {
        known.entry(key.section).or_default().push(key.name);
    }
    known
});

/// A key that is unknown, or that the file may not set.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct StrayKey {
    /// The key, or the section if all of that is stray.
    pub(super) name: String,
    /// The line where it stands.
    pub line: u32,
    /// What is wrong with it, and the way out.
    message: String,
}

impl fmt::Display for StrayKey {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.message)
    }
}

/// Reads the layers of one file, and collects its stray keys.
pub(super) struct Reader<'a> {
    file: &'a str,
    text: &'a str,
    line_ends: Vec<usize>,
    stray: Vec<StrayKey>,
    /// The lines of the stray keys beyond [`MAX_STRAY_KEYS`].
    more_stray: Vec<u32>,
    pub(super) warnings: Vec<ConfigError>,
}

impl<'a> Reader<'a> {
    pub(super) fn new(file: &'a str, text: &'a str) -> Self {
        let line_ends = memchr::memchr_iter(b'\n', text.as_bytes()).collect();
        Self {
            file,
            text,
            line_ends,
            stray: Vec::new(),
            more_stray: Vec::new(),
            warnings: Vec::new(),
        }
    }

    pub(super) fn document(&mut self) -> Result<DeTable<'a>, ConfigError> {
        if self.text.len() > MAX_BYTES {
            let message = format!("a config may have at most {} MiB", MAX_BYTES >> 20);
            return Err(ConfigError::new(self.file, None, message));
        }
        let document = DeTable::parse(self.text).map(Spanned::into_inner).map_err(|error| {
            let line = error.span().map(|span| self.line_at(span.start));
            let text = line.and_then(|line| self.text.lines().nth(line as usize - 1));
            let cause = text.and_then(left_by_pasting).unwrap_or(error.message());
            ConfigError::new(self.file, line, format!("no valid TOML: {cause}"))
        })?;
        if is_undecoded(self.text) {
            for (key, value) in &document {
                self.check_decoded(key, value)?;
            }
        }
        Ok(document)
    }

    /// A path or a name with a lost character would silently match nothing.
    fn check_decoded(
        &mut self,
        key: &Spanned<DeString<'_>>,
        value: &Spanned<DeValue<'_>>,
    ) -> Result<(), ConfigError> {
        let at = |offset| {
            ConfigError::new(
                self.file,
                Some(self.line_at(offset)),
                format!("this line {UNDECODED}"),
            )
        };
        match value.get_ref() {
            _ if is_undecoded(key.get_ref()) => return Err(at(key.span().start)),
            DeValue::String(text) if is_undecoded(text) => {
                let within = self.text[value.span()].find(char::REPLACEMENT_CHARACTER);
                let error = at(value.span().start + within.unwrap_or(0));
                if !FREE_TEXT.contains(&key.get_ref().as_ref()) {
                    return Err(error);
                }
                self.warnings.push(error);
            }
            DeValue::Array(items) => items.iter().try_for_each(|it| self.check_decoded(key, it))?,
            DeValue::Table(table) => {
                table.iter().try_for_each(|(key, it)| self.check_decoded(key, it))?
            }
            _ => {}
        }
        Ok(())
    }

    /// The value as a table, or an error that says how `name` must be written.
    pub(super) fn table(
        &self,
        name: &str,
        value: Spanned<DeValue<'a>>,
    ) -> Result<DeTable<'a>, ConfigError> {
        let line = self.line_at(value.span().start);
        match value.into_inner() {
            DeValue::Table(table) => Ok(table),
            _ => {
                let message = format!("{name} must be a section, written as [{name}]");
                Err(ConfigError::new(self.file, Some(line), message))
            }
        }
    }

    pub(super) fn layer(
        &mut self,
        sections: DeTable<'a>,
        origin: Origin,
    ) -> Result<Layer, ConfigError> {
        let mut layer = Layer::default();
        for (section, keys) in sections {
            let line = self.line_at(section.span().start);
            let section = section.into_inner().into_owned();
            if section == RULES {
                layer.rules = self.rules(keys, origin)?;
                continue;
            }
            let Some(known) = KNOWN_KEYS.get(&section) else {
                self.stray_section(section, line, keys.get_ref().is_table());
                continue;
            };
            for (name, value) in self.table(&section, keys)? {
                let line = self.line_at(name.span().start);
                let key = Key { section: section.clone(), name: name.into_inner().into_owned() };
                let problem = if !known.contains(&key.name) {
                    if self.only_counts(line) {
                        continue;
                    }
                    format!("is unknown; {}", advice(Some(&section), &key.name))
                } else if origin == Origin::Repository && !repository_may_set(&section, &key.name) {
                    "is host-only; move it to the host config".to_owned()
                } else if origin == Origin::HostForRepository && section == SERVER {
                    format!("holds for all repositories; move it out of [{REPOSITORIES}]")
                } else {
                    let value = self.checked_value(&key, line, value)?;
                    layer.entries.insert(key, Entry { value, origin, line });
                    continue;
                };
                let message = format!("[{section}] {} {problem}", shorten(&key.name, 60));
                self.stray.push(StrayKey { name: key.name, line, message });
            }
        }
        Ok(layer)
    }

    fn rules(
        &self,
        list: Spanned<DeValue<'a>>,
        origin: Origin,
    ) -> Result<Vec<Entry<CustomRule>>, ConfigError> {
        let error_at = |offset, message: &str| {
            ConfigError::new(
                self.file,
                Some(self.line_at(offset)),
                format!("[[{RULES}]]: {message}"),
            )
        };
        let start = list.span().start;
        let DeValue::Array(tables) = list.into_inner() else {
            return Err(error_at(start, "begin each rule with this header, in double brackets"));
        };
        if tables.len() > MAX_RULES {
            return Err(error_at(
                start,
                &format!("there may be at most {MAX_RULES}; join patterns with `|`"),
            ));
        }
        let rule = |table: Spanned<DeValue<'a>>| {
            let start = table.span().start;
            let value = CustomRule::deserialize(table.into_deserializer()).map_err(|error| {
                error_at(error.span().map_or(start, |span| span.start), &in_plain_words(&error))
            })?;
            match value.fault() {
                Some(fault) => Err(error_at(start, fault)),
                None => Ok(Entry { value, origin, line: self.line_at(start) }),
            }
        };
        tables.into_iter().map(rule).collect()
    }

    /// Takes the entries of `[[name]]` out of the `document`.
    pub(super) fn list<T: DeserializeOwned>(
        &self,
        document: &mut DeTable<'a>,
        name: &str,
    ) -> Result<Vec<T>, ConfigError> {
        let Some(list) = document.remove(name) else { return Ok(Vec::new()) };
        Vec::deserialize(list.into_deserializer()).map_err(|error| {
            let line = error.span().map(|span| self.line_at(span.start));
            ConfigError::new(self.file, line, format!("[[{name}]]: {}", in_plain_words(&error)))
        })
    }

    pub(super) fn stray_keys(&mut self) -> Vec<StrayKey> {
        self.stray.sort_by_key(|key| key.line);
        if let Some(&line) = self.more_stray.iter().min() {
            let name = format!("{} more", self.more_stray.len());
            let message = format!("{name} keys are unknown; is this the right file?");
            self.stray.push(StrayKey { name, line, message });
        }
        std::mem::take(&mut self.stray)
    }

    /// Counts the unknown key on `line` if enough are named, and tells whether it did.
    fn only_counts(&mut self, line: u32) -> bool {
        let has_enough = self.stray.len() >= MAX_STRAY_KEYS;
        self.more_stray.extend(has_enough.then_some(line));
        has_enough
    }

    fn stray_section(&mut self, name: String, line: u32, is_table: bool) {
        if self.only_counts(line) {
            return;
        }
        let shown = shorten(&name, 60);
        let message = if [REPOSITORIES, FORGES, NOTIFY].contains(&name.as_str()) {
            format!("[{shown}] belongs at the top of the host config")
        } else if is_table {
            let nearest =
                nearest(&name, KNOWN_KEYS.keys().map(|section| (section.as_str(), section)));
            format!("[{shown}] is unknown; the nearest section is [{}]", nearest.map_or("", |s| s))
        } else {
            format!("{shown} stands outside of any section; {}", advice(None, &name))
        };
        self.stray.push(StrayKey { name, line, message });
    }

    /// Reads a config that holds this one key, so that the key's own type checks the value.
    fn checked_value(
        &self,
        key: &Key,
        line: u32,
        value: Spanned<DeValue<'a>>,
    ) -> Result<Value, ConfigError> {
        let span = value.span();
        let within = |name: &str, value| {
            let name = Spanned::new(span.clone(), name.to_owned().into());
            Spanned::new(span.clone(), DeValue::Table([(name, value)].into_iter().collect()))
        };
        let alone = within(&key.section, within(&key.name, value.clone()));
        Config::deserialize(alone.into_deserializer())
            .and_then(|_| Value::deserialize(value.into_deserializer()))
            .map_err(|error| {
                let line = error.span().map_or(line, |span| self.line_at(span.start));
                let message = format!("[{}] {}: {}", key.section, key.name, in_plain_words(&error));
                ConfigError::new(self.file, Some(line), message)
            })
    }

    pub(super) fn line_at(&self, offset: usize) -> u32 {
        let before = self.line_ends.partition_point(|&end| end < offset);
        u32::try_from(before + 1).unwrap_or(u32::MAX)
    }
}

/// Serde's message, without the names of Rust's types.
fn in_plain_words(error: &toml::de::Error) -> String {
    [
        ("invalid type: ", "found "),
        ("invalid value: ", "found "),
        ("unknown variant", "found"),
        ("expected a nonzero u32", "expected a whole number above 0"),
        ("expected u32", "expected a whole number, 0 or more and below 2^32"),
        ("expected u16", "expected a whole number from 0 to 65535"),
        ("expected u8", "expected a whole number from 0 to 255"),
        ("expected f64", "expected a number"),
        ("expected a sequence", "expected a list in square brackets"),
    ]
    .iter()
    .fold(shorten(error.message(), 300).into_owned(), |text, (from, to)| text.replace(from, to))
}

/// Where to turn from the unknown key `name`.
fn advice(section: Option<&str>, name: &str) -> String {
    if let Some((_, successor)) = RENAMED.iter().find(|(old, _)| *old == name) {
        return format!("its successor is {successor}");
    }
    let mut keys: Vec<_> = KNOWN_KEYS
        .iter()
        .flat_map(|(s, keys)| keys.iter().map(move |key| (key.as_str(), (s, key))))
        .collect();
    // Among keys that are equally near, the first one wins: that of the same section.
    keys.sort_by_key(|(_, (s, _))| Some(s.as_str()) != section);
    nearest(name, keys.into_iter())
        .map_or_else(String::new, |(section, key)| format!("the nearest key is [{section}] {key}"))
}

/// What copying from a page has left in `line`. The parser's message would point at something else.
fn left_by_pasting(line: &str) -> Option<&'static str> {
    let syntax = line.split(['"', '\'', '#']).next().unwrap_or(line);
    if syntax.starts_with("```") {
        Some("this line is a Markdown fence; remove it")
    } else if is_undecoded(syntax) || syntax.contains('\0') {
        Some("this line is no UTF-8; save the file as UTF-8")
    } else if syntax.contains(|c: char| c.is_whitespace() && !c.is_ascii()) {
        Some("this line has a no-break or other special space; type a plain one")
    } else if syntax.contains(['“', '”', '„', '‘', '’']) {
        Some("this line has typographic quotes; type straight ones")
    } else {
        None
    }
}
