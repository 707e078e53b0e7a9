//! What a manifest or a lock file says about one package, whatever its format.

use werkrevisor_core::checks::Ecosystem;

/// A package that a file names.
#[derive(Clone, Debug, Default)]
pub struct Entry {
    /// The name at the index, never an alias.
    pub name: String,
    /// A version or a range. It may be empty.
    pub version: String,
    /// Where it comes from.
    pub origin: Origin,
    /// pip's extras, or Cargo's features with `default` among them where it is on.
    pub features: Vec<String>,
    /// Python's environment marker.
    pub marker: Option<String>,
    /// Whether the file says that it is for another system or processor than this one.
    pub is_foreign: bool,
    /// Whether it is no package, but an index that the file adds for its packages.
    pub is_index: bool,
    /// Where the file names it.
    pub line: Option<u32>,
}

impl Entry {
    pub(crate) fn new(name: &str, version: &str, line: Option<u32>) -> Self {
        Self { name: name.into(), version: version.into(), line, ..Self::default() }
    }

    pub(crate) fn at(self, origin: Origin) -> Self {
        Self { origin, ..self }
    }

    /// About how much memory it takes.
    pub(crate) fn bytes(&self) -> usize {
        let address = match &self.origin {
            Origin::Index => None,
            Origin::Registry(address) | Origin::Url(address) => Some(address),
        };
        let texts = [&self.name, &self.version].into_iter().chain(&self.features);
        texts.chain(&self.marker).chain(address).map(|text| size_of::<String>() + text.len()).sum()
    }
}

/// Where a package comes from.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub enum Origin {
    /// The public index, or the one that takes its place.
    #[default]
    Index,
    /// Another index, by its address or its name.
    Registry(String),
    /// An archive or a repository, in the package manager's own notation.
    Url(String),
}

impl Origin {
    /// The index at `address`.
    pub fn registry(ecosystem: Ecosystem, address: &str) -> Self {
        let address = address.trim_end_matches('/');
        let public: &[&str] = match ecosystem {
            Ecosystem::Npm => &["registry.npmjs.org", "registry.yarnpkg.com"],
            Ecosystem::Pip => &["pypi.org/simple", "pypi.python.org/simple"],
            _ => &["github.com/rust-lang/crates.io-index", "index.crates.io"],
        };
        let place = address.strip_prefix("https://").or_else(|| address.strip_prefix("http://"));
        if place.is_some_and(|place| public.contains(&place)) {
            Self::Index
        } else {
            Self::Registry(address.into())
        }
    }
}

/// The text of a file, which knows its lines.
pub(crate) struct Document<'a> {
    pub(crate) text: &'a str,
    line_ends: Vec<usize>,
}

impl<'a> Document<'a> {
    pub(crate) fn new(text: &'a str) -> Self {
        let text = text.trim_start_matches('\u{feff}');
        Self { text, line_ends: text.match_indices('\n').map(|(offset, _)| offset).collect() }
    }

    pub(crate) fn line_at(&self, offset: usize) -> Option<u32> {
        u32::try_from(self.line_ends.partition_point(|&end| end < offset) + 1).ok()
    }

    /// The line of `part`, if it is a slice of the text.
    pub(crate) fn line_of(&self, part: &str) -> Option<u32> {
        let offset = part.as_ptr().addr().checked_sub(self.text.as_ptr().addr());
        self.line_at(offset.filter(|&offset| offset < self.text.len())?)
    }
}
