//! Sorting files into kinds by their paths.

use super::ChangeKinds;
use super::paths::builtin;
use crate::{Kind, PathList, RepoPath};

impl Kind {
    /// The kind of the file at `path`. What the config names goes before all built-in lists,
    /// but a lock file is always a dependency: no model reads it.
    pub fn of_path(path: &RepoPath, config: &ChangeKinds) -> Self {
        if builtin::is_lock_file(path) {
            return Self::Dependencies;
        }
        let lists: [(Self, &PathList, &PathList); 5] = [
            (Self::Dependencies, &config.dependencies, &builtin::DEPENDENCIES),
            (Self::Build, &config.build, &builtin::BUILD),
            (Self::Tests, &config.tests, &builtin::TESTS),
            (Self::Main, &config.main, &builtin::MAIN),
            (Self::Docs, &config.docs, &builtin::DOCS),
        ];
        let configured = lists.iter().find(|(_, list, _)| list.contains(path));
        let built_in = || {
            lists
                .iter()
                .find(|(_, list, builtin)| list.decide(path).is_none() && builtin.contains(path))
        };
        configured.or_else(built_in).map_or(Self::Other, |(kind, ..)| *kind)
    }
}

#[cfg(test)]
mod tests {
    use super::Kind::*;
    use super::*;

    #[test]
    fn the_builtin_lists_fit_the_common_ecosystems() {
        for (kind, paths) in [
            (
                Main,
                "src/lib.rs app/testing.py web/App.tsx cmd/main.go Shop/Cart.cs lib/a.rb src/a.cpp",
            ),
            (
                Main,
                "Contests.cs src/commands/build.rs src/makefile/parse.rs src/main/java/Latest.java src/main/java/x/test/A.java src/main/resources/a.yml",
            ),
            (Tests, "tests/a.rs app/test_a.py web/a.test.ts a_test.go src/test/java/Import.java"),
            (Tests, "Shop.Tests/Cart.cs spec/a_spec.rb src/a_test.cc m/src/jvmTest/kotlin/A.kt"),
            (Docs, "README.md docs/a.png CHANGES.rst LICENSE src/main/resources/notes.md"),
            (
                Build,
                "build.rs tox.ini tsconfig.json pom.xml a/build.gradle.kts A.csproj CMakeLists.txt",
            ),
            (
                Dependencies,
                "Cargo.lock requirements/dev.txt package.json go.sum Gemfile vcpkg.json",
            ),
            (Dependencies, "tests/requirements.txt docs/package.json CARGO.TOML"),
            (Other, ".gitignore data/cities.csv"),
        ] {
            for path in paths.split(' ') {
                assert_eq!(Kind::of_path(&path.into(), &ChangeKinds::default()), kind, "{path}");
            }
        }
    }

    #[test]
    fn a_configured_pattern_goes_before_the_builtin_ones() {
        let config = ChangeKinds {
            docs: PathList::from_words("examples/"),
            tests: PathList::from_words("!/spec/"),
            ..ChangeKinds::default()
        };
        assert_eq!(Kind::of_path(&"examples/package.json".into(), &config), Docs);
        assert_eq!(Kind::of_path(&"spec/api.md".into(), &config), Docs);
    }
}
