//! Versions and ranges, as far as all ecosystems agree. What they do not agree on is no rise.

use std::cmp::Ordering;

use werkrevisor_core::internal::releases::Registry;

use crate::edit::Obstacle;
use crate::versions::compatible;

/// One part of a range, such as `>=1.2`, or a bare version.
#[derive(Debug, PartialEq)]
struct Bound<'a> {
    operator: &'a str,
    numbers: Vec<u64>,
    /// What follows the numbers, such as `-rc.1` or `.*`, without the metadata of a build.
    suffix: &'a str,
}

impl<'a> Bound<'a> {
    fn new(operator: &'a str, version: &'a str) -> Option<Self> {
        let version = version.strip_prefix('v').unwrap_or(version);
        let is_plain = |c: char| c.is_ascii_alphanumeric() || ".-+_*".contains(c);
        let digits =
            version.find(|c: char| !c.is_ascii_digit() && c != '.').unwrap_or(version.len());
        let (numbers, suffix) = version.split_at(version[..digits].trim_end_matches('.').len());
        let numbers = numbers.split('.').map(|it| it.parse().ok()).collect::<Option<_>>()?;
        suffix.chars().all(is_plain).then(|| Self {
            operator,
            numbers,
            suffix: suffix.split('+').next().unwrap_or_default(),
        })
    }

    fn is_wildcard(&self) -> bool {
        matches!(self.suffix, ".*" | ".x" | ".x.x")
    }

    fn is_upper(&self) -> bool {
        matches!(self.operator, "<" | "<=" | "!=")
    }

    fn admits(&self, registry: Registry, version: &[u64]) -> bool {
        let (own, order) = (&self.numbers, compare(version, &self.numbers));
        let shares = |count: usize| {
            let count = count.min(own.len());
            compare(&version[..count.min(version.len())], &own[..count]).is_eq()
        };
        match self.operator {
            "<" => order.is_lt(),
            "<=" => order.is_le(),
            "!=" => !(order.is_eq() || self.is_wildcard() && shares(own.len())),
            ">" => order.is_gt(),
            ">=" => order.is_ge(),
            "~" => order.is_ge() && shares(2),
            "~=" | "~>" => order.is_ge() && shares((own.len() - 1).max(1)),
            "^" => order.is_ge() && shares(compatible(own)),
            "" if registry == Registry::Cargo && !self.is_wildcard() => {
                order.is_ge() && shares(compatible(own))
            }
            _ if self.is_wildcard() || matches!(registry, Registry::Npm | Registry::Cargo) => {
                shares(own.len())
            }
            _ => order.is_eq(),
        }
    }
}

/// 1.2 equals 1.2.0.
fn compare(one: &[u64], other: &[u64]) -> Ordering {
    let at = |numbers: &[u64], index| numbers.get(index).copied().unwrap_or(0);
    let orders = (0..one.len().max(other.len())).map(|index| at(one, index).cmp(&at(other, index)));
    orders.fold(Ordering::Equal, Ordering::then)
}

/// The bounds of a range without choices, the lower ones first.
fn bounds(mut range: &str) -> Option<Vec<Bound<'_>>> {
    let mut bounds = Vec::new();
    loop {
        range = range.trim_start_matches([' ', ',']);
        if range.is_empty() || range == "*" {
            bounds.sort_by_key(Bound::is_upper);
            return Some(bounds);
        }
        let (operator, rest) = range.split_at(range.find(|c| !"<>=!~^".contains(c))?);
        let rest = rest.trim_start();
        let version;
        (version, range) = rest.split_at(rest.find([' ', ',']).unwrap_or(rest.len()));
        bounds.push(Bound::new(operator, version)?);
    }
}

/// Whether `range` names versions, and no address, alias or tag.
pub(crate) fn is_range(range: &str) -> bool {
    range.chars().all(|c| c.is_ascii_alphanumeric() || " ,.-+_*<>=!~^|".contains(c))
        && (range.contains(|c: char| c.is_ascii_digit()) || matches!(range, "" | "*"))
}

/// Whether `version` is within `range`, or none if either is beyond this notation.
pub(crate) fn admits(registry: Registry, range: &str, version: &str) -> Option<bool> {
    let version = Bound::new("", version)?.numbers;
    let choices = range.split("||").map(bounds).collect::<Option<Vec<_>>>()?;
    Some(choices.iter().any(|bounds| bounds.iter().all(|bound| bound.admits(registry, &version))))
}

/// The one version that `range` admits.
pub(crate) fn pinned(registry: Registry, range: &str) -> Option<&str> {
    let [bound] = &bounds(range)?[..] else { return None };
    let is_exact = match registry {
        Registry::Cargo => bound.operator == "=" && bound.numbers.len() == 3,
        Registry::Npm => matches!(bound.operator, "" | "=") && bound.numbers.len() == 3,
        _ => matches!(bound.operator, "" | "=" | "=="),
    };
    (is_exact && !bound.is_wildcard()).then(|| range.trim_matches(['=', ' ']))
}

/// Whether `to` is `from` with a compatible rise of its lower bound, or else why not.
pub(crate) fn rise(from: &str, to: &str) -> Result<(), Obstacle> {
    let (from, to) = bounds(from).zip(bounds(to)).ok_or(Obstacle::Range)?;
    if from.len() != to.len() {
        return Err(Obstacle::Range);
    }
    from.iter().zip(&to).filter(|(from, to)| from != to).try_for_each(|(from, to)| {
        let shared = compatible(&from.numbers).min(from.numbers.len());
        match compare(&to.numbers, &from.numbers) {
            _ if from.operator != to.operator || from.is_upper() => Err(Obstacle::Range),
            Ordering::Less => Err(Obstacle::Downgrade),
            _ if !to.suffix.is_empty()
                && !is_post_release(to.suffix)
                && (to.suffix != from.suffix || !is_flavour(to.suffix)) =>
            {
                Err(Obstacle::PreRelease)
            }
            _ if !to.numbers.starts_with(&from.numbers[..shared]) => Err(Obstacle::Major),
            _ => Ok(()),
        }
    })
}

/// Python's mark for a release that follows the one without it.
fn is_post_release(suffix: &str) -> bool {
    suffix.strip_prefix(".post").is_some_and(|it| it.parse::<u32>().is_ok())
}

/// What stands behind every release of some packages.
fn is_flavour(suffix: &str) -> bool {
    matches!(suffix, ".*" | ".x" | ".Final" | ".RELEASE" | ".GA" | "-jre" | "-android")
}

/// Whether the project's own version, or a range for it, goes up. Any step up is the project's business.
pub(crate) fn goes_up(from: &str, to: &str) -> bool {
    let Some((from, to)) = bounds(from).zip(bounds(to)) else { return false };
    let is_up = |(from, to): (&Bound<'_>, &Bound<'_>)| {
        let by_suffix = to
            .suffix
            .is_empty()
            .cmp(&from.suffix.is_empty())
            .then((to.suffix.len(), to.suffix).cmp(&(from.suffix.len(), from.suffix)));
        compare(&to.numbers, &from.numbers).then(by_suffix).is_ge()
    };
    from.len() == to.len() && from.iter().zip(&to).all(is_up)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_compatible_lower_bound_rises() {
        use Obstacle::{Downgrade, Major, PreRelease, Range};
        for (from, to, expected) in [
            ("1.2", "1.3.1", Ok(())),
            ("^0.2.1", "^0.2.2", Ok(())),
            ("<2,>=1.1", ">= 1.4, <2", Ok(())),
            ("33.1.0-jre", "33.2.0-jre", Ok(())),
            ("1.0.0-rc.1", "1.0.0+build", Ok(())),
            ("2.8.2", "2.9.0.post0", Ok(())),
            ("0.2.1", "0.3.0", Err(Major)),
            ("0.0.1", "0.0.2", Err(Major)),
            ("1.10", "1.9", Err(Downgrade)),
            ("1.0.0", "1.1.0-rc.1", Err(PreRelease)),
            ("1.0-SNAPSHOT", "1.1-SNAPSHOT", Err(PreRelease)),
            (">=1,<2", ">=1,<3", Err(Range)),
            ("1.2.0", "^1.2.1", Err(Range)),
            ("^1.0", "^1.1 || ^9", Err(Range)),
            ("1.0.0", "1.0.1/other", Err(Range)),
        ] {
            assert_eq!(rise(from, to), expected, "{from} {to}");
        }
    }

    #[test]
    fn each_ecosystem_reads_a_range_its_own_way() {
        use Registry::{Cargo, Npm, Pip, Rubygems};
        for (registry, range, inside, outside) in [
            (Cargo, "1.2", "1.9.0", "2.0.0"),
            (Npm, "1.2", "1.2.9", "1.3.0"),
            (Npm, "^0.2.1 || ~1.2.3", "1.2.4", "0.3.0"),
            (Pip, "==1.2", "1.2.0", "1.2.1"),
            (Pip, ">=1,!=1.5.*", "1.6", "1.5.2"),
            (Rubygems, "~> 1.2", "1.9", "2.0"),
        ] {
            let admitted = [inside, outside].map(|version| admits(registry, range, version));
            assert_eq!(admitted, [Some(true), Some(false)], "{range}");
        }
    }
}
