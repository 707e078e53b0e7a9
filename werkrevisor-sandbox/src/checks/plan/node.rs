//! The package manager of a JavaScript project, and its install.

use std::collections::BTreeMap;

use serde::Deserialize;
use serde::de::{DeserializeOwned, IgnoredAny};

use super::enter;
use super::install::Recipe;
use crate::checks::tree::{Tree, and_above, below};
use crate::mounts::{CACHE, JOB_FILES};

const LOCK_FILES: [(&str, Manager); 4] = [
    ("package-lock.json", Manager::Npm),
    ("npm-shrinkwrap.json", Manager::Npm),
    ("pnpm-lock.yaml", Manager::Pnpm),
    ("yarn.lock", Manager::Yarn),
];
/// The scripts that an install runs.
const HOOKS: [&str; 8] = [
    "dependencies",
    "preinstall",
    "install",
    "postinstall",
    "prepublish",
    "preprepare",
    "prepare",
    "postprepare",
];
/// With one of these in a manifest, files of the tree may end up in `node_modules` as copies.
const COPIES: [&str; 2] = ["file:", "install-links"];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Manager {
    UnlockedNpm,
    Npm,
    Pnpm,
    Yarn,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(super) struct Package {
    pub(super) scripts: BTreeMap<String, serde_json::Value>,
    package_manager: Option<String>,
    workspaces: Option<IgnoredAny>,
}

/// Apart from [`Package`], so that an odd entry here does not hide the test script.
#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Ranges {
    dependencies: BTreeMap<String, String>,
    dev_dependencies: BTreeMap<String, String>,
    optional_dependencies: BTreeMap<String, String>,
}

impl Package {
    pub(super) fn in_folder(folder: &str, tree: &Tree) -> Option<Self> {
        manifest(folder, tree)
    }

    fn asks_for(&self, manager: &str) -> bool {
        self.package_manager.as_ref().is_some_and(|it| it.starts_with(manager))
    }
}

fn manifest<T: DeserializeOwned>(folder: &str, tree: &Tree) -> Option<T> {
    serde_json::from_str(tree.text(folder, "package.json")?.trim_start_matches('\u{feff}')).ok()
}

impl Manager {
    /// That of the project in `folder`, and the folder of its lock file, which a workspace shares.
    pub(super) fn of<'a>(folder: &'a str, tree: &Tree) -> (Self, &'a str) {
        let found = and_above(folder).find_map(|at| {
            let package = Package::in_folder(at, tree).unwrap_or_default();
            let is_workspace =
                package.workspaces.is_some() || tree.file(at, "pnpm-workspace.yaml").is_some();
            let locks = LOCK_FILES.iter().filter(|(name, _)| {
                (at == folder || is_workspace) && tree.file(at, name).is_some()
            });
            // A lock file of another manager is often left behind.
            let lock = locks.min_by_key(|(_, it)| !package.asks_for(it.program()));
            Some((lock?.1, at))
        });
        found.unwrap_or((Self::UnlockedNpm, folder))
    }

    fn program(self) -> &'static str {
        match self {
            Self::UnlockedNpm | Self::Npm => "npm",
            Self::Pnpm => "pnpm",
            Self::Yarn => "yarn",
        }
    }

    pub(super) fn test(self) -> &'static str {
        match self {
            Self::UnlockedNpm | Self::Npm => "npm test",
            Self::Pnpm => "pnpm run test",
            Self::Yarn => "yarn run test",
        }
    }

    /// What must stand before the options that are meant for the test script.
    pub(super) fn separator(self) -> &'static str {
        if self.program() == "npm" { " --" } else { "" }
    }
}

pub(super) fn install(folder: &str, tree: &Tree) -> Recipe {
    let (manager, top) = Manager::of(folder, tree);
    let is_berry = || {
        tree.file(top, ".yarnrc.yml").is_some()
            || Package::in_folder(top, tree)
                .is_some_and(|it| it.asks_for("yarn@") && !it.asks_for("yarn@1."))
    };
    let (name, command) = match manager {
        Manager::UnlockedNpm => {
            ("npm without a lock file", "npm install --no-audit --no-fund".into())
        }
        Manager::Npm => ("npm from its lock file", "npm ci --no-audit --no-fund".into()),
        Manager::Pnpm => (
            "pnpm from pnpm-lock.yaml",
            format!(
                "pnpm install --frozen-lockfile --store-dir {CACHE}/pnpm-store --config.side-effects-cache=false"
            ),
        ),
        Manager::Yarn if is_berry() => ("Yarn from yarn.lock", "yarn install --immutable".into()),
        Manager::Yarn => ("Yarn from yarn.lock", format!("sh {JOB_FILES}/yarn.sh")),
    };
    // The others install from their downloads about as fast as a copy is made.
    let is_copied = manager.program() == "npm" && !takes_own_files(top, tree);
    let rebuild = is_copied.then(|| enter(top, "npm rebuild"));
    Recipe { name, command: enter(top, &command), rebuild }
}

/// Whether the install may run or copy files of the tree.
fn takes_own_files(top: &str, tree: &Tree) -> bool {
    let own = |name| tree.named(name).iter().filter(|it| below(top, it.as_str()).is_some());
    let has_hook = own("package.json").any(|file| {
        let both = Package::in_folder(file.folder(), tree).zip(manifest(file.folder(), tree));
        let Some((package, Ranges { dependencies, dev_dependencies, optional_dependencies })) =
            both
        else {
            return true;
        };
        let mut ranges = [&dependencies, &dev_dependencies, &optional_dependencies]
            .into_iter()
            .flat_map(BTreeMap::values);
        file.as_str().contains("node_modules/")
            || HOOKS.iter().any(|hook| package.scripts.contains_key(*hook))
            || ranges.any(|range| range.starts_with(['.', '/']))
    });
    let mut settings = ["package.json", ".npmrc"].into_iter().flat_map(own);
    has_hook
        || own("binding.gyp").next().is_some()
        || settings.any(|file| {
            tree.text("", file.as_str())
                .is_none_or(|text| COPIES.iter().any(|it| text.contains(it)))
        })
}
