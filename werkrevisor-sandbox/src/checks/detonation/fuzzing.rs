//! Manifests and lock files, up to the jobs that install what they name.

use werkrevisor_core::RepoPath;
use werkrevisor_core::config::Config;
use werkrevisor_core::internal::text;

use super::changes::Changed;
use super::install::Install;
use super::samples::SAMPLES;
use werkrevisor_manifests::versions::fits;
use werkrevisor_manifests::{Format, workspace_patterns};

/// Panics if `input`, the name of a file and on the next lines its text, breaks an invariant.
pub fn check(input: &[u8]) {
    let input = text::decode(input);
    let Some((name, text)) = input.split_once('\n') else { return };
    let path = RepoPath::from(name);
    let Some(format) = Format::of(&path) else { return drop(workspace_patterns(text)) };
    let (config, lines) = (Config::default(), 1..=text.split('\n').count() as u32);
    for entry in format.read(text).unwrap_or_default() {
        assert!(entry.line.is_none_or(|line| lines.contains(&line)));
        fits(format.ecosystem, &entry.version, &entry.version);
        let changed = Changed::new(&path, format, entry, true);
        let shown = match Install::of(&changed, &config) {
            Ok(Install { job, command }) => {
                let is_data =
                    |value: &str| !value.starts_with('-') && !value.contains(char::is_control);
                assert!(job.environment.iter().all(|(_, value)| is_data(value)));
                command
            }
            Err(refusal) => refusal.to_string(),
        };
        assert!(!format!("{} {shown}", changed.dependency()).contains(text::is_unprintable));
    }
}

/// The inputs to start from.
pub fn seeds() -> Vec<Vec<u8>> {
    let others = [
        (
            "Cargo.lock",
            "[[package]]\nname = 'a'\nversion = '1.0.0'\nsource = 'git+https://crates.io/a#b'",
        ),
        ("pnpm-workspace.yaml", "packages:\n  - 'a/*'\n"),
    ];
    SAMPLES.into_iter().chain(others).map(|(name, text)| format!("{name}\n{text}").into()).collect()
}

#[test]
fn the_seeds_pass() {
    seeds().iter().for_each(|seed| check(seed));
}
