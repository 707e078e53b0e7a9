//! What Cargo says of the workspace. After a build, it needs no network for that.

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;
use std::process::Command;

use serde::Deserialize;

const PREFIX: &str = "werkrevisor-";

#[derive(Deserialize)]
pub(super) struct Workspace {
    #[serde(rename = "workspace_root")]
    pub(super) root: PathBuf,
    packages: Vec<Package>,
}

#[derive(Deserialize)]
struct Package {
    name: String,
    manifest_path: PathBuf,
    /// Empty for `publish = false`.
    publish: Option<Vec<String>>,
    features: BTreeMap<String, Vec<String>>,
    dependencies: Vec<Dependency>,
}

#[derive(Deserialize)]
struct Dependency {
    name: String,
    kind: Option<String>,
    path: Option<PathBuf>,
    uses_default_features: bool,
}

impl Workspace {
    pub(super) fn read() -> Self {
        serde_json::from_str(&cargo("metadata --format-version 1 --no-deps")).unwrap()
    }

    /// Each crate but the tests' support, with the workspace crates that it needs outside of tests.
    pub(super) fn rows(&self) -> Vec<(&str, Vec<&str>)> {
        let is_support = |it: &Package| {
            it.publish.as_ref().is_some_and(Vec::is_empty)
                && it.manifest_path.starts_with(self.root.join("tests"))
        };
        let products = self.packages.iter().filter(|it| !is_support(it));
        let rows = products.map(|package| {
            let own: BTreeSet<_> = package.needs().map(|it| short(&it.name)).collect();
            (short(&package.name), Vec::from_iter(own))
        });
        Vec::from_iter(BTreeSet::from_iter(rows))
    }

    pub(super) fn features(&self, name: &str) -> &BTreeMap<String, Vec<String>> {
        &self.package(name).features
    }

    pub(super) fn takes_default_features(&self, name: &str, of: &str) -> bool {
        self.package(name).needs().any(|it| short(&it.name) == of && it.uses_default_features)
    }

    /// The file that the crate's modules start from.
    pub(super) fn entry(&self, name: &str) -> PathBuf {
        let manifest = &self.package(name).manifest_path;
        let files = ["src/lib.rs", "src/main.rs"].map(|file| manifest.with_file_name(file));
        files.into_iter().find(|file| file.exists()).unwrap()
    }

    fn package(&self, name: &str) -> &Package {
        self.packages.iter().find(|it| short(&it.name) == name).unwrap()
    }
}

impl Package {
    fn needs(&self) -> impl Iterator<Item = &Dependency> {
        self.dependencies.iter().filter(|it| it.path.is_some() && it.kind.as_deref() != Some("dev"))
    }
}

/// All crates that one links when it is built alone. The metadata would add others' features.
pub(super) fn built_with(name: &str) -> BTreeSet<String> {
    let tree = cargo(&format!("tree -p {PREFIX}{name} -e normal,no-proc-macro --prefix none"));
    tree.lines().filter_map(|line| line.split(' ').next()).map(str::to_owned).collect()
}

fn short(name: &str) -> &str {
    name.strip_prefix(PREFIX).unwrap_or(name)
}

fn cargo(arguments: &str) -> String {
    let mut command = Command::new(env!("CARGO"));
    command.args(arguments.split(' ')).arg("--frozen").current_dir(env!("CARGO_MANIFEST_DIR"));
    let output = command.output().unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    String::from_utf8(output.stdout).unwrap()
}
