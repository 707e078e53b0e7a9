//! One gitignore pattern.
//!
//! A review meets some hundred patterns and a few paths. Compiling them to automata, as the glob
//! crates do, takes longer than all the rest of a small review, so they are matched directly.

use std::ops::RangeInclusive;

use serde::Deserialize;

use crate::RepoPath;

/// A gitignore pattern. It matches a path if it matches the file or one of its folders.
#[derive(Clone, Debug, PartialEq, Deserialize)]
#[serde(try_from = "String")]
pub struct Glob {
    source: Box<str>,
    negated: bool,
    target: Target,
    shape: Shape,
    /// The [`bit`] of each name that a path must have. That rules out most patterns at once.
    required: u64,
}

/// What the last name of a pattern may match.
#[derive(Clone, Copy, Debug, PartialEq)]
enum Target {
    Folder,
    File,
    Either,
}

#[derive(Clone, Debug, PartialEq)]
enum Shape {
    /// One name, at any depth.
    Anywhere(Name),
    /// Names from the top of the repository on. `None` stands for any number of folders.
    Anchored(Vec<Option<Name>>),
}

#[derive(Clone, Debug, PartialEq)]
enum Name {
    Exact(Box<str>),
    EndsWith(Box<str>),
    /// `None` stands for any number of characters.
    Wild(Vec<Option<CharSet>>),
}

#[derive(Clone, Debug, PartialEq)]
enum CharSet {
    One(char),
    Ranges { ranges: Vec<RangeInclusive<char>>, negated: bool },
}

/// The lower-case components of a path.
pub(super) struct Components<'a> {
    names: Vec<&'a str>,
    bits: u64,
}

impl<'a> Components<'a> {
    /// A space at the end of a name is invisible, so it must not be a way around a pattern.
    pub(super) fn of(lower_case_path: &'a str) -> Self {
        let (mut names, mut start) = (Vec::with_capacity(16), 0);
        let ends = memchr::memchr_iter(b'/', lower_case_path.as_bytes());
        for end in ends.chain([lower_case_path.len()]) {
            names.push(lower_case_path[start..end].trim_end_matches(' '));
            start = end + 1;
        }
        Self { bits: names.iter().fold(0, |bits, name| bits | bit(name)), names }
    }
}

/// One of 64 bits, by the length and the first byte.
fn bit(name: &str) -> u64 {
    1 << ((name.len() * 11 + name.bytes().next().map_or(0, usize::from)) % 64)
}

impl Glob {
    pub(crate) fn new(source: &str) -> Self {
        let lower = source.to_lowercase();
        let pattern = lower.strip_suffix("\\ ").unwrap_or(&lower).trim_end_matches(' ');
        let (negated, pattern) = pattern.strip_prefix('!').map_or((false, pattern), |p| (true, p));
        let (target, pattern) =
            pattern.strip_suffix('/').map_or((Target::Either, pattern), |p| (Target::Folder, p));
        let shape = if pattern.contains('/') {
            let names = pattern.split('/').filter(|name| !matches!(*name, "" | "."));
            let mut names: Vec<_> =
                names.map(|name| (name != "**").then(|| Name::new(name))).collect();
            // `a/**` names what is inside of `a`, not `a` itself.
            if let Some(last @ None) = names.last_mut() {
                *last = Some(Name::new("*"));
            }
            Shape::Anchored(names)
        } else {
            Shape::Anywhere(Name::new(pattern))
        };
        let required = match &shape {
            Shape::Anywhere(name) => name.required(),
            Shape::Anchored(names) => {
                names.iter().flatten().fold(0, |bits, it| bits | it.required())
            }
        };
        Self { source: source.into(), negated, target, shape, required }
    }

    /// A pattern that names a folder only if it ends in `/`, so that `OWNERS` spares `views/owners/`.
    pub(super) fn strict(source: &str) -> Self {
        let glob = Self::new(source);
        Self {
            target: if glob.target == Target::Either { Target::File } else { glob.target },
            ..glob
        }
    }

    /// The pattern as it was written.
    pub fn as_str(&self) -> &str {
        &self.source
    }

    /// Whether it begins with `!`.
    pub(super) fn is_negated(&self) -> bool {
        self.negated
    }

    /// Whether it matches `path`, leaving its `!` aside.
    pub fn matches(&self, path: &RepoPath) -> bool {
        self.matches_components(&Components::of(&path.as_str().to_lowercase()))
    }

    #[inline]
    pub(super) fn matches_components(&self, path: &Components<'_>) -> bool {
        self.required & !path.bits == 0 && self.matches_names(&path.names)
    }

    fn matches_names(&self, path: &[&str]) -> bool {
        let Some((file, folders)) = path.split_last() else { return false };
        let names = if self.target == Target::Folder { folders } else { path };
        match &self.shape {
            Shape::Anywhere(name) if self.target == Target::File => name.matches(file),
            Shape::Anywhere(name) => names.iter().any(|component| name.matches(component)),
            Shape::Anchored(pattern) => {
                wildcard_match(pattern, names.iter(), self.target != Target::File, |name, part| {
                    name.matches(part)
                })
            }
        }
    }
}

impl TryFrom<String> for Glob {
    type Error = String;

    /// Refuses what gitignore would silently never match.
    fn try_from(source: String) -> Result<Self, Self::Error> {
        let escapes_a_letter = |(at, _)| source[at + 1..].starts_with(char::is_alphanumeric);
        let has_alternatives = source.split_once('{').is_some_and(|(before, after)| {
            !before.ends_with('\\')
                && after.split_once('}').is_some_and(|(list, _)| list.contains(','))
        });
        let problem = if source.trim_matches(['!', '/', ' ', '.']).is_empty() {
            "names nothing; `*` names every file"
        } else if source.match_indices('\\').any(escapes_a_letter) {
            "has a backslash; separate folders with `/`"
        } else if has_alternatives {
            "has braces, which gitignore does not know; write one pattern for each name"
        } else {
            return Ok(Self::new(&source));
        };
        Err(format!("the pattern `{source}` {problem}"))
    }
}

impl Name {
    fn new(pattern: &str) -> Self {
        let is_plain = |text: &str| !text.contains(['*', '?', '[', '\\']);
        if is_plain(pattern) {
            return Self::Exact(pattern.into());
        }
        if let Some(suffix) = pattern.strip_prefix('*').filter(|suffix| is_plain(suffix)) {
            return Self::EndsWith(suffix.into());
        }
        let mut parts = Vec::new();
        let mut chars = pattern.chars();
        while let Some(c) = chars.next() {
            parts.push(match c {
                '*' => None,
                '?' => Some(CharSet::Ranges { ranges: Vec::new(), negated: true }),
                '\\' => Some(CharSet::One(chars.next().unwrap_or('\\'))),
                '[' => {
                    Some(CharSet::class(chars.as_str()).map_or(CharSet::One('['), |(set, rest)| {
                        chars = rest.chars();
                        set
                    }))
                }
                c => Some(CharSet::One(c)),
            });
        }
        Self::Wild(parts)
    }

    fn required(&self) -> u64 {
        if let Self::Exact(name) = self { bit(name) } else { 0 }
    }

    #[inline]
    fn matches(&self, name: &str) -> bool {
        match self {
            Self::Exact(text) => name == &**text,
            Self::EndsWith(suffix) => name.ends_with(&**suffix),
            // Most names fail at their last character, and that takes no search.
            Self::Wild(parts) => {
                let (set, last) = (parts.last().and_then(Option::as_ref), name.chars().next_back());
                set.is_none_or(|set| last.is_some_and(|last| set.contains(last)))
                    && wildcard_match(parts, name.chars(), false, CharSet::contains)
            }
        }
    }
}

impl CharSet {
    /// The class whose `[` was just read, and what follows its `]`.
    fn class(text: &str) -> Option<(Self, &str)> {
        let (negated, text) = text.strip_prefix(['!', '^']).map_or((false, text), |t| (true, t));
        // A `]` in first place is a member.
        let (end, _) = text.char_indices().skip(1).find(|&(_, c)| c == ']')?;
        let members: Vec<char> = text[..end].chars().collect();
        let (mut rest, mut ranges) = (members.as_slice(), Vec::new());
        loop {
            let (range, after) = match rest {
                [from, '-', to, after @ ..] => (*from..=*to, after),
                [one, after @ ..] => (*one..=*one, after),
                [] => return Some((Self::Ranges { ranges, negated }, &text[end + 1..])),
            };
            ranges.push(range);
            rest = after;
        }
    }

    fn contains(&self, c: char) -> bool {
        match self {
            Self::One(one) => *one == c,
            Self::Ranges { ranges, negated } => ranges.iter().any(|r| r.contains(&c)) != *negated,
        }
    }
}

/// Matches `items` against `pattern`, in which `None` stands for any number of items. Going back
/// only to the latest wildcard is enough, and keeps the time from growing exponentially.
fn wildcard_match<P, I: Iterator + Clone>(
    pattern: &[Option<P>],
    mut items: I,
    prefix_is_enough: bool,
    fits: impl Fn(&P, I::Item) -> bool,
) -> bool {
    let mut next = 0;
    let mut latest_wildcard: Option<(usize, I)> = None;
    loop {
        let advanced = match pattern.get(next) {
            None if prefix_is_enough || items.next().is_none() => return true,
            None => false,
            Some(None) => {
                latest_wildcard = Some((next + 1, items.clone()));
                true
            }
            Some(Some(part)) => items.next().is_some_and(|item| fits(part, item)),
        };
        if advanced {
            next += 1;
            continue;
        }
        let Some((after, rest)) = &mut latest_wildcard else { return false };
        if rest.next().is_none() {
            return false;
        }
        (next, items) = (*after, rest.clone());
    }
}

#[cfg(test)]
mod tests {
    use ignore::gitignore::GitignoreBuilder;
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    proptest! {
        #![proptest_config(ProptestConfig {
            cases: 600, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default()
        })]

        #[test]
        fn a_pattern_matches_what_the_ignore_crate_matches(
            pattern in r"/?((\*\*|(\*?[abA?]|\[a-b\]){1,2}\*?|\*)/){0,2}((\*?[abA?]){1,2}\*?|\*)(/|/\*\*)?",
            paths in prop::collection::vec("([abB]{1,2}/){0,3}[abB]{1,2}", 12),
        ) {
            let mut builder = GitignoreBuilder::new("");
            builder.case_insensitive(true).unwrap().add_line(None, &pattern).unwrap();
            let oracle = builder.build().unwrap();
            for path in paths {
                let folder_matches = |(end, _)| oracle.matched(&path[..end], true).is_ignore();
                prop_assert_eq!(
                    Glob::new(&pattern).matches(&path.as_str().into()),
                    oracle.matched(&path, false).is_ignore() || path.match_indices('/').any(folder_matches),
                    "{} on {}", pattern, path
                );
            }
        }
    }

    #[test]
    fn classes_escapes_and_trailing_spaces() {
        for (pattern, path, matches) in [
            ("v[!0-9].sql", "vx.sql", true),
            ("v[!0-9].sql", "v1.sql", false),
            (r"\[id].tsx", "pages/[id].tsx", true),
            ("a[b", "a[b", true),
            ("*.sql", "db/schema.sql ", true),
            ("./tools/remote", "tools/remote", true),
        ] {
            assert_eq!(Glob::new(pattern).matches(&path.into()), matches, "{pattern} on {path}");
        }
    }

    #[test]
    fn patterns_that_could_never_match_are_refused() {
        for pattern in ["", "!", "/", r"src\auth", "*.{yml,yaml}"] {
            assert!(Glob::try_from(pattern.to_owned()).is_err(), "{pattern}");
        }
    }
}
