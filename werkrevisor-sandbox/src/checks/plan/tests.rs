use werkrevisor_core::Snapshot;
use werkrevisor_core::testing::ChangeBuilder;

use super::*;

const TESTED: &str = r#"{"scripts": {"test": "sh test.sh"}}"#;

fn repository(files: &[(&str, &str)]) -> ChangeBuilder {
    files.iter().fold(ChangeBuilder::new(), |change, (path, text)| change.unchanged(path, text))
}

/// The installs and the test commands of head.
fn commands(change: ChangeBuilder, checks: &Checks) -> (Vec<String>, Vec<TestCommand>) {
    let (_, source) = change.build();
    let [base, head] =
        [Snapshot::BaseTip, Snapshot::Head].map(|it| Tree::of(&*source, it).unwrap());
    let plan = Plan::new(checks, &base);
    let installs = plan.installs(Side::New, &head).into_iter().map(|it| it.job.command);
    (installs.collect(), plan.tests(Side::New, &head).into_iter().flatten().collect())
}

fn detected(files: &[(&str, &str)]) -> (Vec<String>, Vec<TestCommand>) {
    commands(repository(files), &Checks::default())
}

fn prefixes(files: &[(&str, &str)]) -> Vec<String> {
    detected(files).1.into_iter().map(|test| test.prefix).collect()
}

#[test]
fn each_tool_is_found_by_its_files() {
    for (files, install, test) in [
        (&[("Cargo.toml", "")][..], "cargo fetch", "cargo test"),
        (&[("tests/test_a.py", "")], "sh /run/job/venv.sh", "python -m pytest"),
        (&[("package.json", TESTED)], "npm install", "npm test"),
        (&[("package.json", TESTED), ("package-lock.json", "")], "npm ci", "npm test"),
        (&[("go.mod", "")], "go mod download", "go test -json -count=1"),
        (&[("pom.xml", "")], "", "mvn "),
        (&[("build.gradle", "")], "", "gradle test"),
        (&[("settings.gradle.kts", ""), ("gradlew", "")], "", "sh gradlew test"),
    ] {
        let (installs, tests) = detected(files);
        assert!(installs.concat().starts_with(install), "{installs:?}");
        assert_eq!(tests.len(), 1, "{files:?}");
        assert!(tests[0].job.command.starts_with(test), "{files:?}");
    }
}

#[test]
fn a_manifest_without_tests_or_only_on_head_gives_no_command() {
    let placeholder = r#"{"scripts": {"test": "echo \"Error: no test specified\" && exit 1"}}"#;
    assert!(prefixes(&[("package.json", placeholder), ("pyproject.toml", "")]).is_empty());
    assert!(commands(ChangeBuilder::new().added("go.mod", ""), &Checks::default()).1.is_empty());
}

#[test]
fn an_odd_field_does_not_hide_the_test_script() {
    for odd in [r#""dependencies": []"#, r#""devDependencies": null"#, r#""packageManager": null"#]
    {
        let manifest = TESTED.replacen('{', &format!("{{{odd}, "), 1);
        assert_eq!(prefixes(&[("package.json", &manifest)]).len(), 1, "{odd}");
    }
}

#[test]
fn ecosystems_at_the_top_each_run_and_hide_what_is_below() {
    let files = [("Cargo.toml", ""), ("package.json", TESTED), ("sub/Cargo.toml", "")];
    assert_eq!(prefixes(&files), ["[cargo] ", "[npm] "]);
}

#[test]
fn a_monorepo_runs_its_own_projects_two_levels_down() {
    let files = [
        ("package.json", "{}"),
        ("pyproject.toml", ""),
        ("api/pyproject.toml", ""),
        ("api/tests/test_a.py", ""),
        ("core/Cargo.toml", ""),
        ("core/member/Cargo.toml", ""),
        ("apps/it's/package.json", TESTED),
        ("examples/demo/go.mod", ""),
        ("a/b/c/go.mod", ""),
    ];
    assert_eq!(prefixes(&files), ["[pytest api] ", "[cargo core] ", "[npm apps/it's] "]);
    assert_eq!(detected(&files).1[2].job.command, r"cd './apps/it'\''s' || exit; npm test");
}

#[test]
fn projects_beyond_the_bound_are_counted() {
    let change =
        (0..11).fold(ChangeBuilder::new(), |it, n| it.unchanged(&format!("p{n}/go.mod"), ""));
    let (_, source) = change.build();
    let plan = Plan::new(&Checks::default(), &Tree::of(&*source, Snapshot::BaseTip).unwrap());
    assert_eq!((plan.projects.len(), plan.left_out), (MAX_PROJECTS, 3));
}

#[test]
fn install_and_test_are_overridden_separately() {
    let cargo = || repository(&[("Cargo.toml", "")]);
    let mut checks = Checks::default();
    checks.test = Some("make check".into());
    let (installs, tests) = commands(cargo(), &checks);
    assert_eq!((&*installs.concat(), &*tests[0].job.command), ("cargo fetch", "make check"));

    (checks.install, checks.test) = (Some("make setup".into()), None);
    let (installs, tests) = commands(cargo(), &checks);
    assert_eq!(installs, ["make setup"]);
    assert!(tests[0].job.command.starts_with("cargo test"));
}

#[test]
fn python_installs_what_the_side_itself_names() {
    let needs = "[project]\ndependencies = ['a']\n[dependency-groups]\ndev = ['b>=1']\n";
    let project = || repository(&[("test_a.py", "")]);
    let plain = commands(project().unchanged("pyproject.toml", "[project]\n"), &Checks::default());
    assert!(!plain.0[0].contains(" -e "));
    assert_eq!(plain.1[0].job.path, ["/cache/venv-0/bin"]);

    let change = project().modified("pyproject.toml", "", needs).added("requirements-dev.txt", "c");
    let install = commands(change, &Checks::default()).0.concat();
    assert!(install.contains("-r requirements-dev.txt -e . 'b>=1'"));

    let built = project().unchanged("pyproject.toml", "[project]\n[build-system]\n");
    assert!(commands(built, &Checks::default()).0[0].contains("pip install -e ."));
}

#[test]
fn a_reporter_is_only_asked_of_the_runner_that_the_side_has() {
    let package = |script: &str| format!(r#"{{"scripts": {{"test": "{script}"}}}}"#);
    for (script, expected) in [
        ("tsc && NODE_ENV=test jest --ci", "npm test -- --json --outputFile=/cache/results.json"),
        ("nyc mocha", "npm test -- --reporter tap"),
        ("mocha --reporter spec", "npm test -- --reporter tap"),
        ("jest && eslint .", "npm test"),
    ] {
        let change =
            ChangeBuilder::new().modified("package.json", &package("vitest"), &package(script));
        assert_eq!(commands(change, &Checks::default()).1[0].job.command, expected);
    }
}

#[test]
fn each_java_module_has_its_reports() {
    let folders = |all: [&str; 2]| Reports::Junit(all.map(Into::into).into());
    let maven = detected(&[("pom.xml", ""), ("a/pom.xml", "")]).1;
    assert_eq!(maven[0].reports, folders(["a/target/surefire-reports", "target/surefire-reports"]));
    let gradle = detected(&[("settings.gradle", ""), ("a/build.gradle", "")]).1;
    assert_eq!(gradle[0].reports, folders(["a/build/test-results", "build/test-results"]));
}

#[test]
fn a_side_is_installed_and_tested_only_by_the_files_that_it_has() {
    let unlocked = repository(&[("package.json", TESTED)]).deleted("package-lock.json", "");
    assert!(commands(unlocked, &Checks::default()).0[0].starts_with("npm install"));
    for manifest in ["pom.xml", "go.mod"] {
        let moved = ChangeBuilder::new().deleted(manifest, "a\n").added("build.gradle", "");
        let (installs, tests) = commands(moved, &Checks::default());
        assert!(installs.is_empty() && tests.is_empty(), "{manifest}");
    }
}

#[test]
fn a_python_project_is_built_without_its_history() {
    let manifest = "[project]\nname = 'my.-calc;x'\ndynamic = ['version']\n";
    let install = detected(&[("test_a.py", ""), ("pyproject.toml", manifest)]).0.concat();
    assert!(install.contains(" SETUPTOOLS_SCM_PRETEND_VERSION_FOR_MY_CALC_X=999.0.0 pip install"));
}

#[test]
fn dev_is_only_installed_where_no_group_for_tests_has_pytest() {
    for (tests, expected) in
        [("pytest", "--group tests &&"), ("mock", "--group tests --group dev &&")]
    {
        let manifest =
            format!("[dependency-groups]\ndev = ['tox']\ndocs = []\ntests = ['{tests}']\n");
        let install =
            detected(&[("test_a.py", ""), ("pyproject.toml", &manifest), ("uv.lock", "")])
                .0
                .concat();
        assert!(
            install.contains(&format!("uv.sh /cache/venv-0 --no-default-groups {expected}")),
            "{install}"
        );
    }
}

#[test]
fn the_members_of_a_workspace_share_the_install_of_its_manager() {
    let top = r#"{"workspaces": ["*"], "packageManager": "yarn@4.5.0"}"#;
    let files = [
        ("package.json", top),
        ("yarn.lock", ""),
        ("package-lock.json", ""),
        ("a/package.json", TESTED),
        ("b/package.json", TESTED),
    ];
    let (installs, tests) = detected(&files);
    assert_eq!(installs, ["yarn install --immutable"]);
    assert_eq!(tests[1].job.command, "cd ./b || exit; yarn run test");
}

#[test]
fn each_runner_is_asked_for_some_tests_in_its_own_way() {
    let [mocha, jest] = ["mocha", "jest"].map(|it| TESTED.replace("sh test.sh", it));
    for (file, id, expected) in [
        (("Cargo.toml", ""), "a src/lib.rs: sum::two", Some("-- 'sum::two'")),
        (("go.mod", ""), "m/a::TestTwo/sub", Some("-run '^(TestTwo)$'")),
        (("package.json", &mocha), "app .use() isn't", Some(r"--grep '(app\W*use\W*isn\W*t)\W*$'")),
        (("package.json", &jest), "$(a).test.js::two", Some("'$(a).test.js'")),
        (("package.json", &jest), "--watch::two", None),
        (("package.json", TESTED), "two", None),
        (
            ("tests/test_a.py", ""),
            "tests.test_a.TestB::test_c[1::2]",
            Some("'./tests/test_a.py::TestB::test_c'"),
        ),
    ] {
        let (_, source) = repository(&[file]).build();
        let tree = Tree::of(&*source, Snapshot::Head).unwrap();
        let all = detected(&[file]).1.remove(0);
        let narrow = all.only([id].into_iter(), Grain::Tests, &tree).map(|it| it.job.command);
        assert_eq!(narrow, expected.map(|it| format!("{} {it}", all.job.command)));
    }
}
