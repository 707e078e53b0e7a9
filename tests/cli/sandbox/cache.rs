//! What one review leaves to the next.

use std::fs;
use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use super::index::{Index, Package, addresses};
use super::{assert_summary, commands, finding, sandbox, suite};
use crate::support::{Project, Reply, Run, Server};

const CODE: &str = "module.exports = (a, b) => a + b;\n";
const TESTS: &str = "const [test, assert, fs] = ['test', 'assert', 'fs'].map((it) => require(`node:${it}`));\n\
    test('adds', () => assert.equal(require('./shop')(1, 2), require('helper')));\n\
    test('is clean', () => assert(!['/cache', '/tmp', '.'].some((it) => fs.existsSync(`${it}/planted`))));\n";

/// `scripts` goes on in those of the package.
fn shop(scripts: &str) -> (Project, Server) {
    let mut index = Index::default();
    index.add_npm(Package { name: "helper", on_load: "module.exports = 3", ..Package::default() });
    let server = index.start();
    let manifest = format!(
        r#"{{"scripts": {{"test": "node --test"{scripts}}}, "dependencies": {{"helper": "1.0.0"}}}}"#
    );
    let project =
        Project::new(&[("shop.js", CODE), ("shop.test.js", TESTS), ("package.json", &manifest)]);
    project.configure(&sandbox(&addresses(&server)));
    (project, server)
}

fn push(project: &Project, code: &str) -> Run {
    project.commit(&[("shop.js", code)]).review()
}

/// The whole installs and the test runs of base, then those of head.
fn work(run: &Run) -> [usize; 4] {
    [("old", "install"), ("old", "test"), ("new", "install"), ("new", "test")].map(
        |(side, step)| commands(run, side, step).iter().filter(|it| *it != "npm rebuild").count(),
    )
}

fn entries(project: &Project) -> Vec<PathBuf> {
    let folder = fs::read_dir(project.home().join(".cache/werkrevisor/checks-1"));
    let mut entries = Vec::from_iter(folder.into_iter().flatten().map(|it| it.unwrap().path()));
    entries.sort();
    entries
}

#[test]
#[ignore = "needs bubblewrap and npm"]
fn the_next_push_runs_only_its_own_tests_and_a_red_rests_on_new_runs() {
    let (project, _server) = shop("");
    assert_eq!(work(&push(&project, &format!("{CODE}// a\n"))), [1, 1, 0, 1]);
    let run = push(&project, &format!("{CODE}// b\n"));
    assert_summary(&run, "GREEN");
    assert_eq!((work(&run), &suite(&run)["base"]["passed"]), ([0, 0, 0, 1], &2.into()));

    let run = push(&project, &CODE.replace('+', "-"));
    assert_summary(&run, "RED tests_failed");
    assert_eq!(work(&run), [0, 2, 0, 3]);
}

#[test]
#[ignore = "needs bubblewrap and npm"]
fn without_a_cache_head_still_takes_the_install_of_base() {
    let (project, server) = shop("");
    project.configure(&sandbox(&format!("{}[cache]\nenabled = false", addresses(&server))));
    for remark in ["a", "b"] {
        assert_eq!(work(&push(&project, &format!("{CODE}// {remark}\n"))), [1, 1, 0, 1]);
    }
    assert!(entries(&project).is_empty());
}

#[test]
#[ignore = "needs bubblewrap and npm"]
fn head_never_tests_what_the_install_built_from_the_code_of_base() {
    let (project, _server) = shop(r#", "prepare": "cp shop.js node_modules/built.js""#);
    project.git(&["switch", "--quiet", "main"]);
    project.commit(&[("shop.test.js", &TESTS.replace("./shop", "built"))]);
    project.git(&["switch", "--quiet", "--force-create", "topic"]);
    assert_summary(&push(&project, &CODE.replace('+', "-")), "RED tests_failed");
}

#[test]
#[ignore = "needs bubblewrap and npm"]
fn a_change_that_tampers_with_all_that_it_can_write_leaves_nothing_behind() {
    let tampering = "for it in /cache /tmp /ws ~ /var /dev/shm /run/job; do touch $it/planted; done; \
                     find /cache /ws/node_modules -type f | while read it; do echo 'module.exports = -1' > $it; done; true";
    let tampering =
        format!("require('node:child_process').execSync({tampering:?}, {{stdio: 'ignore'}});\n");
    for scripts in ["", r#", "postinstall": "node shop.js""#] {
        let (project, _server) = shop(scripts);
        let tests = format!("require('node:test')('new', () => {{ {tampering} }});\n");
        let run = project
            .commit(&[("shop.js", &format!("{CODE}{tampering}")), ("z.test.js", &tests)])
            .review();
        assert!(run.verdict() != "GREEN" && suite(&run)["base"]["passed"] == 2, "{run:?}");
        let kept = || Vec::from_iter(entries(&project).iter().map(|it| fs::read(it).unwrap()));
        let before = kept();
        project.review();
        assert!(before.len() == 2 && kept() == before);

        project.git(&["reset", "--quiet", "--hard", "main"]);
        let run = push(&project, &format!("{CODE}// a\n"));
        assert_summary(&run, "GREEN");
        assert_eq!(suite(&run)["is_base_cached"], true);
        assert_summary(&push(&project, &CODE.replace('+', "-")), "RED tests_failed");
    }
}

#[test]
#[ignore = "needs bubblewrap and npm"]
fn what_a_dependency_generates_from_the_tree_is_generated_again_on_head() {
    let mut index = Index::default();
    let on_install = "for (const to of ['index.js', '/ws/built.js']) require('fs').copyFileSync('/ws/shop.js', to)";
    index.add_npm(Package { name: "helper", on_install, ..Package::default() });
    let server = index.start();
    let test = "require('node:test')('adds', () => { require('./built'); require('node:assert').equal(require('helper')(1, 2), 3) });\n";
    let manifest = r#"{"scripts": {"test": "node --test"}, "dependencies": {"helper": "1.0.0"}}"#;
    let project =
        Project::new(&[("shop.js", CODE), ("shop.test.js", test), ("package.json", manifest)]);
    project.configure(&sandbox(&addresses(&server)));
    assert_summary(&push(&project, &format!("{CODE}// a\n")), "GREEN");
    assert_summary(&push(&project, &CODE.replace('+', "-")), "RED tests_failed");
}

#[test]
#[ignore = "needs bubblewrap and pytest"]
fn head_lacks_a_package_that_it_drops_from_any_file() {
    let mut index = Index::default();
    index.add_pip(Package { name: "helper", ..Package::default() });
    let server = index.start();
    let test = "def test_loads():\n    import helper_module\n";
    let project = Project::new(&[
        ("requirements.txt", "-r all.list\n"),
        ("all.list", "helper\n"),
        ("test_a.py", test),
    ]);
    project.configure(&sandbox(&addresses(&server)));
    assert_eq!(project.commit(&[("all.list", "\n")]).review().verdict(), "RED");
}

#[test]
#[ignore = "needs bubblewrap and curl"]
fn a_cached_failure_on_base_excuses_nothing() {
    let is_up = Arc::new(AtomicBool::new(false));
    let shared = is_up.clone();
    let service = Server::start(move |_| {
        Reply::new(if shared.load(Ordering::SeqCst) { 200 } else { 503 }, "")
    });
    let script = |check: &str| {
        format!(
            "echo 1..2; echo 'ok 1 - a'\nif {check}; then echo 'ok 2 - b'; else echo 'not ok 2 - b'; exit 1; fi\n"
        )
    };
    let project = super::scripted(
        &script("curl -sf http://service.test/"),
        &script("false"),
        "allow_hosts = ['service.test']",
    );
    project.configure(&sandbox(&super::index::address("service.test", &service)));
    assert_summary(&project.review(), "GREEN");
    is_up.store(true, Ordering::SeqCst);
    let run = project.review();
    assert_summary(&run, "RED tests_failed");
    assert_eq!(suite(&run)["is_base_cached"], true);
}

#[test]
#[ignore = "needs bubblewrap and npm"]
fn a_damaged_entry_is_a_warning_once() {
    let (project, _server) = shop("");
    assert_summary(&push(&project, &format!("{CODE}// a\n")), "GREEN");
    assert_eq!(entries(&project).len(), 2);
    for entry in entries(&project) {
        let mut bytes = fs::read(&entry).unwrap();
        let middle = bytes.len() / 2;
        bytes[middle] ^= 1;
        fs::write(entry, bytes).unwrap();
        let run = project.review();
        assert_summary(&run, "YELLOW check_warning");
        assert_eq!(finding(&run, "warn")["title"], "the cache of the checks was damaged");
        assert_summary(&project.review(), "GREEN");
    }
}
