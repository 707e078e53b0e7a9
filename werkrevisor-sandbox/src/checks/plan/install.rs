//! How one project is installed, and how much of that another tree can take over.

use werkrevisor_core::RepoPath;

pub(super) const GRADLE_FILES: [&str; 4] =
    ["build.gradle", "build.gradle.kts", "settings.gradle", "settings.gradle.kts"];

/// The files whose folder may be a project.
pub(super) const MANIFESTS: &[&str] = &[
    "Cargo.toml",
    "package.json",
    "go.mod",
    "pom.xml",
    "pyproject.toml",
    "setup.py",
    "setup.cfg",
    "pytest.ini",
    "tox.ini",
    "requirements.txt",
    GRADLE_FILES[0],
    GRADLE_FILES[1],
    GRADLE_FILES[2],
    GRADLE_FILES[3],
];

/// What installs read beside the manifests.
const INPUTS: &[&str] = &[
    ".npmrc",
    ".pnpmfile.cjs",
    ".pnpmfile.mjs",
    ".yarnrc",
    ".yarnrc.yml",
    "Cargo.lock",
    "binding.gyp",
    "go.sum",
    "go.work",
    "npm-shrinkwrap.json",
    "package-lock.json",
    "package.json5",
    "package.yaml",
    "pnpm-lock.yaml",
    "pnpm-workspace.yaml",
    "poetry.lock",
    "poetry.toml",
    "uv.lock",
    "uv.toml",
    "yarn.lock",
];
const INPUT_FOLDERS: [&str; 4] = [".cargo", ".yarn", "node_modules", "patches"];

pub(super) struct Recipe {
    /// The tool and its source, for the report.
    pub(super) name: &'static str,
    pub(super) command: String,
    /// What takes the place of the command after a copy of [`Reuse::Packages`].
    pub(super) rebuild: Option<String>,
}

/// What a tree with the same [inputs](is_input) takes from the base's install.
///
/// Never what was built from the project's own code: the head's tests would then test the base's.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(in crate::checks) enum Reuse {
    Nothing,
    /// What the tools downloaded. The command runs again.
    Downloads,
    /// npm's `node_modules`. The packages' scripts run again, since they may read or write the tree.
    Packages,
}

/// Whether a change of the file may change which dependencies are installed.
pub(in crate::checks) fn is_input(path: &RepoPath) -> bool {
    let is_list = matches!(&*path.extension(), "txt" | "in")
        && ["req", "constraints"].iter().any(|it| path.as_str().contains(it));
    is_list
        || INPUTS.iter().chain(MANIFESTS).any(|name| *name == path.file_name())
        || path.folder().split('/').any(|name| INPUT_FOLDERS.contains(&name))
}
