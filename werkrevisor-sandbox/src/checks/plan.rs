//! What installs and tests a repository: its config, or else what the base branch's files suggest.

mod install;
mod node;
mod npm;
mod python;
mod selection;
#[cfg(test)]
mod tests;
mod tool;

use werkrevisor_core::checks::Step;
use werkrevisor_core::config::Checks;
use werkrevisor_core::{RepoPath, Side};

use self::install::Recipe;
pub(super) use self::install::{Reuse, is_input};
pub(super) use self::python::is_venv;
use self::selection::Runner;
pub(super) use self::selection::{Grain, file_of};
use self::tool::Tool;
use super::tree::{Tree, below};
use crate::jail::Job;
use crate::mounts::CACHE;

const MAX_PROJECTS: usize = 8;
const MAX_DEPTH: usize = 2;
/// What the installs call, by name.
const SCRIPTS: [(&str, &str); 4] = [
    ("poetry.sh", include_str!("plan/poetry.sh")),
    ("uv.sh", include_str!("plan/uv.sh")),
    ("venv.sh", include_str!("plan/venv.sh")),
    ("yarn.sh", include_str!("plan/yarn.sh")),
];
/// A manifest in these is a sample, or somebody else's.
const NO_PROJECTS: &[&str] = &[
    "doc",
    "docs",
    "example",
    "examples",
    "fixtures",
    "node_modules",
    "test",
    "testdata",
    "tests",
    "third_party",
    "vendor",
];

#[derive(Debug, Default)]
pub(super) struct Plan {
    projects: Vec<Project>,
    /// How many more projects were found than are run.
    pub(super) left_out: usize,
    checks: Checks,
}

/// A folder with a manifest.
#[derive(Debug)]
struct Project {
    tool: Tool,
    folder: String,
    has_tests: bool,
}

/// One install, on one side.
pub(super) struct Install {
    /// The [`TestCommand::project`] that needs it. With none, all do.
    pub(super) project: Option<usize>,
    /// The tool and its source, for the report.
    pub(super) name: &'static str,
    pub(super) job: Job,
    /// What takes its place after a copy of [`Reuse::Packages`].
    pub(super) rebuild: Option<Job>,
}

/// One test command, on one side.
#[derive(Clone)]
pub(super) struct TestCommand {
    /// Which project it tests. With none, it is the configured command.
    pub(super) project: Option<usize>,
    /// Where it runs.
    pub(super) folder: String,
    /// What keeps its ids apart from those of the other projects.
    pub(super) prefix: String,
    pub(super) job: Job,
    pub(super) reports: Reports,
    runner: Runner,
}

/// Where a test command leaves its results.
#[derive(Clone, Debug, PartialEq)]
pub(super) enum Reports {
    Printed,
    /// The JUnit file or folder of the config, which must be there.
    Configured(String),
    /// JUnit files or folders. A tool that cannot build the tests writes none.
    Junit(Vec<String>),
    /// A file in Jest's JSON, likewise.
    Jest(String),
}

impl Plan {
    pub(super) fn new(checks: &Checks, base_tip: &Tree) -> Self {
        let mut projects = detect(base_tip);
        // Beside tested projects, one without tests is mostly tooling that nothing here needs.
        let needs_all = checks.test.is_some() || checks.smoke.is_some();
        if !needs_all && projects.iter().any(|project| project.has_tests) {
            projects.retain(|project| project.has_tests);
        }
        projects.sort_by_key(|project| !project.has_tests);
        let beyond = projects.split_off(projects.len().min(MAX_PROJECTS));
        let left_out = beyond.iter().filter(|it| it.has_tests && checks.test.is_none()).count();
        Self { projects, left_out, checks: checks.clone() }
    }

    pub(super) fn has_tests(&self) -> bool {
        self.checks.test.is_some() || self.tested().next().is_some()
    }

    pub(super) fn installs(&self, side: Side, tree: &Tree) -> Vec<Install> {
        let install = |project: Option<usize>, Recipe { name, command, rebuild }| {
            let mut job = self.job(side, Step::Install, project, &command);
            job.files = SCRIPTS.map(|(name, text)| (name.into(), text.into())).into();
            let rebuild = rebuild.map(|command| Job { command, ..job.clone() });
            Install { project, name, job, rebuild }
        };
        if let Some(command) = &self.checks.install {
            let command = if self.uses_python() {
                python::make_venv_first(command, "", &self.venv(None))
            } else {
                command.clone()
            };
            return vec![install(
                None,
                Recipe { name: "`[checks] install`", command, rebuild: None },
            )];
        }
        let mut installs = Vec::<Install>::new();
        for (index, project) in self.projects.iter().enumerate() {
            let recipe = project
                .tool_in(tree)
                .and_then(|tool| tool.install(&project.folder, tree, &self.venv(Some(index))));
            let Some(recipe) = recipe else { continue };
            // The members of a workspace share one.
            match installs.iter_mut().find(|it| it.job.command == recipe.command) {
                Some(shared) => shared.project = None,
                None => installs.push(install(Some(index), recipe)),
            }
        }
        installs
    }

    /// What another tree with the same inputs can take from `installs`.
    pub(super) fn reuse(&self, installs: &[Install]) -> Reuse {
        // Nobody knows what a configured command reads or builds.
        if self.checks.install.is_some() || installs.is_empty() {
            Reuse::Nothing
        } else if installs.iter().all(|it| it.rebuild.is_some()) {
            Reuse::Packages
        } else {
            Reuse::Downloads
        }
    }

    /// The same projects in the same order on each side; none where a side lacks the project.
    pub(super) fn tests(&self, side: Side, tree: &Tree) -> Vec<Option<TestCommand>> {
        let configured = || self.checks.junit.clone().map(Reports::Configured);
        let test = |project: Option<usize>, prefix, (command, reports, runner): (String, _, _)| {
            let folder =
                project.map(|index| self.projects[index].folder.clone()).unwrap_or_default();
            let job = self.job(side, Step::Test, project, &enter(&folder, &command));
            TestCommand { project, folder, prefix, job, reports, runner }
        };
        if let Some(command) = &self.checks.test {
            let reports = configured().unwrap_or(Reports::Printed);
            return vec![Some(test(
                None,
                String::new(),
                (command.clone(), reports, Runner::Whole),
            ))];
        }
        let is_alone = self.tested().count() == 1;
        let tests = self.tested().map(|(index, project)| {
            let tool = project.tool_in(tree)?;
            let prefix = if is_alone { String::new() } else { project.prefix() };
            let command = match configured() {
                Some(reports) if is_alone => (tool.plain_test().to_owned(), reports, Runner::Whole),
                _ => tool.test(&project.folder, tree),
            };
            Some(test(Some(index), prefix, command))
        });
        tests.collect()
    }

    /// A command that finds what was installed for `project`, or for all.
    pub(super) fn job(&self, side: Side, step: Step, project: Option<usize>, command: &str) -> Job {
        let mut job = Job::new(side, step, command);
        let own = |index: &usize| project.is_none_or(|project| project == *index);
        let pythons = (0..self.projects.len()).filter(|&it| self.projects[it].tool == Tool::Pytest);
        let mut venvs: Vec<_> = pythons.filter(own).map(|index| self.venv(Some(index))).collect();
        if self.checks.install.is_some() && self.uses_python() {
            venvs.push(self.venv(None));
        }
        venvs.dedup();
        job.path = venvs.iter().map(|venv| format!("{venv}/bin")).collect();
        job
    }

    fn tested(&self) -> impl Iterator<Item = (usize, &Project)> {
        self.projects.iter().enumerate().filter(|(_, project)| project.has_tests)
    }

    fn uses_python(&self) -> bool {
        let mut words = self.checks.install.iter().flat_map(|command| command.split_whitespace());
        self.projects.iter().any(|project| project.tool == Tool::Pytest)
            || words.any(|word| matches!(word, "pip" | "pip3"))
    }

    /// Projects may need different versions of a package, but a configured command sees them as one.
    fn venv(&self, project: Option<usize>) -> String {
        let is_shared = self.checks.install.is_some() || self.checks.test.is_some();
        python::venv(if is_shared { 0 } else { project.unwrap_or(0) })
    }
}

impl Project {
    /// Its tool as one side has it, which may differ from the base branch in lock file or wrapper.
    fn tool_in(&self, tree: &Tree) -> Option<Tool> {
        // Python needs no manifest.
        if self.tool == Tool::Pytest {
            return tree.files_in(&self.folder).next().map(|_| self.tool);
        }
        let mut found = Tool::found_in(&self.folder, tree).into_iter().map(|(tool, _)| tool);
        found.find(|tool| tool.name() == self.tool.name())
    }

    fn prefix(&self) -> String {
        format!("[{}] ", format!("{} {}", self.tool.name(), self.folder).trim_end())
    }
}

/// The projects at the top, and those further down unless one at the top has tests.
fn detect(tree: &Tree) -> Vec<Project> {
    let depth = |folder: &str| folder.split_terminator('/').count();
    let is_own = |name: &str| !name.starts_with('.') && !NO_PROJECTS.contains(&name);
    let manifests = install::MANIFESTS.iter().flat_map(|name| tree.named(name));
    let mut folders: Vec<_> = manifests.map(RepoPath::folder).chain([""]).collect();
    folders.retain(|it| depth(it) <= MAX_DEPTH && it.split_terminator('/').all(is_own));
    folders.sort_by_key(|folder| (depth(folder), *folder));
    folders.dedup();

    let mut projects = Vec::<Project>::new();
    for folder in folders {
        for (tool, has_tests) in Tool::found_in(folder, tree) {
            let is_part = projects.iter().any(|outer| {
                outer.has_tests
                    && outer.tool.name() == tool.name()
                    && tool != Tool::Go
                    && below(&outer.folder, folder).is_some()
            });
            if !is_part {
                projects.push(Project { tool, folder: folder.into(), has_tests });
            }
        }
        if folder.is_empty() && projects.iter().any(|project| project.has_tests) {
            break;
        }
    }
    projects
}

/// `command`, in `folder`.
fn enter(folder: &str, command: &str) -> String {
    if folder.is_empty() {
        command.into()
    } else {
        format!("cd {} || exit; {command}", quoted(&format!("./{folder}")))
    }
}

/// `word` for the shell.
fn quoted(word: &str) -> String {
    let is_plain = word.chars().all(|c| c.is_ascii_alphanumeric() || "./-_".contains(c));
    if is_plain { word.into() } else { format!("'{}'", word.replace('\'', r"'\''")) }
}

/// Where a tool is told to write its results: outside the tree, which the tests may look at.
fn report_file(extension: &str) -> String {
    format!("{CACHE}/results.{extension}")
}
