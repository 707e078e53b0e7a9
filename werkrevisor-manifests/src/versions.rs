//! As much of versions and ranges as three ecosystems have in common.

use werkrevisor_core::checks::Ecosystem;

/// The leading numbers of a version: 1, 2 and 3 for `1.2.3-beta`.
pub fn numbers(version: &str) -> Vec<u64> {
    let start = version.trim_start_matches(['=', 'v']);
    let end = start.find(|c: char| !c.is_ascii_digit() && c != '.').unwrap_or(start.len());
    start[..end].split('.').map_while(|number| number.parse().ok()).collect()
}

/// Whether `version` can be what `range` was resolved to. Only the first bound is looked at, which
/// is enough to tell a stale lock file, and one of two major versions from the other.
/// Unlike `ranges::admits`, it has an answer for every notation.
pub fn fits(ecosystem: Ecosystem, range: &str, version: &str) -> bool {
    let Some(start) = range.find(|c: char| c.is_ascii_digit()) else { return true };
    let (least, found) = (numbers(&range[start..]), numbers(version));
    let kept = match range[..start].trim() {
        "<" | "<=" | "!=" => return true,
        ">" | ">=" => 0,
        "~=" => least.len().saturating_sub(1),
        "~" => 2,
        "^" => compatible(&least),
        "" if ecosystem == Ecosystem::Cargo => compatible(&least),
        _ => least.len(),
    };
    found >= least && found.starts_with(&least[..kept.min(least.len())])
}

/// How many leading numbers a compatible version shares: all up to the first that is not 0.
pub(crate) fn compatible(numbers: &[u64]) -> usize {
    numbers.iter().take_while(|&&number| number == 0).count() + 1
}

/// A range as pip takes it, also from Poetry's notation. Of several choices it is the last.
pub fn for_pip(range: &str) -> String {
    let choice = range.rsplit('|').next().unwrap_or(range);
    let bounds = choice.split(',').map(str::trim).filter(|bound| !matches!(*bound, "" | "*"));
    let bounds = bounds.map(|bound| match bound.split_at_checked(1) {
        Some((operator @ ("^" | "~"), least)) if !least.starts_with('=') => {
            let (least, numbers) = (least.trim(), numbers(least.trim()));
            let kept = if operator == "^" { compatible(&numbers) } else { 2 };
            let series: String = numbers.iter().take(kept).map(|n| format!("{n}.")).collect();
            format!(">={least},=={series}*")
        }
        _ if bound.starts_with(|c: char| c.is_ascii_digit()) => format!("=={bound}"),
        _ => bound.into(),
    });
    bounds.collect::<Vec<_>>().join(",")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_version_fits_its_own_series() {
        use Ecosystem::{Cargo, Npm, Pip};
        for (ecosystem, range, fitting, other) in [
            (Cargo, "0.3", "0.3.9", "0.4.0"),
            (Cargo, "1.2.3", "1.9.0", "1.2.2"),
            (Npm, "1.2.3", "1.2.3", "1.9.0"),
            (Npm, "~1.2", "1.2.9", "1.3.0"),
            (Pip, "~=0.3", "0.9", "1.0"),
            (Pip, ">=2,<9", "3.0", "1.0"),
        ] {
            assert!(fits(ecosystem, range, fitting) && !fits(ecosystem, range, other), "{range}");
        }
    }

    #[test]
    fn poetry_s_ranges_become_pip_s() {
        for (range, expected) in [
            ("^1.2", ">=1.2,==1.*"),
            ("^0.3.1", ">=0.3.1,==0.3.*"),
            ("~1.2.3", ">=1.2.3,==1.2.*"),
            ("~=1.2", "~=1.2"),
            ("1.2.3", "==1.2.3"),
            (">=1, <2", ">=1,<2"),
            ("^1 || ^2", ">=2,==2.*"),
            ("*", ""),
        ] {
            assert_eq!(for_pip(range), expected);
        }
    }
}
