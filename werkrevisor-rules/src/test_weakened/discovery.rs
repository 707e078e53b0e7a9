//! The file names by which runners find tests.

use werkrevisor_core::RepoPath;

use super::language::Language::{self, *};

fn stem(path: &RepoPath) -> &str {
    path.file_name().rsplit_once('.').map_or("", |(stem, _)| stem)
}

/// Whether the name says that the file holds tests, whatever runs it.
pub(super) fn is_named_as_test(path: &RepoPath) -> bool {
    let endings = ["_test", "_tests", "_spec", ".test", ".spec", "Test", "Tests"];
    stem(path).starts_with("test") || endings.iter().any(|ending| stem(path).ends_with(ending))
}

/// Whether runners load the file before the tests.
pub(super) fn is_setup(path: &RepoPath) -> bool {
    let stem = stem(path).to_ascii_lowercase();
    matches!(stem.as_str(), "conftest" | "__init__" | "spec_helper" | "rails_helper" | "bootstrap")
        || stem.contains("setup")
        || stem.contains("teardown")
}

/// Whether a test that moves between these files is no longer run.
pub(super) fn drops_out(from: &RepoPath, to: &RepoPath) -> bool {
    // A project with other names has configured its runner for them.
    let by_name = matches!(Language::of(to), Some(Go | Python | Ruby));
    !is_found(to) && (is_found(from) || by_name && is_named_as_test(from) && !is_named_as_test(to))
}

/// Whether the usual runners find the file with their default settings.
fn is_found(path: &RepoPath) -> bool {
    let named = |starts: &[&str], ends: &[&str]| {
        starts.iter().any(|start| stem(path).starts_with(start))
            || ends.iter().any(|end| stem(path).ends_with(end))
    };
    let mut parts = path.as_str().split('/');
    match Language::of(path) {
        Some(Dart) => named(&[], &["_test"]),
        Some(Go) => named(&[], &["_test"]) && !parts.any(|name| name.starts_with(['_', '.'])),
        Some(Java) => named(&["Test"], &["Test", "Tests", "TestCase", "IT", "ITCase", "Spec"]),
        Some(JavaScript) => {
            named(&[], &["test", "spec", ".cy", "-d"])
                || parts.any(|name| matches!(name, "test" | "__tests__"))
        }
        Some(Php) => named(&[], &["Test", "Cest"]),
        Some(Python) => named(&["test_"], &["_test"]) || matches!(stem(path), "test" | "tests"),
        Some(Ruby) => named(&["test_", "spec_"], &["_test", "_spec"]),
        _ => true,
    }
}
