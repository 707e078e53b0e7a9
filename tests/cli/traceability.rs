//! The tables in tests/README.md name only what exists.

use std::collections::HashSet;
use std::fs;
use std::path::Path;

/// The name of each function in the Rust files in and below `folder`.
fn collect_functions(folder: &Path, names: &mut HashSet<String>) {
    for entry in fs::read_dir(folder).unwrap().map(Result::unwrap) {
        let (path, name) = (entry.path(), entry.file_name().to_string_lossy().into_owned());
        if entry.file_type().unwrap().is_dir() && name != "target" && !name.starts_with('.') {
            collect_functions(&path, names);
        } else if name.ends_with(".rs") {
            let code = fs::read_to_string(path).unwrap();
            let starts = code.split("fn ").skip(1);
            names.extend(starts.filter_map(|it| Some(it.split_once(['(', '<'])?.0.to_owned())));
        }
    }
}

#[test]
fn each_row_names_tests_and_scenarios_that_exist() {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("..");
    let mut functions = HashSet::new();
    collect_functions(&root, &mut functions);
    let exists = |name: &&str| {
        let file = |extension| root.join(format!("tests/scenarios/{name}.{extension}"));
        functions.contains(*name) || (file("toml").is_file() && file("snap").is_file())
    };

    let readme = fs::read_to_string(root.join("tests/README.md")).unwrap();
    let (_, tables) = readme.split_once("## What proves what").unwrap();
    let rows = tables.lines().filter(|it| it.starts_with("| ") && !it.ends_with("| Tests |"));
    let mut names = Vec::new();
    for row in rows {
        assert!(row.contains('`'), "no test in {row}");
        names.extend(row.split('`').skip(1).step_by(2));
    }
    let missing: Vec<_> = names.iter().filter(|name| !exists(name)).collect();
    assert!(!names.is_empty() && missing.is_empty(), "tests/README.md names {missing:#?}");
}
