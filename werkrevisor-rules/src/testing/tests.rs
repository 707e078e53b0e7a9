//! Mistakes in scenario files, and what must not change a rendering.

use std::cell::RefCell;
use std::fs;

use tempfile::TempDir;

use super::folder::files_of;
use super::*;

const FILE: &str = "files = [{ path = 'app.py', after = 'a' }]\n";
const SMOKE: &str =
    "repository_config = \"checks.smoke = { start = 'x', port = 1, requests = ['GET /'] }\"\n";
const BLOCKED: &str = "files = [{ path = '.werkrevisor.toml', after = '[' }]\n";

/// A line with a host config that has the sandbox on, in this mode.
fn host(mode: &str) -> String {
    format!(r#"host_config = "engine.mode = '{mode}'\nllm.model = 'm'\nsandbox.enabled = true""#)
        + "\n"
}

fn rendering(text: &str) -> Result<String, ScenarioError> {
    Ok(render(&Scenario::parse("case.toml", text)?.review()?))
}

#[track_caller]
fn assert_refused(text: &str, mistake: Mistake, line: u32, words: &str) {
    let error = rendering(text).unwrap_err();
    assert_eq!((error.mistake, error.line), (mistake, Some(line)), "{error}");
    let shown = error.to_string();
    assert!(shown.starts_with(&format!("case.toml:{line}: ")) && shown.contains(words), "{shown}");
}

fn folder(files: &[(&str, &str)]) -> TempDir {
    let folder = TempDir::new().unwrap();
    for (name, text) in files {
        let path = folder.path().join(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, text).unwrap();
    }
    folder
}

#[test]
fn a_malformed_answer_is_refused_with_its_line() {
    for (last_line, words) in [
        ("model.risk = 'high'", "unknown key `risk`, expected one of `findings`"),
        ("model.risk_level = 'huge'", "unknown name `huge`, expected one of `low`"),
        ("model.findings = [{ path = 'a' }]", "missing key `title`"),
        ("model.findings = [{ title = 'A' }, { title = 'A' }]", "another finding has this title"),
        ("model = { failure = 'down', risk_level = 'low' }", "a model that fails answers nothing"),
        ("model.findings = [{ title = 'A', judge = { real = 2, severity = 1 } }]", "from 0 to 1"),
        ("judge.documents.mismatch = nan", "from 0 to 1"),
        ("checks.test.failed = []", "expected one of `tests`"),
        ("checks.tests = { report = 'missing', failed = ['a'] }", "drop the other keys"),
        ("checks.smoke.uncovered_lines = 1", "move uncovered_lines to [checks.tests]"),
        ("checks.detonation.contacted = ['a.test']", "add what is installed"),
        ("checks.tests.contacted = ['a.test:443']", "no scheme, port or path"),
        ("checks.tests.uncovered_lines = -1", "from 0 to 65535"),
        ("checks.detonation.dependency = { ecosystem = 'go', name = 'a', path = 'a' }", "npm, pip"),
        ("host_config_file = 'host.toml'", "both host_config and host_config_file"),
        ("[model", "expected `]`"),
    ] {
        assert_refused(&(host("combined") + FILE + last_line), Mistake::Malformed, 3, words);
    }
}

#[test]
fn a_malformed_change_is_refused_with_its_line() {
    for (second_line, words) in [
        ("files = [{ path = 'a' }]", "`before`, `after` or both"),
        ("files = [{ path = 'a', old_path = 'b', after = '' }]", "needs both"),
        ("files = [{ path = './a', after = '' }]", "no path in a repository"),
        ("files = [{ path = 'a', after = '' }, { path = 'a', before = '' }]", "named twice"),
        ("files = [{ path = '.werkrevisor.toml', before = '' }]", "drop `before`"),
        ("files = [{ path = 'a', after = '' }]\ndiff = ''", "both files and a diff"),
        ("diff = 'no diff'", "this is not a diff"),
    ] {
        let text = format!("repository_config = ''\n{second_line}");
        assert_refused(&text, Mistake::Malformed, 2, words);
    }
    for text in ["", "diff = ''", "files = [{ path = 'a', before = 'x', after = 'x' }]"] {
        assert!(rendering(text).unwrap_err().message.starts_with("nothing changes"));
    }
}

#[test]
fn a_wrong_host_config_is_refused_at_its_own_line() {
    let (config, words) = ("[size]\nmaxfiles = 1\n", "the nearest key is [size] max_files");
    assert_refused(&format!("{FILE}host_config = '''\n{config}'''"), Mistake::HostConfig, 4, words);
    assert_refused(&format!("{FILE}host_config = {config:?}"), Mistake::HostConfig, 2, words);

    let text = format!("{FILE}host_config_file = 'host.toml'");
    assert_refused(&text, Mistake::Unreadable, 2, "relative to the scenario");
    let folder = folder(&[("host.toml", config), ("case.toml", &text)]);
    let error = Scenario::load(folder.path().join("case.toml")).unwrap_err();
    assert_eq!((error.file, error.line), (folder.path().join("host.toml"), Some(2)));
}

#[test]
fn an_answer_for_what_the_config_leaves_off_is_refused() {
    let judged = "model.findings = [{ title = 'A', judge = { real = 1, severity = 1 } }]";
    for (first_line, last_line, words) in [
        (host("rules"), "[model]", "mode = \"llm\""),
        (host("llm"), judged, "mode = \"combined\""),
        (host("llm"), "judge.failure = 'down'", "mode = \"combined\""),
        (host("rules"), "judge.documents.mismatch = 1", "mode = \"combined\""),
        (host("rules"), "repository = 'acme/shp'", "no [repositories] table of this name"),
        ("\n".into(), "[checks.tests]", "[sandbox] enabled = true"),
    ] {
        assert_refused(&(first_line + FILE + last_line), Mistake::NotConfigured, 3, words);
    }
}

#[test]
fn an_answer_that_is_never_asked_for_is_refused() {
    let lock_file = "files = [{ path = 'Cargo.lock', after = 'a' }]\n";
    let low =
        "model.findings = [{ severity = 'low', title = 'A', judge = { real = 1, severity = 3 } }]";
    let stray = "checks.detonation.dependency = { ecosystem = 'npm', name = 'a', path = 'b.json' }";
    for (change, last_line, words) in [
        (BLOCKED, "[model]", "the rules stop the change with repository_config_invalid"),
        (BLOCKED, "[checks.tests]", "the rules stop the change with repository_config_invalid"),
        (lock_file, "[model]", "no changed file is for a model to see"),
        (lock_file, "[checks.probes]", "a probe needs a model, changed code"),
        (lock_file, "checks.tests.uncovered_lines = 1", "main code only"),
        (FILE, "checks.tests.uncovered_lines = 2", "add so many"),
        (FILE, "checks.tests.uncovered_lines = 1", "set [checks] coverage"),
        (FILE, low, "never asked about a low finding"),
        (FILE, "judge.documents.mismatch = 1", "never asked about a document"),
        (FILE, "judge.failure = 'down'", "asked for nothing that lacks values"),
        (FILE, "checks.smoke.failed = ['GET /cart']", "smoke.requests"),
        (FILE, stray, "only a changed file"),
    ] {
        let text = host("combined") + SMOKE + change + last_line;
        assert_refused(&text, Mistake::NeverAsked, 4, words);
    }
}

#[test]
fn a_detonation_needs_room_in_the_host_config() {
    let host = "host_config = 'sandbox = { enabled = true, max_detonations = 0 }'\n";
    let check = "checks.detonation.dependency = { ecosystem = 'pip', name = 'a', path = 'app.py' }";
    assert_refused(&[host, FILE, check].concat(), Mistake::NeverAsked, 3, "max_detonations");
}

#[test]
fn the_uncovered_lines_are_added_ones() {
    let text = r#"
        repository_config = "checks = { coverage = 'lcov.info', max_uncovered_lines = 2 }"
        checks.tests.uncovered_lines = 3
        files = [
            { path = "a.py", filler_lines = 1 },
            { path = "b.py", before = "x\n", after = "x\n", filler_lines = 5 },
        ]"#;
    assert!(rendering(&(host("rules") + text)).unwrap().ends_with("YELLOW check_warning b.py:2\n"));
}

#[test]
fn a_finding_that_the_judge_gets_needs_its_values_or_a_failure() {
    let findings = "[[model.findings]]\ntitle = 'A bug'\njudge = { real = 1, severity = 3 }\n\
                    [[model.findings]]\ntitle = 'A'\n";
    let text = host("combined") + FILE + findings;
    assert_refused(&text, Mistake::Unanswered, 6, "add judge = {");
    assert!(rendering(&(text + "[judge]\nfailure = 'down'")).unwrap().ends_with(
        "ORANGE model_finding [medium] A bug (severity unknown) (unplaced) (real 1, severity 3)\n\
         YELLOW finding_not_judged\n\
         YELLOW model_finding [medium] A (severity unknown) (unplaced)\n"
    ));
}

#[test]
fn the_hosts_table_for_the_named_repository_applies() {
    let text = format!("host_config = \"repositories.'a/b'.size.max_files = 0\"\n{FILE}");
    assert!(rendering(&text).unwrap().starts_with("verdict: GREEN"));
    assert!(rendering(&(text + "repository = 'A/b'")).unwrap().ends_with("YELLOW size_files\n"));
}

#[test]
fn line_endings_and_a_byte_order_mark_change_nothing() {
    let files = [
        ("config.toml", "[size]\nmax_changed_lines = 1\n"),
        ("a.diff", "--- a/a.py\n+++ b/a.py\n@@ -1 +1 @@\n-a\n+b\n"),
        ("diff.toml", "repository_config_file = 'config.toml'\ndiff_file = 'a.diff'\n"),
        (
            "files.toml",
            "repository_config_file = 'config.toml'\n[[files]]\npath = 'a.py'\n\
             before = \"a\\n\"\nafter = '''\na\nb\n'''\n",
        ),
    ];
    for convert in [str::to_owned, |text: &str| format!("\u{feff}{}", text.replace('\n', "\r\n"))] {
        let texts = files.map(|(name, text)| (name, convert(text)));
        let folder = folder(&texts.each_ref().map(|(name, text)| (*name, text.as_str())));
        let rendered = ["diff.toml", "files.toml"].map(|name| {
            render(&Scenario::load(folder.path().join(name)).unwrap().review().unwrap())
        });
        assert_eq!(rendered[0], "verdict: YELLOW\nkind: main\nran: rules\nYELLOW size_lines\n");
        assert_eq!(rendered[1], "verdict: GREEN\nkind: main\nran: rules\n");
    }
}

#[test]
fn a_title_cannot_pose_as_a_line_of_the_snapshot() {
    let text = host("llm") + FILE + r#"model.findings = [{ title = "A\nRED secret\u001b" }]"#;
    let rendering = rendering(&text).unwrap();
    assert!(!rendering.contains("\nRED") && !rendering.contains('\x1b'), "{rendering}");
}

#[test]
fn a_missing_or_empty_folder_fails() {
    let folder = folder(&[("old.snap", ""), (".werkrevisor.toml", "")]);
    assert_eq!(files_of(folder.path()).unwrap_err().mistake, Mistake::NoScenarios);
    let missing = folder.path().join("missing");
    assert_eq!(files_of(&missing).unwrap_err().mistake, Mistake::Unreadable);
    for folder in [folder.path(), &missing] {
        assert_eq!(compare_folder(folder, |it| it, |_, _| {}).len(), 1);
    }
}

#[test]
fn one_run_reports_every_mismatch_and_mistake() {
    let folder =
        folder(&[("a.toml", BLOCKED), ("b.toml", "["), ("c/d.toml", BLOCKED), ("e.toml", FILE)]);
    let compared = RefCell::new(0);
    let failures = compare_folder(
        folder.path(),
        |reviewer| reviewer,
        |_, rendering| {
            *compared.borrow_mut() += 1;
            assert!(rendering.starts_with("verdict: GREEN"));
        },
    );
    assert_eq!((compared.into_inner(), failures.len()), (3, 3));
    for (failure, words) in failures.iter().zip(["a.toml: its snap", "b.toml:1: ", "d.toml: its"]) {
        assert!(failure.contains(words), "{failure}");
    }
    assert!(failures[0].contains("\n  repository_config_invalid: "), "{}", failures[0]);
}

#[test]
fn a_snapshot_without_its_scenario_fails() {
    let snapshot = format!("---\n---\n{}", rendering(FILE).unwrap());
    let folder = folder(&[
        ("v1.2.toml", FILE),
        ("v1.2.snap", &snapshot),
        ("b/typo.tml", FILE),
        ("b/typo.snap", &snapshot),
        ("of_another_test.snap", "---\n---\n42\n"),
    ]);
    let failures = compare_folder(folder.path(), |it| it, |_, _| {});
    assert!(matches!(&failures[..], [it] if it.contains("typo.snap: its scenario is gone")));
}
