//! What base and head have in common, and what head may take from base.

use std::path::Path;

use werkrevisor_core::checks::{CheckRequest, Progress};
use werkrevisor_core::{Side, Source};

use crate::checks::Halt;
use crate::checks::cache::Cache;
use crate::checks::plan::{self, Install, Plan, Reuse, TestCommand};
use crate::checks::tree::{Tree, join};
use crate::jail::{Jail, Workspace};
use crate::mounts::{CACHE, TREE};

pub(in crate::checks) struct Shared<'a> {
    pub(super) jail: &'a Jail,
    pub(super) source: &'a dyn Source,
    pub(in crate::checks) plan: &'a Plan,
    pub(super) base: Layout<'a>,
    pub(super) head: Layout<'a>,
    pub(in crate::checks) cache: Cache,
    pub(in crate::checks) progress: &'a Progress,
    /// What base takes from the cache.
    pub(super) reuse: Reuse,
    /// Whether head can take the same.
    pub(super) has_same_inputs: bool,
}

/// One side's files, and what installs and tests them.
pub(in crate::checks) struct Layout<'a> {
    pub(in crate::checks) tree: Tree<'a>,
    pub(in crate::checks) installs: Vec<Install>,
    pub(in crate::checks) tests: Vec<Option<TestCommand>>,
}

impl<'a> Layout<'a> {
    fn of(side: Side, source: &'a dyn Source, plan: &Plan) -> Result<Self, Halt> {
        let tree = Tree::of(source, side.into())?;
        Ok(Self { installs: plan.installs(side, &tree), tests: plan.tests(side, &tree), tree })
    }

    fn install_commands(&self) -> impl Iterator<Item = &str> {
        self.installs.iter().map(|it| &*it.job.command)
    }
}

impl<'a> Shared<'a> {
    pub(in crate::checks) fn new(
        jail: &'a Jail,
        request: &'a CheckRequest,
        plan: &'a Plan,
        cache: Option<&Path>,
    ) -> Result<Self, Halt> {
        let (subject, source) = (&*request.subject, &*request.source);
        let base = Layout::of(Side::Old, source, plan)?;
        let head = Layout::of(Side::New, source, plan)?;
        let has_same_inputs = base.install_commands().eq(head.install_commands())
            && !subject.files().any(|file| file.change().names().any(plan::is_input));
        let tests = base.tests.iter().map(|it| it.as_ref().map_or("", |it| &it.job.command));
        let commands = Vec::from_iter(base.install_commands().chain(tests).map(String::from));
        let cache = Cache::open(cache, jail, subject, source, &commands)?;
        let (reuse, progress) = (plan.reuse(&base.installs), &request.progress);
        Ok(Self { jail, source, plan, base, head, cache, progress, reuse, has_same_inputs })
    }
}

/// Never a virtual environment: it would keep packages that head has dropped or changed.
pub(super) fn folders(reuse: Reuse, tree: &Tree, workspace: &Workspace) -> Vec<String> {
    if reuse == Reuse::Packages {
        let packages =
            tree.named("package.json").iter().map(|it| join(it.folder(), "node_modules"));
        return packages.map(|it| format!("{TREE}/{it}")).collect();
    }
    let names = workspace.list(CACHE).into_iter().flatten().flatten();
    names.filter(|it| !plan::is_venv(it)).map(|it| format!("{CACHE}/{it}")).collect()
}
