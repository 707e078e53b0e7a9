//! Each crate keeps to its row in docs/architecture.md.

mod circles;
mod graph;
mod source;

use graph::{Workspace, built_with};
use source::Words;

/// Each crate, and the workspace crates that it depends on.
const ROWS: [(&str, &[&str]); 11] = [
    ("core", &[]),
    ("http", &[]),
    ("manifests", &["core"]),
    ("rules", &["core", "manifests"]),
    ("gate", &["core"]),
    ("llm", &["core", "http"]),
    ("forge", &["core", "gate", "http"]),
    ("sandbox", &["core", "manifests"]),
    ("host", &["core", "forge", "gate", "http", "llm", "manifests", "rules", "sandbox"]),
    ("cli", &["core", "forge", "gate", "host", "rules"]),
    ("server", &["core", "forge", "gate", "host", "rules"]),
];

/// All that the core, the rules and the gate may link. None is a runtime, or reaches a network, git, a
/// database or a file. Some targets ask `libc` for the processor's features.
const PURE: &str = "bitflags block-buffer cfg-if const-oid core_detect cpufeatures crypto-common
    digest dyn-clone encoding_rs equivalent foldhash futures-core futures-task futures-channel futures-util
    hashbrown hex hybrid-array indexmap itoa jiff jiff-core libc memchr percent-encoding
    pin-project-lite pulldown-cmark ref-cast schemars scopeguard serde serde_core serde_json
    serde_spanned sha2 simdutf8 slab strsim thiserror toml toml_datetime toml_parser toml_writer
    typenum unicase werkrevisor-core werkrevisor-gate werkrevisor-rules winnow zmij
    arraydeque quick-xml saphyr-parser werkrevisor-manifests
    aho-corasick regex regex-automata regex-syntax adler2 base64 miniz_oxide";

/// What reaches outside of the process, or reads the clock.
const IMPURE: &str = "std::env std::fs std::net std::os std::process std::thread Instant SystemTime
    ::now stdin stdout stderr .canonicalize .exists .is_dir .metadata .read_dir .read_link";

#[test]
fn each_crate_has_a_row_and_depends_on_just_what_that_names() {
    let workspace = Workspace::read();
    let mut rows = ROWS.map(|(name, uses)| (name, uses.to_vec()));
    rows.sort();
    assert_eq!(workspace.rows(), rows);

    let manual = std::fs::read_to_string(workspace.root.join("docs/architecture.md")).unwrap();
    for (name, uses) in ROWS {
        let start = format!("| `werkrevisor-{name}` |");
        let row = manual.lines().find(|line| line.starts_with(&start));
        let uses = if uses.is_empty() { "none".into() } else { uses.join(", ") };
        assert!(row.is_some_and(|row| row.ends_with(&format!("| {uses} |"))), "{name}: {row:?}");
    }
}

#[test]
fn the_core_the_rules_and_the_gate_link_only_pure_crates() {
    for name in ["core", "manifests", "rules", "gate"] {
        let mut strangers = built_with(name);
        strangers.retain(|it| !PURE.split_whitespace().any(|pure| pure == it));
        assert!(strangers.is_empty(), "{name} links {strangers:?}; list them if they are pure");
    }
}

#[test]
fn git_syntax_trees_and_the_database_stay_in_their_crates() {
    let owners: [(&str, &[&str]); 3] = [
        ("gix", &["forge", "host", "cli", "server"]),
        ("tree-sitter", &["llm", "host", "cli", "server"]),
        ("sqlx", &["server"]),
    ];
    for (name, _) in ROWS {
        let linked = built_with(name);
        for (family, owners) in owners {
            let links_it = linked.iter().any(|it| it.starts_with(family));
            assert_eq!(links_it, owners.contains(&name), "{name} and {family}");
        }
    }
}

#[test]
fn each_language_reaches_both_binaries_as_a_feature() {
    let workspace = Workspace::read();
    let of_llm = workspace.features("llm");
    for (name, through) in [("host", "llm"), ("cli", "host"), ("server", "host")] {
        let features = workspace.features(name);
        assert_eq!(features["default"], of_llm["default"], "{name}");
        for language in of_llm.keys().filter(|it| *it != "default") {
            assert_eq!(features[language], [format!("werkrevisor-{through}/{language}")]);
        }
        assert!(!workspace.takes_default_features(name, through), "{name} cannot drop a language");
    }
}

#[test]
fn no_crate_names_what_it_must_not_know() {
    let workspace = Workspace::read();
    let mut found = Vec::new();
    for (name, _) in ROWS {
        let unknown = match name {
            "core" => &format!("{IMPURE} GateState PullRequest"),
            "gate" => &format!("{IMPURE} ForgeKind Gitea GitHub GitLab"),
            "rules" => IMPURE,
            "llm" => "Verdict Forge PullRequest",
            "forge" => "ModelClient Judge Reason",
            "sandbox" => "Severity Verdict",
            "cli" | "server" => "std::env",
            _ => "",
        };
        let unknown = unknown.split_whitespace().chain((name != "sandbox").then_some("unsafe"));
        let words = Words::of_crate(&workspace.entry(name));
        found.extend(unknown.flat_map(|word| words.places(word)));
    }
    assert!(found.is_empty(), "{found:#?}");
}

#[test]
fn no_modules_form_a_circle() {
    let workspace = Workspace::read();
    let read = |file: &std::path::Path| std::fs::read_to_string(workspace.root.join(file)).unwrap();
    let mut found = Vec::new();
    for name in ROWS.map(|(name, _)| name).into_iter().chain(["test-support"]) {
        let entry = workspace.entry(name);
        found.extend(circles::find(entry.strip_prefix(&workspace.root).unwrap(), &read));
    }
    assert!(found.is_empty(), "modules depend on each other:\n\n{}", found.join("\n"));
}
