//! The build tools that are detected, and their commands.

use super::install::{GRADLE_FILES, Recipe};
use super::node::{self, Manager};
use super::{Reports, Runner, enter, npm, python, report_file};
use crate::checks::tree::{Tree, below, join};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Tool {
    Cargo,
    Pytest,
    Npm(Manager),
    Go,
    Maven,
    Gradle { has_wrapper: bool },
}

impl Tool {
    /// The tools of the project in `folder`, each with whether it has tests to run.
    pub(super) fn found_in(folder: &str, tree: &Tree) -> Vec<(Self, bool)> {
        let has = |name: &str| tree.file(folder, name).is_some();

        let is_gradle = !has("pom.xml") && GRADLE_FILES.into_iter().any(has);
        let found = [
            has("Cargo.toml").then_some((Self::Cargo, true)),
            python::detect(folder, tree).map(|has_tests| (Self::Pytest, has_tests)),
            has("package.json").then(|| {
                (Self::Npm(Manager::of(folder, tree).0), npm::test_script(folder, tree).is_some())
            }),
            has("go.mod").then_some((Self::Go, true)),
            has("pom.xml").then_some((Self::Maven, true)),
            is_gradle.then_some((Self::Gradle { has_wrapper: has("gradlew") }, true)),
        ];
        found.into_iter().flatten().collect()
    }

    pub(super) fn name(self) -> &'static str {
        match self {
            Self::Cargo => "cargo",
            Self::Pytest => "pytest",
            Self::Npm(_) => "npm",
            Self::Go => "go",
            Self::Maven => "maven",
            Self::Gradle { .. } => "gradle",
        }
    }

    /// No install compiles the project, so that a broken build fails the tests.
    pub(super) fn install(self, folder: &str, tree: &Tree, venv: &str) -> Option<Recipe> {
        let fetch = |name| Recipe { name, command: enter(folder, name), rebuild: None };
        Some(match self {
            Self::Cargo => fetch("cargo fetch"),
            Self::Pytest => python::install(folder, tree, venv),
            Self::Npm(_) => node::install(folder, tree),
            Self::Go => fetch("go mod download"),
            Self::Maven | Self::Gradle { .. } => return None,
        })
    }

    /// Runs all tests anew, whichever fail.
    pub(super) fn plain_test(self) -> &'static str {
        match self {
            Self::Cargo => "cargo test --workspace --no-fail-fast",
            Self::Pytest => "python -m pytest --continue-on-collection-errors --maxfail=0",
            Self::Npm(manager) => manager.test(),
            Self::Go => "go test -json -count=1 ./...",
            Self::Maven => "mvn --batch-mode --fail-at-end test",
            Self::Gradle { has_wrapper: true } => {
                "sh gradlew test --continue --no-daemon --no-build-cache"
            }
            Self::Gradle { has_wrapper: false } => {
                "gradle test --continue --no-daemon --no-build-cache"
            }
        }
    }

    /// The same with results per test, for the modules and the runner that `tree` has.
    pub(super) fn test(self, folder: &str, tree: &Tree) -> (String, Reports, Runner) {
        let plain = self.plain_test();
        let in_modules = |manifests: &[&str], reports: &str| {
            let files = manifests.iter().flat_map(|name| tree.named(name));
            let own = files.filter(|file| below(folder, file.as_str()).is_some());
            let mut folders: Vec<_> = own.map(|file| join(file.folder(), reports)).collect();
            folders.sort();
            folders.dedup();
            (plain.into(), Reports::Junit(folders), Runner::Whole)
        };
        match self {
            Self::Cargo => (plain.into(), Reports::Printed, Runner::Cargo),
            Self::Go => (plain.into(), Reports::Printed, Runner::Go),
            Self::Pytest => {
                let file = report_file("xml");
                (format!("{plain} --junitxml={file}"), Reports::Junit(vec![file]), Runner::Pytest)
            }
            Self::Npm(manager) => npm::with_reporter(manager, folder, tree),
            Self::Maven => in_modules(&["pom.xml"], "target/surefire-reports"),
            Self::Gradle { .. } => in_modules(&GRADLE_FILES, "build/test-results"),
        }
    }
}
