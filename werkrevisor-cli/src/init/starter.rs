//! A first `.werkrevisor.toml` that fits a repository.

use werkrevisor_core::{PathList, RepoPath};

/// Each ecosystem with the files that give it away and the files that it often generates.
const ECOSYSTEMS: &[(&str, &str, &str)] = &[
    ("Rust", "Cargo.toml", ""),
    ("Python", "pyproject.toml setup.py requirements*.txt Pipfile", "*_pb2.py *_pb2_grpc.py"),
    ("JavaScript/TypeScript", "package.json deno.json", "*.min.js *.js.map __generated__/ /dist/"),
    ("Go", "go.mod", "*.pb.go *_gen.go zz_generated*.go"),
    ("Java/Kotlin", "pom.xml build.gradle build.gradle.kts", "generated-sources/"),
    ("C#", "*.csproj *.sln", "*.Designer.cs *.g.cs"),
    ("Ruby", "Gemfile *.gemspec", "*_pb.rb"),
    ("C/C++", "CMakeLists.txt meson.build configure.ac *.c *.cpp", "*.pb.cc *.pb.h"),
];

/// Folders in which a mistake is usually costly.
const SENSITIVE: &str = "auth/ authentication/ authorization/ security/ rbac/ permissions/ crypto/ billing/ payment/ payments/";

/// A short, commented config for a repository with these `files`.
///
/// It switches on only what raises the bar. What would lower it is left as a comment.
pub(crate) fn starter(files: &[RepoPath]) -> String {
    let occurs = |patterns: &str| {
        let list = PathList::from_words(patterns);
        files.iter().any(|file| list.contains(file))
    };
    let those_that_occur = |patterns: &str| {
        let found = patterns.split_whitespace().filter(|pattern| occurs(pattern));
        found.map(|pattern| format!("\"{pattern}\"")).collect::<Vec<_>>().join(", ")
    };
    let found: Vec<_> = ECOSYSTEMS.iter().filter(|(_, markers, _)| occurs(markers)).collect();
    let coverage = match found.iter().map(|(name, ..)| *name).collect::<Vec<_>>().join(", ") {
        none if none.is_empty() => {
            "No known ecosystem was found; name your code under [change_kinds].".into()
        }
        names => {
            format!("Found: {names}. Built-in lists know the tests, builds, CI and migrations.")
        }
    };
    let dangerous = those_that_occur(SENSITIVE);
    let generated =
        those_that_occur(&found.iter().map(|(.., it)| *it).collect::<Vec<_>>().join(" "));
    format!(
        "\
# What werkrevisor leaves to a human in this repository. The version on the base branch governs.
# {coverage}
# `werkrevisor config show` lists every key. Patterns follow gitignore.

[size]
# A larger change is YELLOW.
# max_changed_lines = 800
# max_files = 30
# uncounted_kinds = [\"tests\", \"docs\"]

[paths]
# A change here is YELLOW. This adds to the built-in list; \"!pattern\" takes a path back.
dangerous = [{dangerous}]
# The model is not shown these.
# generated = [{generated}]

[dependencies]
# Edits of manifests, lock files and workflows that need no human. `werkrevisor dry-run` says what
# each would pass. The last two also need `lookups = true` in the host config.
allow = [
    \"metadata\",
    # \"own_version\",    # a new version may start a release
    # \"updates\",
    # \"actions\",
]
# min_age_days = 7
# trusted_action_owners = [\"actions\", \"github\"]

[review]
# extra_instructions = \"Amounts are in cents; a float for money is a defect.\"
"
    )
}
