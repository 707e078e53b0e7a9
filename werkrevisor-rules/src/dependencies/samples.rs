//! A small project of each ecosystem. `@V@` stands for the version of its package `left`, `@H@` for
//! that release's checksum, and `@O@` for the project's own version.

pub(super) type Files = &'static [(&'static str, &'static str)];

const PACKAGE_JSON: (&str, &str) = (
    "package.json",
    r#"{"name": "shop", "version": "@O@", "description": "A shop", "license": "MIT",
"scripts": {"test": "jest"}, "exports": {"import": "./a.js", "default": "./b.js"},
"dependencies": {"left": "^@V@"}, "devDependencies": {"tool": "2.0.0"}}"#,
);

pub(super) const CARGO: Files = &[
    (
        "Cargo.toml",
        "[package]\nname = 'shop'\nversion = '@O@'\ndescription = 'A shop'\nlicense = 'MIT'\n\
         [dependencies]\nleft = { version = '@V@', features = ['a'] }\n[dev-dependencies]\ntool = '2'\n",
    ),
    (
        "Cargo.lock",
        "version = 4\n[[package]]\nname = 'left'\nversion = '@V@'\nsource = 'sparse+https://index.crates.io/'\nchecksum = '@H@'\n\
         [[package]]\nname = 'shop'\nversion = '@O@'\ndependencies = ['left', 'tool']\n\
         [[package]]\nname = 'tool'\nversion = '2.0.0'\nsource = 'sparse+https://index.crates.io/'\nchecksum = 'cafe'\n",
    ),
];

pub(super) const NPM: Files = &[
    PACKAGE_JSON,
    (
        "package-lock.json",
        r#"{"name": "shop", "version": "@O@", "lockfileVersion": 3, "packages": {
"": {"name": "shop", "version": "@O@", "dependencies": {"left": "^@V@"}, "devDependencies": {"tool": "2.0.0"}},
"node_modules/left": {"version": "@V@", "resolved": "https://registry.npmjs.org/left/-/left-@V@.tgz", "integrity": "sha512-@H@"},
"node_modules/tool": {"version": "2.0.0", "integrity": "sha512-cafe", "dev": true, "bin": {"tool": "a.js"}}}}"#,
    ),
];

pub(super) const PNPM: Files = &[
    PACKAGE_JSON,
    (
        "pnpm-lock.yaml",
        "lockfileVersion: '9.0'\nimporters:\n  .:\n    dependencies:\n      left:\n        specifier: ^@V@\n        version: @V@\n\
         packages:\n  left@@V@:\n    resolution: {integrity: sha512-@H@}\n  tool@2.0.0:\n    resolution: {integrity: sha512-cafe}\n\
         snapshots:\n  left@@V@: {}\n  tool@2.0.0:\n    dependencies:\n      left: @V@\n",
    ),
];

pub(super) const YARN_1: Files = &[
    PACKAGE_JSON,
    (
        "yarn.lock",
        "# yarn lockfile v1\n\nleft@^1.0.0, left@^@V@:\n  version \"@V@\"\n  resolved \"https://registry.yarnpkg.com/left/-/left-@V@.tgz\"\n  integrity sha512-@H@\n\n\
         tool@2.0.0:\n  version \"2.0.0\"\n  integrity sha512-cafe\n  dependencies:\n    left \"^1.0.0\"\n",
    ),
];

pub(super) const YARN: Files = &[
    PACKAGE_JSON,
    (
        "yarn.lock",
        "__metadata:\n  version: 8\n\"left@npm:^@V@\":\n  version: @V@\n  resolution: \"left@npm:@V@\"\n  checksum: @H@\n\
         \"tool@npm:2.0.0\":\n  version: 2.0.0\n  resolution: \"tool@npm:2.0.0\"\n  checksum: cafe\n\
         \"shop@workspace:.\":\n  version: 0.0.0-use.local\n  resolution: \"shop@workspace:.\"\n  dependencies:\n    left: \"npm:^@V@\"\n",
    ),
];

pub(super) const REQUIREMENTS: Files = &[(
    "requirements.txt",
    "left==@V@ \\\n    --hash=sha256:@H@\ntool==2.0.0 --hash=sha256:cafe  # a tool\n",
)];

pub(super) const UV: Files = &[
    (
        "pyproject.toml",
        "[project]\nname = 'shop'\nversion = '@O@'\ndescription = 'A shop'\nlicense = 'MIT'\ndependencies = ['left>=@V@,<9']\n\
         [dependency-groups]\ndev = ['tool']\n[tool.pytest.ini_options]\naddopts = '-q'\n",
    ),
    (
        "uv.lock",
        "version = 1\n[[package]]\nname = 'left'\nversion = '@V@'\nsource = { registry = 'https://pypi.org/simple' }\n\
         wheels = [{ url = 'https://files.pythonhosted.org/a/left-@V@-py3-none-any.whl', hash = 'sha256:@H@' }]\n\
         [[package]]\nname = 'shop'\nversion = '@O@'\nsource = { editable = '.' }\ndependencies = [{ name = 'left' }]\n\
         metadata.requires-dist = [{ name = 'left', specifier = '>=@V@,<9' }]\n\
         [[package]]\nname = 'tool'\nversion = '2.0.0'\nsource = { registry = 'https://pypi.org/simple' }\n\
         sdist = { url = 'https://files.pythonhosted.org/a/tool-2.0.0.tar.gz', hash = 'sha256:cafe' }\n",
    ),
];

pub(super) const POETRY: Files = &[
    (
        "pyproject.toml",
        "[tool.poetry]\nname = 'shop'\nversion = '@O@'\ndescription = 'A shop'\n[tool.poetry.dependencies]\npython = '^3.11'\nleft = '^@V@'\ntool = '*'\n",
    ),
    (
        "poetry.lock",
        "[[package]]\nname = 'left'\nversion = '@V@'\nfiles = [{ file = 'left-@V@-any.whl', hash = 'sha256:@H@' }]\n\
         [[package]]\nname = 'tool'\nversion = '2.0.0'\nfiles = [{ file = 'tool-2.0.0-any.whl', hash = 'sha256:cafe' }]\n[metadata]\ncontent-hash = '@H@'\n",
    ),
];

pub(super) const GO: Files = &[
    ("go.mod", "module shop\n\ngo 1.24\n\nrequire (\n\tleft v@V@\n\ttool v2.0.0 // indirect\n)\n"),
    ("go.sum", "left v@V@ h1:@H@\nleft v@V@/go.mod h1:@H@\ntool v2.0.0 h1:cafe\n"),
];

pub(super) const BUNDLER: Files = &[
    (
        "Gemfile",
        "source 'https://rubygems.org'\ngem 'left', '~> @V@', require: false\ngroup :test do\n  gem 'tool'\nend\n",
    ),
    (
        "Gemfile.lock",
        "GEM\n  remote: https://rubygems.org/\n  specs:\n    left (@V@)\n    tool (2.0.0)\n      left (>= 1)\n\n\
         DEPENDENCIES\n  left (~> @V@)\n  tool\n\nCHECKSUMS\n  left (@V@) sha256=@H@\n  tool (2.0.0) sha256=cafe\n",
    ),
];

pub(super) const MAVEN: Files = &[(
    "pom.xml",
    "<?xml version=\"1.0\"?>\n<project><groupId>shop</groupId><artifactId>shop</artifactId><version>@O@</version>\n\
     <description>A shop</description><properties><it.version>@V@</it.version></properties>\n<dependencies>\n\
     <dependency><groupId>org</groupId><artifactId>left</artifactId><version>${it.version}</version></dependency>\n\
     <dependency><groupId>org</groupId><artifactId>tool</artifactId><version>2.0.0</version></dependency>\n</dependencies>\n\
     <build><plugins><plugin><artifactId>plug</artifactId><version>3.0</version></plugin></plugins></build></project>\n",
)];

pub(super) const GRADLE: Files = &[(
    "gradle/libs.versions.toml",
    "[versions]\nit = '@V@'\n[libraries]\na = { module = 'org:left', version.ref = 'it' }\nb = 'org:tool:2.0.0'\n\
     [plugins]\nplug = { id = 'plug', version = '3.0' }\n",
)];

pub(super) const ACTIONS: Files = &[(
    ".github/workflows/ci.yml",
    "on: push\njobs:\n  test:\n    steps:\n      - uses: org/left@@H@ # v@V@\n      - uses: org/tool@v2.0.0\n      - run: |\n          make test # all\n",
)];

pub(super) const ALL: [Files; 13] =
    [CARGO, NPM, PNPM, YARN_1, YARN, REQUIREMENTS, UV, POETRY, GO, BUNDLER, MAVEN, GRADLE, ACTIONS];

/// `text` with these versions of `left` and of the project.
pub(super) fn filled(text: &str, version: &str, own: &str) -> String {
    let checksum = format!("{:a<40}", version.replace(|c: char| !c.is_ascii_digit(), "f"));
    text.replace("@V@", version).replace("@H@", &checksum).replace("@O@", own)
}
