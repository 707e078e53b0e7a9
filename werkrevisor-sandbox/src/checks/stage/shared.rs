//! What base and head have in common, and what head may take from base.

use std::path::Path;

use werkrevisor_core::checks::{CheckRequest, Progress};
use werkrevisor_core::{Side, Snapshot, Source};

use crate::checks::Halt;
use crate::checks::cache::Cache;
use crate::checks::plan::{self, Install, Plan, Reuse};
use crate::checks::tree::{Tree, join};
use crate::jail::{Jail, Workspace};
use crate::mounts::{CACHE, TREE};

pub(in crate::checks) struct Shared<'a> {
    pub(super) jail: &'a Jail,
    pub(super) source: &'a dyn Source,
    pub(in crate::checks) plan: &'a Plan,
    pub(in crate::checks) cache: Cache,
    pub(in crate::checks) progress: &'a Progress,
    /// What base takes from the cache.
    pub(super) reuse: Reuse,
    /// Whether head can take the same.
    pub(super) has_same_inputs: bool,
}

impl<'a> Shared<'a> {
    pub(in crate::checks) fn new(
        jail: &'a Jail,
        request: &'a CheckRequest,
        plan: &'a Plan,
        cache: Option<&Path>,
    ) -> Result<Self, Halt> {
        let (subject, source) = (&*request.subject, &*request.source);
        let base_tree = Tree::of(source, Snapshot::MergeBase)?;
        let base = plan.installs(Side::Old, &base_tree);
        let head = plan.installs(Side::New, &Tree::of(source, Snapshot::Head)?);
        let commands =
            |installs: &[Install]| Vec::from_iter(installs.iter().map(|it| it.job.command.clone()));
        let has_same_inputs = commands(&base) == commands(&head)
            && !subject.files().any(|file| file.change().names().any(plan::is_input));
        let mut all = commands(&base);
        all.extend(
            plan.tests(Side::Old, &base_tree)
                .into_iter()
                .map(|it| it.map(|it| it.job.command).unwrap_or_default()),
        );
        let cache = Cache::open(cache, jail, subject, source, &all)?;
        let reuse = base.iter().map(|it| it.reuse).min().unwrap_or(Reuse::Nothing);
        Ok(Self { jail, source, plan, cache, progress: &request.progress, reuse, has_same_inputs })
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
