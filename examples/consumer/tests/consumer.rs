//! The policy, the tool, and what the tool is built from.

use std::io::Write;
use std::process::{Command, Stdio};

use consumer::NoDebugPrints;

#[test]
fn the_policy_holds() {
    werkrevisor_rules::assert_scenarios!("tests/policy", |it| it.with_rule(NoDebugPrints));
}

/// What the tool prints for a diff that adds `line` to `path`, and whether it succeeds.
fn run(path: &str, line: &str) -> (String, bool) {
    let mut command = Command::new(env!("CARGO_BIN_EXE_consumer"));
    let mut tool = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
    let diff = format!("--- a/{path}\n+++ b/{path}\n@@ -1,0 +2 @@\n+{line}\n");
    tool.stdin.take().unwrap().write_all(diff.as_bytes()).unwrap();
    let output = tool.wait_with_output().unwrap();
    (String::from_utf8(output.stdout).unwrap(), output.status.success())
}

#[test]
fn the_tool_applies_the_built_in_rules_and_its_own() {
    assert_eq!(run("src/a.rs", "f(x);"), ("GREEN\n".into(), true));
    assert_eq!(run("src/a.rs", "dbg!(x);"), ("RED\ndebug_print: remove the dbg!\n".into(), false));
    assert!(run("Dockerfile", "USER root").0.starts_with("YELLOW\ndangerous_path: "));
}

#[test]
fn neither_the_tool_nor_its_tests_have_a_runtime_an_http_client_or_a_git_library() {
    const HEAVY: &str = "tokio async-std async-executor smol futures-executor mio socket2 \
                         reqwest hyper ureq curl isahc http rustls native-tls gix git2 libgit2";
    let tree = Command::new(env!("CARGO")).args(["tree", "--locked", "--prefix=none"]).output();
    let tree = String::from_utf8(tree.unwrap().stdout).unwrap();
    let names: Vec<_> = tree.lines().filter_map(|line| line.split(' ').next()).collect();
    assert!(names.contains(&"werkrevisor-core"), "{tree}");
    for heavy in HEAVY.split_whitespace() {
        let is_it = |name: &&str| *name == heavy || name.starts_with(&format!("{heavy}-"));
        assert!(!names.iter().any(is_it), "{heavy} is in\n{tree}");
    }
}
