//! Running a folder of scenarios against their snapshots.

use std::collections::HashSet;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::{Path, PathBuf};
use std::{fs, io};

use werkrevisor_core::Reviewer;

use super::{Mistake, Scenario, ScenarioError, render};

/// Compares each scenario in a folder with its snapshot. It needs `insta` as a dev-dependency.
///
/// The folder is relative to the crate's `Cargo.toml`. Each `NAME.toml` in it or below it is a
/// [`Scenario`](crate::testing::Scenario), and its snapshot is `NAME.snap` beside it. All of them
/// run before the test fails, so one `cargo insta review` shows all that changed. A missing or empty
/// folder fails too, and so does a snapshot without its scenario.
///
/// ```should_panic
/// werkrevisor_rules::assert_scenarios!("tests/no-such-folder");
/// ```
///
/// A second argument adds a project's own rules:
/// `assert_scenarios!("tests/policy", |reviewer| reviewer.with_rule(NoTodo))`.
#[macro_export]
macro_rules! assert_scenarios {
    ($folder:expr $(,)?) => {
        $crate::assert_scenarios!($folder, |reviewer| reviewer)
    };
    // It is a macro because insta finds the project by the place where it is called.
    ($folder:expr, $extend:expr $(,)?) => {{
        let folder = ::std::path::Path::new(::std::env!("CARGO_MANIFEST_DIR")).join($folder);
        let failures = $crate::testing::compare_folder(&folder, $extend, |file, rendering| {
            let mut settings = ::insta::Settings::clone_current();
            settings.set_snapshot_path(file.with_file_name(""));
            settings.set_prepend_module_to_snapshot(false);
            settings.set_omit_expression(true);
            let name = file.file_stem().unwrap_or_default().to_string_lossy().into_owned();
            settings.bind(|| ::insta::assert_snapshot!(name, rendering));
        });
        ::std::assert!(failures.is_empty(), "scenarios failed:\n{}", failures.join("\n"));
    }};
}

/// A line for each scenario that has a mistake, or for which `compare` panics, and for each
/// snapshot that pins nothing any more.
pub fn compare_folder(
    folder: &Path,
    extend: impl Fn(Reviewer) -> Reviewer,
    compare: impl Fn(&Path, &str),
) -> Vec<String> {
    let failure = |file: &PathBuf| {
        let review = match Scenario::load(file).and_then(|it| it.review_with(&extend)) {
            Ok(review) => review,
            Err(error) => return Some(error.to_string()),
        };
        catch_unwind(AssertUnwindSafe(|| compare(file, &render(&review)))).err()?;
        // The snapshot has only the codes, and whoever reads this wants to know why.
        let reasons = review.reasons.iter().map(|it| format!("\n  {}: {}", it.code, it.message));
        Some(format!(
            "{}: its snapshot differs or is missing; run `cargo insta test --review`{}",
            file.display(),
            crate::fit_for_terminal(&reasons.collect::<String>())
        ))
    };
    let files = match files_of(folder) {
        Ok(files) => files,
        Err(error) => return vec![error.to_string()],
    };
    let scenarios: Vec<_> = files.iter().filter(|file| is_scenario(file)).collect();
    let snapshots: HashSet<_> = scenarios.iter().map(|file| file.with_extension("snap")).collect();
    let orphans = files.iter().filter(|file| !snapshots.contains(*file) && is_snapshot(file));
    let orphans = orphans.map(|file| {
        format!("{}: its scenario is gone; restore the .toml file, or delete this", file.display())
    });
    scenarios.into_iter().filter_map(failure).chain(orphans).collect()
}

fn is_scenario(file: &Path) -> bool {
    file.extension().is_some_and(|it| it.eq_ignore_ascii_case("toml"))
}

/// Other tests may keep their snapshots in the same folder.
fn is_snapshot(file: &Path) -> bool {
    file.extension().is_some_and(|it| it == "snap")
        && fs::read_to_string(file).is_ok_and(|text| {
            ["\nverdict: ", "\nran: rules"].iter().all(|line| text.contains(line))
        })
}

/// All files in and below `folder`, of which at least one is a scenario.
pub(super) fn files_of(folder: &Path) -> Result<Vec<PathBuf>, ScenarioError> {
    let mut files = Vec::new();
    collect(folder, &mut files).map_err(|error| {
        let message = format!("{error}; name a folder, relative to the crate's Cargo.toml");
        ScenarioError::new(folder, Mistake::Unreadable, message)
    })?;
    if !files.iter().any(|file| is_scenario(file)) {
        let message = "this folder holds no scenario; add a file NAME.toml";
        return Err(ScenarioError::new(folder, Mistake::NoScenarios, message));
    }
    files.sort();
    Ok(files)
}

/// Hidden files are left out: editors keep theirs there, and `.werkrevisor.toml` is no scenario.
fn collect(folder: &Path, files: &mut Vec<PathBuf>) -> io::Result<()> {
    for entry in fs::read_dir(folder)? {
        let path = entry?.path();
        if path.file_name().is_some_and(|name| name.as_encoded_bytes().starts_with(b".")) {
            continue;
        }
        if path.is_dir() {
            collect(&path, files)?;
        } else {
            files.push(path);
        }
    }
    Ok(())
}
