//! Asking a runner for some of its tests. It may run more, and its results tell whether it ran all.

use std::collections::BTreeSet;

use werkrevisor_core::RepoPath;

use super::{TestCommand, quoted};
use crate::checks::tree::{Tree, below};
use crate::jail::Job;

/// With more, a command line grows too long.
const MAX_ARGUMENTS: usize = 100;

/// How a test command is told which tests to run.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(in crate::checks) enum Runner {
    /// It cannot be.
    Whole,
    Cargo,
    Go,
    Mocha,
    /// Jest and Vitest.
    OfFiles,
    Pytest,
}

/// How finely pytest is asked. It runs nothing if it cannot find one test that it is asked for.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(in crate::checks) enum Grain {
    Tests,
    Files,
}

impl TestCommand {
    /// The same for the tests with these `ids`, if the runner can do that.
    pub(in crate::checks) fn only<'a>(
        &self,
        ids: impl Iterator<Item = &'a str>,
        grain: Grain,
        tree: &Tree,
    ) -> Option<Self> {
        let selectors: BTreeSet<_> =
            ids.map(|id| self.selector(id, grain, tree)).collect::<Option<_>>()?;
        if selectors.is_empty() || selectors.len() > MAX_ARGUMENTS {
            return None;
        }
        let each = || Vec::from_iter(selectors.iter().map(|it| quoted(it))).join(" ");
        let any = || Vec::from_iter(selectors.iter().map(String::as_str)).join("|");
        let arguments = match self.runner {
            Runner::Cargo => format!("-- {}", each()),
            Runner::Go => format!("-run {}", quoted(&format!("^({})$", any()))),
            Runner::Mocha => format!("--grep {}", quoted(&format!("({})\\W*$", any()))),
            _ => each(),
        };
        let job = Job { command: format!("{} {arguments}", self.job.command), ..self.job.clone() };
        Some(Self { job, ..self.clone() })
    }

    fn selector(&self, id: &str, grain: Grain, tree: &Tree) -> Option<String> {
        let is_word = |c: char| c.is_ascii_alphanumeric() || c == '_';
        let selector = match self.runner {
            Runner::Whole => return None,
            Runner::Cargo => id.split_once(": ")?.1.split(' ').next()?.to_owned(),
            Runner::Go => id
                .split_once("::")?
                .1
                .split('/')
                .next()
                .filter(|it| it.chars().all(|c| c.is_alphanumeric() || c == '_'))?
                .to_owned(),
            // Its TAP leaves out some signs of a title.
            Runner::Mocha => {
                Vec::from_iter(id.split(|c| !is_word(c)).filter(|it| !it.is_empty())).join(r"\W*")
            }
            Runner::OfFiles => id.split_once("::")?.0.to_owned(),
            Runner::Pytest => {
                let (file, classes) = module_of(id, &self.folder, tree)?;
                let file = format!("./{}", below(&self.folder, file.as_str())?);
                let name = id.split_once("::")?.1.split('[').next()?;
                match grain {
                    Grain::Files => file,
                    Grain::Tests => format!("{file}{}::{name}", classes.replace('.', "::")),
                }
            }
        };
        Some(selector).filter(|it| !it.is_empty() && !it.starts_with('-') && !it.contains('\0'))
    }
}

/// The file of a test, where its id tells.
pub(in crate::checks) fn file_of<'a>(
    id: &str,
    folder: &str,
    tree: &'a Tree,
) -> Option<&'a RepoPath> {
    let holder = id.split("::").next()?.split(": ").next()?;
    tree.locate(folder, holder).or_else(|| Some(module_of(id, folder, tree)?.0))
}

/// The file that a dotted Python id begins with, and the rest of its dotted part.
fn module_of<'a, 'b>(id: &'b str, folder: &str, tree: &'a Tree) -> Option<(&'a RepoPath, &'b str)> {
    let dotted = id.split("::").next()?;
    let mut ends = [dotted.len()].into_iter().chain(dotted.rmatch_indices('.').map(|(dot, _)| dot));
    ends.find_map(|end| {
        Some((tree.file(folder, &(dotted[..end].replace('.', "/") + ".py"))?, &dotted[end..]))
    })
}
