//! A file, sorted into what is understood and the rest.
//!
//! A reader takes out of the tree only what it knows. All that it leaves must be the same on both
//! sides, so an unknown key can never pass.

mod bundler;
mod cargo;
mod go;
mod gradle;
mod maven;
mod npm;
mod pnpm;
mod pyproject;
mod python_locks;
mod requirements;
mod workflow;
mod yarn;

use werkrevisor_core::RepoPath;
use werkrevisor_core::internal::releases::Registry;

use crate::entry::Origin;
use crate::formats::{self, Malformed};
use crate::tree::{Node, Text};

type Read<'a> = Result<Contents<'a>, Malformed>;

/// A kind of file whose edits can be told.
#[derive(Clone, Copy)]
pub struct Layout {
    /// Whose packages it names.
    pub registry: Registry,
    pub(crate) is_lock: bool,
    /// The names of its lock files, or for one of those that of its manifest.
    pub(crate) counterparts: &'static [&'static str],
    /// The keys that run code or steer tests, between white space. `!` takes one back.
    scripts: &'static str,
    reader: for<'a> fn(&'a str) -> Read<'a>,
}

impl Layout {
    /// The layout of the file at `path`, if it has one.
    pub fn of(path: &RepoPath) -> Option<Self> {
        use Registry::{Actions, Cargo, Go, Maven, Npm, Pip, Rubygems};
        let manifest = |registry, reader, counterparts, scripts| Self {
            registry,
            is_lock: false,
            counterparts,
            scripts,
            reader,
        };
        let lock = |registry, reader, counterparts| Self {
            is_lock: true,
            ..manifest(registry, reader, counterparts, "")
        };
        let name = path.file_name();
        Some(match name {
            "Cargo.toml" => manifest(Cargo, cargo::manifest, &["Cargo.lock"], cargo::SCRIPTS),
            "Cargo.lock" => lock(Cargo, cargo::lock, &["Cargo.toml"]),
            "package.json" => manifest(Npm, npm::manifest, &npm::LOCKS, npm::SCRIPTS),
            "package-lock.json" | "npm-shrinkwrap.json" => lock(Npm, npm::lock, &["package.json"]),
            "pnpm-lock.yaml" => lock(Npm, pnpm::lock, &["package.json"]),
            "yarn.lock" => lock(Npm, yarn::lock, &["package.json"]),
            "pyproject.toml" => {
                manifest(Pip, pyproject::manifest, &["uv.lock", "poetry.lock"], pyproject::SCRIPTS)
            }
            "uv.lock" => lock(Pip, python_locks::uv, &["pyproject.toml"]),
            "poetry.lock" => lock(Pip, python_locks::poetry, &["pyproject.toml"]),
            "go.mod" => manifest(Go, go::module, &["go.sum"], ""),
            "go.sum" => lock(Go, go::sums, &["go.mod"]),
            "Gemfile.lock" => lock(Rubygems, bundler::lock, &["Gemfile"]),
            "pom.xml" => manifest(Maven, maven::pom, &[], maven::SCRIPTS),
            _ if name == "Gemfile" || name.ends_with(".gemspec") => {
                manifest(Rubygems, bundler::manifest, &["Gemfile.lock"], "code")
            }
            _ if name.ends_with(".versions.toml") => manifest(Maven, gradle::catalogue, &[], ""),
            _ if formats::requirements::is_file(path) => manifest(Pip, requirements::file, &[], ""),
            _ if workflow::is_file(path) => manifest(Actions, workflow::file, &[], ""),
            _ => return None,
        })
    }

    /// Whether it can hold scripts or the settings of tests.
    pub fn has_scripts(self) -> bool {
        !self.scripts.is_empty()
    }

    pub(crate) fn is_script(self, key: &str) -> bool {
        let is_below = |start: &str| {
            key.strip_prefix(start).is_some_and(|rest| rest.is_empty() || rest.starts_with('.'))
        };
        let last = self.scripts.split_whitespace().rfind(|it| is_below(it.trim_start_matches('!')));
        last.is_some_and(|it| !it.starts_with('!'))
    }

    pub(crate) fn read(self, text: &str) -> Read<'_> {
        let text = text.strip_prefix('\u{feff}').unwrap_or(text);
        // Some tools end a comment at these, and others do not.
        let is_odd = |(at, byte): (usize, &u8)| match byte {
            b'\r' => text.as_bytes().get(at + 1) != Some(&b'\n'),
            0xc2 | 0xe2 => text[at..].starts_with(['\u{85}', '\u{2028}', '\u{2029}']),
            byte => *byte < b' ' && !matches!(byte, b'\n' | b'\t'),
        };
        if text.as_bytes().iter().enumerate().any(is_odd) {
            return Err(Malformed::Ambiguous(
                "a control character or an unusual line break".into(),
            ));
        }
        (self.reader)(text)
    }
}

#[derive(Default)]
pub(crate) struct Contents<'a> {
    pub(crate) metadata: Vec<Node<'a>>,
    /// Of the package that a manifest describes.
    pub(crate) name: String,
    pub(crate) version: Option<Text<'a>>,
    pub(crate) requirements: Vec<Requirement<'a>>,
    pub(crate) locked: Vec<Locked<'a>>,
    pub(crate) rest: Node<'a>,
}

/// What a manifest asks of one package.
#[derive(Default)]
pub(crate) struct Requirement<'a> {
    /// Tells it from the others of this name.
    pub(crate) place: String,
    pub(crate) name: String,
    pub(crate) range: String,
    pub(crate) origin: Origin,
    /// Whether it is a part of the repository.
    pub(crate) is_own: bool,
    pub(crate) checksums: Vec<String>,
    pub(crate) rest: Node<'a>,
}

/// One entry of a lock file.
#[derive(Default)]
pub(crate) struct Locked<'a> {
    pub(crate) name: Text<'a>,
    /// The name that it is installed under, or its platform, where that tells it from others.
    pub(crate) variant: Text<'a>,
    /// Its place in the file, where that stays while its version changes.
    pub(crate) place: Text<'a>,
    pub(crate) version: Text<'a>,
    /// None for a part of the repository.
    pub(crate) origin: Option<Origin>,
    pub(crate) checksums: Vec<String>,
    /// Those of its files, where the origin does not say them.
    pub(crate) addresses: String,
    /// Whether only its list of dependencies is fetched.
    pub(crate) brings_no_code: bool,
    pub(crate) needs: Vec<Need<'a>>,
    pub(crate) rest: Node<'a>,
}

/// What an entry of a lock file depends on.
#[derive(Clone, PartialEq, Eq, Hash)]
pub(crate) struct Need<'a> {
    pub(crate) name: Text<'a>,
    /// Its group or condition.
    pub(crate) when: Text<'a>,
    pub(crate) range: Text<'a>,
}

impl<'a> Contents<'a> {
    /// Takes the `keys` between white space out of `table`.
    fn take_metadata(&mut self, table: &mut Node<'a>, keys: &str) {
        self.metadata.extend(keys.split_whitespace().map(|key| table.take(key)));
    }
}

impl<'a> Need<'a> {
    fn new(
        name: impl Into<Text<'a>>,
        when: impl Into<Text<'a>>,
        range: impl Into<Text<'a>>,
    ) -> Self {
        Self { name: name.into(), when: when.into(), range: range.into() }
    }

    /// Of a key and its value. What is no single value is no range either.
    fn of_entry((name, range): (Text<'a>, Node<'a>), when: &'a str) -> Self {
        match range {
            Node::Text(range) | Node::Word(range) => Self::new(name, when, range),
            other => Self::new(name, when, format!("{other:?}")),
        }
    }
}

/// A table of lines that a reader of a format without a tree does not understand.
fn lines_by_key<'a>(lines: impl IntoIterator<Item = (&'a str, Text<'a>)>) -> Node<'a> {
    let mut by_key = std::collections::BTreeMap::<_, Vec<_>>::new();
    lines.into_iter().for_each(|(key, line)| by_key.entry(key).or_default().push(Node::Text(line)));
    Node::Table(by_key.into_iter().map(|(key, lines)| (key.into(), Node::List(lines))).collect())
}
