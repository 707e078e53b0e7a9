use std::sync::Arc;

use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use werkrevisor_core::Reviewer;
use werkrevisor_core::config::HostConfig;
use werkrevisor_core::testing::{ChangeBuilder, KeepAll};

use super::samples::*;
use super::{changed_dependencies, plan};

/// Each dependency as `path:line` and its command or refusal, and then each fault.
fn planned_with(config: &str, change: ChangeBuilder) -> Vec<String> {
    let host = HostConfig::parse("host.toml", config).unwrap();
    let screening = change.screen(&Reviewer::new(host, Vec::new(), Arc::new(KeepAll)));
    let request = screening.request();
    let changed = changed_dependencies(request.subject, &**request.source);
    let planned = plan(&changed.dependencies, request.subject.config());
    let rows = planned.into_iter().map(|(dependency, install)| {
        let what = install.map_or_else(|why| format!("{dependency}: {why}"), |it| it.command);
        format!("{}:{} {what}", dependency.path, dependency.line.unwrap_or(0))
    });
    rows.chain(changed.faults).collect()
}

fn planned(change: ChangeBuilder) -> Vec<String> {
    planned_with("checks.allow_hosts = ['git.test']", change)
}

/// The rows for a new file, without its name.
fn added(path: &str, text: &str) -> Vec<String> {
    let rows = planned(ChangeBuilder::new().added(path, text));
    rows.iter().map(|row| row.strip_prefix(&format!("{path}:")).unwrap_or(row).into()).collect()
}

#[test]
fn package_json_has_tables_aliases_and_overrides() {
    assert_eq!(
        added("web/package.json", PACKAGE_JSON),
        [
            "3 npm install @scope/a@^1.2.0",
            "4 npm install jest@29",
            "5 npm install real@~2.0",
            "6 npm install pinned@git+https://git.test/p.git#v1",
            "7 npm install b@1.5.0",
            "7 npm install c@3.0.0",
            "8 npm install @scope/d@4.0.0",
            "9 npm install e@5.0.0",
        ]
    );
}

#[test]
fn the_lock_files_of_npm_yarn_and_pnpm_give_exact_versions() {
    assert_eq!(
        added("package-lock.json", PACKAGE_LOCK),
        ["4 npm install @s/a@1.0.0", "5 npm install real@2.0.0", "3 npm install mac@1.0.0"]
    );
    assert_eq!(
        added("npm-shrinkwrap.json", OLD_PACKAGE_LOCK),
        ["2 npm install a@1.0.0", "3 npm install real@2.0.0"]
    );
    assert_eq!(
        added("yarn.lock", YARN_1),
        ["3 npm install @s/a@1.2.0", "9 npm install real@2.0.0"]
    );
    assert_eq!(added("yarn.lock", YARN_4), ["4 npm install real@2.0.0"]);
    assert_eq!(
        added("pnpm-lock.yaml", PNPM),
        [
            "3 npm install @s/a@1.0.0",
            "5 npm install b@2.0.0",
            "7 npm install @s/c@3.0.0",
            "9 npm install d@https://git.test/d.tgz",
        ]
    );
}

#[test]
fn requirements_have_continuations_extras_and_addresses() {
    assert_eq!(
        added("requirements/dev.txt", REQUIREMENTS),
        [
            "2 pip install flask-login[extra,b]>=1.0,<2",
            "3 pip install a==1.0",
            "9 pip install b @ git+https://git.test/b.git@v1#egg=b",
            "10 pip install c @ https://git.test/c.zip",
            "12 --extra-index-url https://more.test/simple: it is another package index; check who runs it",
        ]
    );
}

#[test]
fn pyproject_has_the_standard_tables_and_those_of_poetry_and_uv() {
    assert_eq!(
        added("pyproject.toml", PYPROJECT),
        [
            "1 pip install backend>=1",
            "4 pip install a~=1.2",
            "4 pip install forked @ git+https://git.test/f@v1",
            "5 pip install b",
            "7 pip install c",
            "13 pip install d[x]>=1.2,==1.*",
            "16 pip install e==1.0",
            "16 pip install e==2.0",
        ]
    );
}

#[test]
fn the_lock_files_of_python_give_exact_versions() {
    assert_eq!(
        added("uv.lock", UV_LOCK),
        ["5 pip install a==1.0", "10 pip install b @ git+https://git.test/b@abc"]
    );
    assert_eq!(added("poetry.lock", POETRY_LOCK), ["2 pip install a-b==1.0"]);
    assert_eq!(
        added("Pipfile.lock", PIPFILE_LOCK),
        ["2 pip install a==1.0", "3 pip install b @ git+https://git.test/b@abc"]
    );
}

#[test]
fn cargo_toml_has_workspace_target_and_patch_tables() {
    assert_eq!(
        added("Cargo.toml", CARGO_TOML),
        [
            "2 cargo build a@1",
            "6 cargo build real@2",
            "7 cargo build b@3",
            "10 c 4: it comes from the index company, which [sandbox] indexes does not name",
            "12 cargo build d@git+https://git.test/d#fix",
        ]
    );
}

fn cargo_lock(packages: &str) -> String {
    let source = "registry+https://github.com/rust-lang/crates.io-index";
    let packages = packages.split(' ').filter_map(|package| package.split_once('@'));
    let table = |(name, version)| {
        format!("[[package]]\nname = '{name}'\nversion = '{version}'\nsource = '{source}'\n")
    };
    packages.map(table).collect::<String>() + "[[package]]\nname = 'shop'\nversion = '0.1.0'\n"
}

#[test]
fn manifest_and_lock_file_give_one_entry_and_direct_ones_come_first() {
    let change = ChangeBuilder::new()
        .unchanged("Cargo.toml", "dependencies.top = '1'")
        .modified(
            "Cargo.lock",
            &cargo_lock("same@1.0.0 top@1.0.0"),
            &cargo_lock("deep@1.0.0 same@1.0.0 syn@1.0.9 syn@2.0.5 top@1.1.0"),
        )
        .modified("app/Cargo.toml", "[dependencies]", "[dependencies]\nsyn = '1'");
    assert_eq!(
        planned(change),
        [
            "app/Cargo.toml:2 cargo build syn@1.0.9",
            "Cargo.lock:18 cargo build top@1.1.0",
            "Cargo.lock:2 cargo build deep@1.0.0",
            "Cargo.lock:14 cargo build syn@2.0.5",
        ]
    );
}

#[test]
fn a_stale_lock_file_does_not_hide_the_manifest_s_version() {
    let change = ChangeBuilder::new()
        .added("Cargo.toml", "dependencies.a = '2'")
        .added("Cargo.lock", &cargo_lock("a@1.0.0"));
    assert_eq!(
        planned(change),
        ["Cargo.toml:1 cargo build a@2", "Cargo.lock:2 cargo build a@1.0.0"]
    );
}

#[test]
fn another_address_under_the_same_version_is_a_change() {
    let moved = |path, text: &str, from, to| {
        planned(ChangeBuilder::new().modified(path, text, &text.replace(from, to)))
    };
    let [host] = &moved("package-lock.json", PACKAGE_LOCK, "registry.npmjs.org", "other.test")[..]
    else {
        panic!()
    };
    assert!(host.contains("@s/a 1.0.0: it comes from the index https://other.test,"), "{host}");
    let [package] = &moved("yarn.lock", YARN_1, "@s/a/-/a", "b/-/b")[..] else { panic!() };
    assert!(package.contains("/b/-/b-1.2.0.tgz"), "{package}");
    let [file] = &moved("uv.lock", UV_LOCK, "files.pythonhosted.org", "other.test")[..] else {
        panic!()
    };
    assert!(file.contains("it comes from other.test, which is no package index"), "{file}");
    assert_eq!(moved("yarn.lock", YARN_1, "yarnpkg.com", "npmjs.org"), [""; 0]);
}

#[test]
fn a_stale_lock_file_does_not_hide_the_manifest_s_address() {
    let lock =
        "[[package]]\nname = 'a'\nversion = '1.0.0'\nsource = 'git+https://git.test/a?tag=v1#abc'";
    let rows = |address: &str| {
        let manifest = format!("dependencies.a = {{ git = '{address}', tag = 'v1' }}");
        planned(ChangeBuilder::new().added("Cargo.toml", &manifest).added("Cargo.lock", lock))
    };
    let pinned = "Cargo.toml:1 cargo build a@git+https://git.test/a?tag=v1#abc";
    assert_eq!(rows("https://git.test/a.git"), [pinned]);
    assert_eq!(
        rows("https://git.test/b")[0],
        "Cargo.toml:1 cargo build a@git+https://git.test/b#v1"
    );
}

#[test]
fn no_spelling_in_a_lock_file_hides_another_address() {
    let (tarball, url) = ("resolution: {integrity: sha512-x}", "https://git.test/b.tgz");
    let yarn = "resolved \"https://registry.yarnpkg.com/@s/a/-/a-1.2.0.tgz#abc\"";
    let npm = "https://registry.npmjs.org/@s/a/-/a-1.0.0.tgz";
    let pnpm = [
        format!("resolution: {{integrity: x,tarball: {url}}}"),
        format!("resolution: {{tarball: {url}}} # why"),
        format!("resolution: {{\"t\\x61rball\": {url}}}"),
        format!("resolution:\n      integrity: x\r      tarball: {url}"),
        format!("resolution: {{tarball: {url}}}\n    deprecated: \"\n    {tarball}\n    a: b\""),
        format!("engines: &a {{tarball: {url}}}\n    resolution: *a"),
        format!("<<: {{resolution: {{tarball: {url}}}}}"),
        "resolution: {tarball: //git.test/b.tgz}".into(),
    ];
    let edits = pnpm.map(|to| ("pnpm-lock.yaml", PNPM, tarball, to)).into_iter().chain([
        ("pnpm-lock.yaml", PNPM, "packages:", "\"p\\x61ckages\":".into()),
        ("yarn.lock", YARN_1, yarn, format!("resolved\"{url}\"")),
        ("yarn.lock", YARN_1, yarn, format!("resolved \"{url}\"\n  resolution \"a@workspace:.\"")),
        ("yarn.lock", YARN_1, "here\":", format!("here\", b@^1:\n  resolved \"{url}\"")),
        ("package-lock.json", PACKAGE_LOCK, npm, "owner/repository".into()),
        ("uv.lock", UV_LOCK, "/a-1.0-", "/b-1.0-".into()),
    ]);
    for (path, text, from, to) in edits {
        let change = ChangeBuilder::new().modified(path, text, &text.replacen(from, &to, 1));
        assert_eq!(planned(change).len(), 1, "{to}");
    }
}

#[test]
fn a_requirement_counts_in_each_spelling_that_pip_and_uv_take() {
    let another = "https://more.test: it is another package index; check who runs it";
    for (line, expected) in [
        ("a.zip==1.0", "pip install a-zip==1.0".into()),
        (
            "a @ https://git.test/a.zip ;os_name=='posix'",
            "pip install a @ https://git.test/a.zip".into(),
        ),
        ("-e \"a @ git+https://git.test/a\"", "pip install a @ git+https://git.test/a".into()),
        ("--extra-index https://more.test", format!("--extra-index {another}")),
        ("-r https://more.test", format!("-r {another}")),
    ] {
        assert_eq!(added("requirements.txt", line), [format!("1 {expected}")]);
    }
    assert_eq!(
        added("requirements.txt", "a-1.0+cpu-py3-none-any.whl[b] ; os_name=='posix'"),
        [""; 0]
    );
    let uv = "tool.uv.extra-index-url = ['https://more.test']";
    assert_eq!(added("pyproject.toml", uv), [format!("1 index {another}")]);
}

#[test]
fn a_package_for_any_system_is_mentioned_beyond_the_cap() {
    let change =
        ChangeBuilder::new().added("package-lock.json", &PACKAGE_LOCK.replace("darwin", "any"));
    assert_eq!(planned_with("sandbox.max_detonations = 1", change).len(), 3);
}

#[test]
fn a_small_file_cannot_fill_the_memory_with_copies() {
    let long = "x".repeat(100_000);
    let package = "[[package]]\nname = 'a'\nsource.registry = 'r'\n".repeat(700);
    let requirements = "'a',".repeat(700);
    for (path, text) in [
        ("uv.lock", format!("{package}dependencies = [{{name = 'a', marker = '{long}'}}]")),
        (
            "pyproject.toml",
            format!("project.dependencies = [{requirements}]\ntool.uv.sources.a.git = '{long}'"),
        ),
    ] {
        assert!(added(path, &text)[0].ends_with("takes more than 64 MiB"));
    }
}

#[test]
fn what_only_moves_or_goes_and_what_fixtures_name_is_no_change() {
    let change = ChangeBuilder::new()
        .deleted("requirements.txt", "A_b >= 1\ngone")
        .added("pyproject.toml", "project.dependencies = ['a-b>=1']")
        .modified("Cargo.toml", "dependencies.a = '1'", "dev-dependencies.a.version = '1'")
        .added("tests/fixtures/broken/package.json", "{")
        .added("samples/requirements.txt", "a");
    assert_eq!(planned_with("change_kinds.tests = ['samples/']", change), [""; 0]);
}

#[test]
fn a_member_of_an_npm_workspace_is_no_dependency_but_any_other_folder_s_namesake_is() {
    for (path, root) in [
        ("package.json", r#"{"workspaces": ["packages/*"]}"#),
        ("pnpm-workspace.yaml", "packages:\n  - 'packages/*'\n"),
    ] {
        let change = ChangeBuilder::new()
            .unchanged(path, root)
            .unchanged("packages/ui/package.json", r#"{"name": "ui", "version": "1.1.0"}"#)
            .unchanged("elsewhere/package.json", r#"{"name": "other", "version": "1.0.0"}"#)
            .added("packages/app/package.json", r#"{"dependencies": {"ui": "^1", "other": "*"}}"#);
        assert_eq!(planned(change), ["packages/app/package.json:1 npm install other@*"]);
    }
}

#[test]
fn what_looks_like_an_option_or_cannot_be_reached_is_refused() {
    for (dependency, why) in [
        (r#""--global": "1""#, "none that an index could have"),
        (r#""a": "--force""#, "none that an index could have"),
        (r#""a$(id)": "1""#, "none that an index could have"),
        (r#""a": "1\u0000""#, "none that an index could have"),
        (r#""a": "https://other.test/a.tgz""#, "comes from other.test"),
        (r#""a": "git+ssh://git@git.test/a.git""#, "no HTTP address"),
        (r#""a": "owner/repository""#, "no HTTP address"),
    ] {
        let rows = added("package.json", &format!(r#"{{"dependencies": {{{dependency}}}}}"#));
        assert!(rows.len() == 1 && rows[0].contains(why), "{rows:?}");
    }
}

#[test]
fn beyond_the_cap_only_packages_for_other_platforms_go_unmentioned() {
    let change = ChangeBuilder::new().added("package-lock.json", PACKAGE_LOCK);
    assert_eq!(
        planned_with("sandbox.max_detonations = 1", change),
        [
            "package-lock.json:4 npm install @s/a@1.0.0",
            "package-lock.json:5 real 2.0.0: only 1 of a change are installed; raise [sandbox] max_detonations for more",
        ]
    );
}

#[test]
fn a_file_that_cannot_be_read_is_a_fault_at_the_head_and_empty_at_the_base() {
    for (path, text) in SAMPLES {
        let rows = added(path, "{ not this }");
        assert!(rows[0].starts_with(&format!("{path} at the head: it is malformed")), "{rows:?}");
        let mended = planned(ChangeBuilder::new().modified(path, "{ not this }", text));
        assert_eq!(mended, planned(ChangeBuilder::new().added(path, text)));
    }
    assert_eq!(added("Cargo.lock", "\0"), ["Cargo.lock at the head: it is not a UTF-8 text file"]);
    assert_eq!(planned(ChangeBuilder::new().added("Cargo.lock", "{").diff_only()), [""; 0]);
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(6), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn a_damaged_file_gives_printable_rows(
        (path, text) in prop::sample::select(&SAMPLES[..]),
        at: prop::sample::Index,
        cut in 0..6_usize,
        damage in "[-@/:>#!^~ä\\\\ \n\u{1b}]{0,3}",
    ) {
        let (before, after) = text.split_at(at.index(text.len()));
        for row in added(path, &format!("{before}{damage}{}", &after[cut.min(after.len())..])) {
            prop_assert!(!row.contains(char::is_control), "{row}");
        }
    }
}
