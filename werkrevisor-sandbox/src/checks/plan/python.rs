//! Finding a Python project, and installing it into a virtual environment.

use toml::{Table, Value};

use super::install::Recipe;
use super::{enter, quoted};
use crate::checks::tree::{Tree, and_above, below};
use crate::mounts::{CACHE, JOB_FILES};

const MANIFESTS: [&str; 6] =
    ["pyproject.toml", "setup.py", "setup.cfg", "pytest.ini", "tox.ini", "requirements.txt"];
/// What projects call the dependencies of their tests.
const GROUPS: [&str; 4] = ["test", "tests", "testing", "dev"];

/// Whether the Python project in `folder` has tests, if there is one.
pub(super) fn detect(folder: &str, tree: &Tree) -> Option<bool> {
    let has_manifest = MANIFESTS.iter().any(|name| tree.file(folder, name).is_some());
    let mut tests = tree.files_in(folder).filter(|file| {
        let stem = file.file_name().strip_suffix(".py");
        stem.is_some_and(|stem| stem.starts_with("test_") || stem.ends_with("_test"))
    });
    if has_manifest {
        // Tests below another manifest are that project's.
        let is_nested = |path: &str| {
            let folders = path.match_indices('/').map(|(slash, _)| &path[..slash]);
            let mut inner =
                folders.filter(|it| below(folder, it).is_some() && !it.ends_with("tests"));
            inner.any(|inner| MANIFESTS[..2].iter().any(|name| tree.file(inner, name).is_some()))
        };
        return Some(tests.any(|file| !is_nested(file.as_str())));
    }
    let is_at_top = tests.any(|file| matches!(file.folder(), "" | "test" | "tests"));
    is_at_top.then_some(true)
}

pub(super) fn venv(number: usize) -> String {
    format!("{CACHE}/venv-{number}")
}

/// Whether that is the name of a [`venv`].
pub(in crate::checks) fn is_venv(name: &str) -> bool {
    name.starts_with("venv-")
}

pub(super) fn make_venv_first(command: &str, folder: &str, venv: &str) -> String {
    enter(folder, &format!("sh {JOB_FILES}/venv.sh {venv} || exit; {command}"))
}

struct Pyproject(Value);

impl Pyproject {
    fn at(&self, keys: &[&str]) -> Option<&Value> {
        keys.iter().try_fold(&self.0, |value, key| value.get(key))
    }

    fn list(&self, keys: &[&str]) -> &[Value] {
        self.at(keys).and_then(Value::as_array).map_or(&[], Vec::as_slice)
    }

    fn group(&self, name: &str) -> Option<&Value> {
        let old = || {
            self.at(&["tool", "poetry", "dev-dependencies"])
                .or(self.at(&["tool", "uv", "dev-dependencies"]))
                .filter(|_| name == "dev")
        };
        self.at(&["dependency-groups", name])
            .or(self.at(&["tool", "poetry", "group", name]))
            .or_else(old)
    }

    fn extra(&self, name: &str) -> Option<&Value> {
        self.at(&["project", "optional-dependencies", name])
            .or(self.at(&["tool", "poetry", "extras", name]))
    }

    /// The groups and the extras that tests need. `dev` holds much else, so it only stands in.
    fn for_tests(&self) -> [Vec<&'static str>; 2] {
        let (own, _) = GROUPS.split_at(GROUPS.len() - 1);
        let mut lists = own.iter().flat_map(|name| [self.group(name), self.extra(name)]).flatten();
        let names = if lists.any(|it| it.to_string().contains("pytest")) { own } else { &GROUPS };
        [Self::group, Self::extra]
            .map(|find| names.iter().copied().filter(|name| find(self, name).is_some()).collect())
    }
}

/// Installs what this side's own manifests name: a change may bring the first dependency.
pub(super) fn install(folder: &str, tree: &Tree, venv: &str) -> Recipe {
    let text = tree.text(folder, "pyproject.toml").unwrap_or_default();
    let pyproject = Pyproject(Value::Table(text.parse::<Table>().unwrap_or_default()));
    let name = pyproject.at(&["project", "name"]).and_then(Value::as_str);
    let version = name.map(stand_in_version).unwrap_or_default();
    let [groups, extras] = pyproject.for_tests();
    let each = |option: &str, names: &[&str]| {
        String::from_iter(names.iter().map(|name| format!(" {option} {name}")))
    };
    let is_workspace = |at: &str| {
        tree.text(at, "pyproject.toml").is_some_and(|it| it.contains("tool.uv.workspace"))
    };
    let uv = and_above(folder)
        .find(|at| tree.file(at, "uv.lock").is_some() && (*at == folder || is_workspace(at)));

    let (name, command) = if let Some(top) = uv {
        // Without a group of its own, a workspace has the tests' needs in those of its members.
        let only = if groups.is_empty() { "" } else { " --no-default-groups" };
        let options = [only, &each("--group", &groups), &each("--extra", &extras)].concat();
        let up =
            "../".repeat(folder.split_terminator('/').count() - top.split_terminator('/').count());
        let command = format!("{version}sh {JOB_FILES}/uv.sh {venv}{options}");
        ("uv from uv.lock", if up.is_empty() { command } else { format!("cd {up} && {command}") })
    } else if tree.file(folder, "poetry.lock").is_some() {
        let options =
            each("--only", &[&["main"], &groups[..]].concat()) + &each("--extras", &extras);
        ("Poetry from poetry.lock", format!("{version}sh {JOB_FILES}/poetry.sh {venv}{options}"))
    } else {
        ("pip without a lock file", with_pip(folder, tree, &pyproject, &version))
    };
    let command =
        format!("{command} && {{ python -c 'import pytest' 2>/dev/null || pip install pytest; }}");
    Recipe { name, command: make_venv_first(&command, folder, venv), rebuild: None }
}

fn with_pip(folder: &str, tree: &Tree, pyproject: &Pyproject, version: &str) -> String {
    let lists = GROUPS.iter().flat_map(|group| {
        let names = ["requirements-#", "requirements_#", "#-requirements", "requirements/#"];
        names.map(|name| name.replace('#', group) + ".txt")
    });
    let lists = ["requirements.txt".to_owned()].into_iter().chain(lists);
    let lists = lists.filter(|name| tree.file(folder, name).is_some());
    let mut arguments: Vec<_> = lists.map(|name| format!("-r {name}")).collect();

    let [groups, extras] = pyproject.for_tests();
    let needs_build = tree.file(folder, "setup.py").is_some()
        || tree.text(folder, "setup.cfg").is_some_and(|it| it.contains("install_requires"))
        || pyproject.at(&["tool", "poetry", "dependencies"]).is_some()
        || !pyproject.list(&["project", "dependencies"]).is_empty()
        || !pyproject.list(&["project", "dynamic"]).is_empty()
        || !extras.is_empty();
    if needs_build {
        // Other manifests name extras too, and pip only warns of one that the project lacks.
        let extras = if extras.is_empty() && groups.is_empty() { &GROUPS[..] } else { &extras };
        arguments.push(if extras.is_empty() {
            "-e .".into()
        } else {
            format!("-e '.[{}]'", extras.join(","))
        });
    }
    let grouped = groups.iter().flat_map(|group| pyproject.list(&["dependency-groups", group]));
    let grouped = grouped.filter_map(Value::as_str).filter(|it| !it.starts_with('-'));
    arguments.extend(grouped.map(quoted));

    let mut commands = Vec::from_iter(
        (!arguments.is_empty()).then(|| format!("{version}pip install {}", arguments.join(" "))),
    );
    // Its tests may ask for its metadata. Most do without, so an index is no must for this.
    if !needs_build && pyproject.at(&["build-system"]).is_some() {
        commands.push(format!("{{ {version}pip install -e . || true; }}"));
    }
    if commands.is_empty() { "true".into() } else { commands.join(" && ") }
}

/// A box has no `.git`, without which setuptools-scm would refuse to build the project `name`.
fn stand_in_version(name: &str) -> String {
    let words = name.split(|c: char| !c.is_ascii_alphanumeric()).filter(|it| !it.is_empty());
    let name = words.collect::<Vec<_>>().join("_").to_uppercase();
    format!("SETUPTOOLS_SCM_PRETEND_VERSION_FOR_{name}=999.0.0 ")
}
