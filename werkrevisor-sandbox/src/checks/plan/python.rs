//! Finding a Python project, and installing it into a virtual environment.

use toml::{Table, Value};

use super::quoted;
use crate::checks::tree::{Tree, below};
use crate::jail::Job;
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

pub(super) fn make_venv_first(job: &mut Job, venv: &str) {
    job.files.push(("venv.sh".into(), include_bytes!("venv.sh").into()));
    job.command = format!("sh {JOB_FILES}/venv.sh {venv} || exit; {}", job.command);
}

/// Installs what this side's own manifests name: a change may bring the first dependency.
pub(super) fn install(folder: &str, tree: &Tree) -> String {
    let lists = GROUPS.iter().flat_map(|group| {
        let names = ["requirements-#", "requirements_#", "#-requirements", "requirements/#"];
        names.map(|name| name.replace('#', group) + ".txt")
    });
    let lists = ["requirements.txt".to_owned()].into_iter().chain(lists);
    let lists = lists.filter(|name| tree.file(folder, name).is_some());
    let mut arguments: Vec<_> = lists.map(|name| format!("-r {name}")).collect();

    let pyproject = tree.text(folder, "pyproject.toml").and_then(|it| it.parse::<Table>().ok());
    let pyproject = Value::Table(pyproject.unwrap_or_default());
    let at = |keys: &[&str]| keys.iter().try_fold(&pyproject, |value, key| value.get(key));
    let list = |keys: &[&str]| at(keys).and_then(Value::as_array).map_or(&[][..], Vec::as_slice);
    let needs_build = tree.file(folder, "setup.py").is_some()
        || tree.text(folder, "setup.cfg").is_some_and(|it| it.contains("install_requires"))
        || at(&["tool", "poetry", "dependencies"]).is_some()
        || !list(&["project", "dependencies"]).is_empty()
        || !list(&["project", "dynamic"]).is_empty()
        || GROUPS.iter().any(|it| at(&["project", "optional-dependencies", it]).is_some());
    if needs_build {
        // pip only warns of an extra that the project lacks.
        arguments.push(format!("-e '.[{}]'", GROUPS.join(",")));
    }
    let grouped = GROUPS.iter().flat_map(|group| list(&["dependency-groups", group]));
    let grouped = grouped.filter_map(Value::as_str).filter(|it| !it.starts_with('-'));
    arguments.extend(grouped.map(quoted));

    let pytest = "{ python -c 'import pytest' 2>/dev/null || pip install pytest; }";
    if arguments.is_empty() {
        return pytest.into();
    }
    let name = if needs_build { at(&["project", "name"]).and_then(Value::as_str) } else { None };
    let version = name.map(stand_in_version).unwrap_or_default();
    format!("{version}pip install {} && {pytest}", arguments.join(" "))
}

/// A box has no `.git`, without which setuptools-scm would refuse to build the project `name`.
fn stand_in_version(name: &str) -> String {
    let words = name.split(|c: char| !c.is_ascii_alphanumeric()).filter(|it| !it.is_empty());
    let name = words.collect::<Vec<_>>().join("_").to_uppercase();
    format!("SETUPTOOLS_SCM_PRETEND_VERSION_FOR_{name}=999.0.0 ")
}
