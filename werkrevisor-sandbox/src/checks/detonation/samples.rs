//! A small file of each format.

pub(super) const PACKAGE_JSON: &str = r#"{
  "scripts": {"jest": "jest"},
  "dependencies": {"@scope/a": "^1.2.0", "here": "file:../here", "member": "workspace:*"},
  "devDependencies": {"jest": "29"},
  "optionalDependencies": {"alias": "npm:real@~2.0"},
  "peerDependencies": {"pinned": "git+https://user:pass@git.test/p.git#v1"},
  "overrides": {"b@1": {".": "1.5.0", "c": "3.0.0", "jest": "$jest"}},
  "resolutions": {"**/x/@scope/d": "4.0.0"},
  "pnpm": {"overrides": {"x@>1>e@<2": "5.0.0", "gone": "-"}}
}"#;

pub(super) const PACKAGE_LOCK: &str = r#"{"packages": {
  "": {"name": "shop"},
  "node_modules/mac": {"version": "1.0.0", "os": ["darwin"], "optional": true},
  "node_modules/x/node_modules/@s/a": {"version": "1.0.0", "resolved": "https://registry.npmjs.org/@s/a/-/a-1.0.0.tgz"},
  "node_modules/alias": {"name": "real", "version": "2.0.0"},
  "node_modules/member": {"resolved": "packages/member", "link": true},
  "packages/member": {"version": "1.0.0"}
}}"#;

pub(super) const OLD_PACKAGE_LOCK: &str = r#"{"dependencies": {
  "a": {"version": "1.0.0", "resolved": false, "dependencies": {
    "alias": {"version": "npm:real@2.0.0"}}}
}}"#;

pub(super) const YARN_1: &str = r#"# yarn lockfile v1

"@s/a@^1.0.0", "@s/a@^1.1.0":
  version "1.2.0"
  resolved "https://registry.yarnpkg.com/@s/a/-/a-1.2.0.tgz#abc"
  dependencies:
    version "^9"

"alias@npm:real@^2":
  version "2.0.0"

"here@file:../here":
  version "1.0.0"
"#;

pub(super) const YARN_4: &str = r#"__metadata:
  version: 8

"alias@npm:real@^2, real@npm:^2":
  version: 2.0.0
  resolution: "real@npm:2.0.0"

"shop@workspace:.":
  resolution: "shop@workspace:."
"#;

pub(super) const PNPM: &str = "lockfileVersion: '9.0'
packages:
  '@s/a@1.0.0':
    resolution: {integrity: sha512-x}
  /b@2.0.0(peer@1.0.0):
    resolution: {integrity: sha512-x}
  /@s/c/3.0.0_peer@1.0.0:
    resolution: {integrity: sha512-x}
  d@https://git.test/d.tgz:
    resolution: {tarball: https://git.test/d.tgz}
    version: 4.0.0
  here@file:here:
    resolution: {directory: here, type: directory}
snapshots:
  '@s/a@1.0.0': {}
";

pub(super) const REQUIREMENTS: &str = "# pinned \\
Flask_Login[Extra, b] >= 1.0, <2 ; python_version < '3.9'  # why
a==1.0 \\
    --hash=sha256:00 \\
    --hash=sha256:11
-r base.txt
-e .
./wheels/local.whl
-e git+https://git.test/b.git@v1#egg=b
c @ https://git.test/c.zip
--index-url https://pypi.org/simple/
--extra-index-url=https://user:pass@more.test/simple
";

pub(super) const PYPROJECT: &str = r#"build-system.requires = ["backend>=1"]
[project]
name = "shop"
dependencies = ["a~=1.2", "member", "forked"]
optional-dependencies.all = ["shop[x]", "b"]
[dependency-groups]
dev = [{include-group = "lint"}, "c"]
[tool.uv.sources]
member = {workspace = true}
forked = {git = "https://git.test/f", tag = "v1"}
[tool.poetry.dependencies]
python = "^3.11"
d = {version = "^1.2", extras = ["x"]}
here = {path = "../here"}
[tool.poetry.group.test.dependencies]
e = [{version = "1.0", python = "<3.9"}, {version = "2.0"}]
"#;

pub(super) const UV_LOCK: &str = r#"[[package]]
name = "shop"
source = { editable = "." }
[[package]]
name = "a"
version = "1.0"
source = { registry = "https://pypi.org/simple" }
wheels = [{ url = "https://files.pythonhosted.org/a-1.0-py3-none-any.whl" }]
[[package]]
name = "b"
version = "2.0"
source = { git = "https://git.test/b?tag=v2#abc" }
"#;

pub(super) const POETRY_LOCK: &str = r#"[[package]]
name = "A_b"
version = "1.0"
[[package]]
name = "here"
version = "1.0"
source = { type = "directory", url = "../here" }
"#;

pub(super) const PIPFILE_LOCK: &str = r#"{"_meta": {"sources": [{"url": "https://pypi.org/simple"}]},
 "default": {"a": {"version": "==1.0", "hashes": []}, "here": {"path": ".", "editable": true}},
 "develop": {"b": {"git": "https://git.test/b", "ref": "abc"}}}"#;

pub(super) const CARGO_TOML: &str = r#"[workspace.dependencies]
a = "1"
member = { version = "1", path = "member" }
[dependencies]
a.workspace = true
alias = { package = "real", version = "2" }
[target.'cfg(unix)'.build-dependencies.b]
version = "3"
[dev-dependencies]
c = { version = "4", registry = "company" }
[patch.crates-io]
d = { git = "https://git.test/d", branch = "fix" }
"#;

pub(super) const SAMPLES: [(&str, &str); 12] = [
    ("package.json", PACKAGE_JSON),
    ("package-lock.json", PACKAGE_LOCK),
    ("npm-shrinkwrap.json", OLD_PACKAGE_LOCK),
    ("yarn.lock", YARN_1),
    ("yarn.lock", YARN_4),
    ("pnpm-lock.yaml", PNPM),
    ("requirements.txt", REQUIREMENTS),
    ("pyproject.toml", PYPROJECT),
    ("uv.lock", UV_LOCK),
    ("poetry.lock", POETRY_LOCK),
    ("Pipfile.lock", PIPFILE_LOCK),
    ("Cargo.toml", CARGO_TOML),
];
