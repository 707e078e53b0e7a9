//! Projects of uv, Poetry, pnpm and Yarn, with the real tools and no `[checks]`. Their lock files
//! name the public indexes, and one on loopback takes their place.

use aws_lc_rs::digest::{SHA1_FOR_LEGACY_USE_ONLY, SHA256, SHA512, digest};
use base64::Engine;
use base64::engine::general_purpose::STANDARD;

use super::index::{Index, Package, addresses};
use super::{assert_summary, finding, sandbox, suite};
use crate::support::{Project, Server};

const PYTHON: [(&str, &str); 2] = [
    ("shop.py", "def add(a, b):\n    return a + b\n"),
    (
        "test_shop.py",
        "import helper_module, shop\n\ndef test_adds():\n    assert shop.add(1, 2) == helper_module.THREE\n",
    ),
];
const UV: &str = "[project]\nname = 'shop'\nversion = '1'\nrequires-python = '>=3.9'\ndependencies = []\n\
                  [dependency-groups]\ntest = ['helper']\ndocs = ['absent']\n[tool.uv]\ndefault-groups = 'all'\n";
const UV_LOCK: &str = r#"version = 1
revision = 3
requires-python = ">=3.9"

[[package]]
name = "absent"
version = "1.0.0"
source = { registry = "INDEX" }
sdist = { url = "FILES/absent/absent-1.0.0.tar.gz", hash = "sha256:SUM" }

[[package]]
name = "helper"
version = "1.0.0"
source = { registry = "INDEX" }
sdist = { url = "FILES/helper/helper-1.0.0.tar.gz", hash = "sha256:SUM" }

[[package]]
name = "shop"
version = "1"
source = { virtual = "." }

[package.dev-dependencies]
docs = [{ name = "absent" }]
test = [{ name = "helper" }]

[package.metadata]

[package.metadata.requires-dev]
docs = [{ name = "absent" }]
test = [{ name = "helper" }]
"#;
const POETRY: &str = "[tool.poetry]\npackage-mode = false\n[tool.poetry.dependencies]\npython = '^3.9'\nhelper = '*'\n\
                      [tool.poetry.group.docs.dependencies]\nabsent = '*'\n";
const POETRY_LOCK: &str = r#"[[package]]
name = "absent"
version = "1.0.0"
description = ""
optional = false
python-versions = "*"
groups = ["docs"]
files = []

[[package]]
name = "helper"
version = "1.0.0"
description = ""
optional = false
python-versions = "*"
groups = ["main"]
files = [{file = "helper-1.0.0.tar.gz", hash = "sha256:SUM"}]

[metadata]
lock-version = "2.1"
python-versions = "^3.9"
content-hash = "f84703debdaeebb2db39800b2575aeffeccc46db27b662727db591dc21493216"
"#;

const MEMBER: [(&str, &str); 3] = [
    ("packages/shop/shop.js", "module.exports = (a, b) => a + b;\n"),
    (
        "packages/shop/shop.test.js",
        "require('node:test')('test_adds', () =>\n  require('node:assert').equal(require('./shop')(1, 2), require('helper')));\n",
    ),
    (
        "packages/shop/package.json",
        r#"{"name": "shop", "version": "1.0.0", "scripts": {"test": "node --test"}, "dependencies": {"helper": "^1.0.0"}}"#,
    ),
];
const PNPM_LOCK: &str = "lockfileVersion: '9.0'
settings: {autoInstallPeers: true, excludeLinksFromLockfile: false}
importers:
  .: {}
  packages/shop:
    dependencies:
      helper: {specifier: ^1.0.0, version: 1.0.0}
packages:
  helper@1.0.0:
    resolution: {integrity: sha512-SUM}
snapshots:
  helper@1.0.0: {}
";
const YARN_LOCK: &str = r#"# yarn lockfile v1

helper@^1.0.0:
  version "1.0.0"
  resolved "https://registry.yarnpkg.com/helper/-/helper-1.0.0.tgz#HASH"
  integrity sha512-SUM
"#;

/// An index with `helper`, and the archive of that.
fn index(add: fn(&mut Index, Package<'_>), on_load: &str) -> (Server, Vec<u8>) {
    let mut index = Index::default();
    add(&mut index, Package { name: "helper", on_load, ..Package::default() });
    let archive = index.last_archive.clone();
    (index.start(), archive)
}

/// The first of `files` is the code, and the second its test. `outdating` changes the manifest
/// that it names.
fn installs_from_its_lock_file(
    files: &[(&str, &str)],
    server: &Server,
    tool: &str,
    outdating: (&str, &str),
) {
    let (path, code) = files[0];
    let project = Project::new(files);
    project
        .commit(&[(path, &code.replace("a + b", "b + a"))])
        .configure(&sandbox(&addresses(server)));
    let run = project.review();
    assert_summary(&run, "YELLOW check_warning");
    let advice = format!("install `{}` on the host", tool.to_lowercase());
    assert!(finding(&run, "warn")["next"].as_str().unwrap().starts_with(&advice), "{run:?}");
    let doctor = project.run(&["doctor"]);
    assert!(
        doctor.stdout.contains(&format!("this repository needs {}", tool.to_lowercase())),
        "{doctor:?}"
    );

    let managers = std::env::var("PACKAGE_MANAGERS").unwrap();
    project.configure(&sandbox(&format!("toolchains = ['{managers}']\n{}", addresses(server))));
    let run = project.review();
    assert_summary(&run, "GREEN");
    assert!(
        suite(&run)["head"]["passed"] == 1
            && suite(&run)["installed_by"][0].as_str().unwrap().starts_with(tool),
        "{run:?}"
    );

    let run = project.commit(&[(path, &code.replace("a + b", "a - b"))]).review();
    assert_summary(&run, "RED tests_failed");
    let found = finding(&run, "critical");
    assert!(
        found["title"].as_str().unwrap().contains("test_adds") && found["path"] == files[1].0,
        "{run:?}"
    );
    assert_eq!(suite(&run)["is_base_cached"], true, "{run:?}");

    let run = project.commit(&[outdating]).review();
    assert_eq!(run.verdict(), "YELLOW", "{run:?}");
    let report = run.json();
    let failed = report["findings"]
        .as_array()
        .unwrap()
        .iter()
        .find(|it| it["title"] == "the install failed on head");
    let failed = failed.unwrap_or_else(|| panic!("{run:?}"));
    assert!(failed["next"].as_str().unwrap().starts_with("update the lock file"), "{failed}");
}

#[test]
#[ignore = "needs bubblewrap, pytest and PACKAGE_MANAGERS"]
fn uv() {
    let (server, archive) = index(Index::add_pip, "THREE = 3");
    for (index, files) in [
        ("https://pypi.org/simple", "https://files.pythonhosted.org"),
        ("http://pip.test/", "http://pip.test"),
    ] {
        let lock = UV_LOCK
            .replace("SUM", &hex::encode(digest(&SHA256, &archive)))
            .replace("INDEX", index)
            .replace("FILES", files);
        let files = [PYTHON[0], PYTHON[1], ("pyproject.toml", UV), ("uv.lock", &lock)];
        installs_from_its_lock_file(
            &files,
            &server,
            "uv",
            ("pyproject.toml", &UV.replace("['absent']", "[]")),
        );
    }
}

#[test]
#[ignore = "needs bubblewrap, pytest and PACKAGE_MANAGERS"]
fn poetry() {
    let (server, archive) = index(Index::add_pip, "THREE = 3");
    let lock = POETRY_LOCK.replace("SUM", &hex::encode(digest(&SHA256, &archive)));
    let files = [PYTHON[0], PYTHON[1], ("pyproject.toml", POETRY), ("poetry.lock", &lock)];
    installs_from_its_lock_file(
        &files,
        &server,
        "Poetry",
        ("pyproject.toml", &POETRY.replace("absent = '*'", "")),
    );
}

fn workspace(tool: &str, lock_file: (&str, &str), manifests: &[(&str, &str)]) {
    let (server, archive) = index(Index::add_npm, "module.exports = 3");
    let lock = lock_file.1.replace("SUM", &STANDARD.encode(digest(&SHA512, &archive)));
    let lock = lock.replace("HASH", &hex::encode(digest(&SHA1_FOR_LEGACY_USE_ONLY, &archive)));
    let files = [&MEMBER, manifests, &[(lock_file.0, &lock)]].concat();
    let outdated = manifests[0].1.replace('}', r#", "dependencies": {"helper": "1.0.0"}}"#);
    installs_from_its_lock_file(&files, &server, tool, ("package.json", &outdated));
}

#[test]
#[ignore = "needs bubblewrap, Node and PACKAGE_MANAGERS"]
fn pnpm() {
    let manifests = [
        ("package.json", r#"{"private": true}"#),
        ("pnpm-workspace.yaml", "packages: [packages/*]\n"),
    ];
    workspace("pnpm", ("pnpm-lock.yaml", PNPM_LOCK), &manifests);
}

#[test]
#[ignore = "needs bubblewrap, Node and PACKAGE_MANAGERS"]
fn yarn() {
    let manifest = ("package.json", r#"{"private": true, "workspaces": ["packages/*"]}"#);
    workspace("Yarn", ("yarn.lock", YARN_LOCK), &[manifest]);
}
