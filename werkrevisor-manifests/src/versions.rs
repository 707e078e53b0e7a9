//! What other crates need of versions and ranges.

use werkrevisor_core::checks::Ecosystem;
use werkrevisor_core::internal::releases::Registry;

use crate::ranges::{admits, compatible};

/// The leading numbers of a version: 1, 2 and 3 for `1.2.3-beta`.
pub fn numbers(version: &str) -> Vec<u64> {
    let start = version.trim_start_matches(['=', 'v']);
    let end = start.find(|c: char| !c.is_ascii_digit() && c != '.').unwrap_or(start.len());
    start[..end].split('.').map_while(|number| number.parse().ok()).collect()
}

/// Whether `version` can be what `range` was resolved to. A tag such as `latest` can be any.
pub fn fits(ecosystem: Ecosystem, range: &str, version: &str) -> bool {
    let registry = match ecosystem {
        Ecosystem::Cargo => Registry::Cargo,
        Ecosystem::Npm => Registry::Npm,
        _ => Registry::Pip,
    };
    !range.contains(|c: char| c.is_ascii_digit()) || admits(registry, range, version) == Some(true)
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
            (Pip, ">=2,<9", "3.0", "9.0"),
            (Npm, "^1 || ^2", "2.1.0", "3.0.0"),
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
