//! Which repositories a `[repositories]` table is for.

use super::paths::Glob;

const WILDCARDS: [char; 3] = ['*', '?', '['];

/// A table's name: `team/shop` or `team/*`, perhaps behind `forge:`.
#[derive(Clone, Debug)]
pub(super) struct Scope {
    /// All of it, in lower case.
    pub(super) name: String,
    glob: Option<Glob>,
}

/// The forge and the repository. An unnamed forge is called by its address, which has colons too.
pub(super) fn split(name: &str) -> (Option<&str>, &str) {
    name.rsplit_once(':').map_or((None, name), |(forge, repository)| (Some(forge), repository))
}

impl Scope {
    pub(super) fn new(name: &str) -> Self {
        let name = name.to_lowercase();
        let pattern = split(&name).1;
        Self { glob: pattern.contains(WILDCARDS).then(|| Glob::new(pattern)), name }
    }

    pub(super) fn is_pattern(&self) -> bool {
        self.glob.is_some()
    }

    /// Whether it holds for a repository, or for all of a narrower table. Both are in lower case.
    pub(super) fn covers(&self, (forge, repository): (Option<&str>, &str)) -> bool {
        let (own_forge, pattern) = split(&self.name);
        let matches = |glob: &Glob| !repository.is_empty() && glob.matches(&repository.into());
        own_forge.is_none_or(|own| forge == Some(own))
            && (pattern == repository || self.glob.as_ref().is_some_and(matches))
    }

    /// Whether two patterns can hold for one repository, as far as their plain ends tell.
    pub(super) fn may_overlap(&self, other: &Self) -> bool {
        let [(forge, one), (other_forge, other)] = [&self.name, &other.name].map(|it| split(it));
        let [start, other_start] = [one, other].map(|it| it.split(WILDCARDS).next().unwrap_or(it));
        let [end, other_end] =
            [one, other].map(|it| it.rsplit(['*', '?', ']']).next().unwrap_or(it));
        forge.zip(other_forge).is_none_or(|(forge, other)| forge == other)
            && (start.starts_with(other_start) || other_start.starts_with(start))
            && (end.ends_with(other_end) || other_end.ends_with(end))
    }

    /// The higher one wins: a name over a pattern, a longer pattern, and then one with a forge.
    pub(super) fn specificity(&self) -> (bool, usize, bool) {
        let (forge, pattern) = split(&self.name);
        (!self.is_pattern(), pattern.chars().filter(|c| *c != '*').count(), forge.is_some())
    }

    /// Why no repository can have this name.
    pub(super) fn fault(&self, is_a_forge: impl Fn(&str) -> bool) -> Option<&'static str> {
        match split(&self.name) {
            (Some(forge), _) if !is_a_forge(forge) => Some("no entry of [[forges]] has that name"),
            (_, pattern) if !self.is_pattern() && !pattern.contains('/') => {
                Some("write it as owner/name or owner/*")
            }
            _ => None,
        }
    }
}
