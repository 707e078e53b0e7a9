//! The workspace of each side, which is installed once and serves tests, smoke and probes.

mod inventory;
mod shared;

use std::collections::HashSet;
use std::{mem, thread};

use werkrevisor_core::checks::{End, Limit, Observed, Run, Standing, Step};
use werkrevisor_core::{RepoPath, Side, Snapshot};

use self::inventory::Inventory;
pub(super) use self::shared::{Layout, Shared};
use super::cache::{self, Entry};
use super::plan::{Plan, Reuse};
use super::{CRASHED, Halt, no_thread};
use crate::BoxError;
use crate::jail::{Jail, Job, Ran, Running, Workspace};

pub(super) struct Stages<'a> {
    pub(super) base: Stage<'a>,
    pub(super) head: Stage<'a>,
}

impl<'a> Stages<'a> {
    /// Nothing is exported or installed before its first use.
    pub(super) fn new(shared: &'a Shared<'a>) -> Self {
        let stage = |side, reuse| Stage { shared, side, reuse, installed: None, runs: Vec::new() };
        let of_head = if shared.has_same_inputs { shared.reuse } else { Reuse::Nothing };
        Self { base: stage(Side::Old, shared.reuse), head: stage(Side::New, of_head) }
    }

    /// Does `work` on base and head at the same time.
    pub(super) fn both<T: Send>(
        &mut self,
        work: impl Fn(&mut Stage<'a>) -> Result<T, Halt> + Sync,
    ) -> Result<(T, T), Halt> {
        let Self { base, head } = self;
        // Base goes first, so that head can take its install.
        if head.reuse != Reuse::Nothing
            && head.installed.is_none()
            && base.installed.is_none()
            && !base.shared.cache.has(Entry::Install)
        {
            base.reset()?;
        }
        thread::scope(|scope| {
            let base = thread::Builder::new().spawn_scoped(scope, || work(base));
            let base = base.map_err(|error| Halt(no_thread(&error)))?;
            let head = work(head);
            Ok((base.join().map_err(|_| Halt(CRASHED.into()))??, head?))
        })
    }

    /// The runs since the last call, base's first.
    pub(super) fn take_runs(&mut self) -> Vec<Run> {
        let mut runs = mem::take(&mut self.base.runs);
        runs.append(&mut self.head.runs);
        runs
    }
}

/// One side.
pub(super) struct Stage<'a> {
    pub(super) shared: &'a Shared<'a>,
    pub(super) side: Side,
    reuse: Reuse,
    installed: Option<Installed>,
    runs: Vec<Run>,
}

struct Installed {
    workspace: Workspace,
    /// The projects whose install failed. `None` stands for all.
    failed: Vec<Option<usize>>,
    inventory: Inventory,
    wear: Wear,
}

/// What commands may have done to a workspace since its install.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Wear {
    Untouched,
    Littered,
    /// Its disk is full, or it holds another side's files.
    Spoilt,
}

impl<'a> Stage<'a> {
    pub(super) fn layout(&self) -> &'a Layout<'a> {
        if self.side == Side::Old { &self.shared.base } else { &self.shared.head }
    }

    /// Whether the sensors saw nothing but downloads so far. A later review would not see the rest.
    pub(super) fn was_quiet(&self) -> bool {
        self.runs.iter().all(|run| {
            let mut seen = run.observations.iter().map(|it| &it.what);
            run.unarmed.is_empty()
                && seen.all(|it| {
                    matches!(
                        it,
                        Observed::Egress { standing: Standing::Index | Standing::Allowed, .. }
                    )
                })
        })
    }

    /// The workspace as its install left it.
    ///
    /// What a run leaves behind, such as a lock file, could make its failure repeat. So new files
    /// are removed, and only where that is not enough is the side exported and installed again.
    pub(super) fn reset(&mut self) -> Result<Ready<'_>, Halt> {
        let usable = self.installed.take().filter(|it| match it.wear {
            Wear::Untouched => true,
            Wear::Littered => it.inventory.restore(&it.workspace),
            Wear::Spoilt => false,
        });
        let installed = usable.map_or_else(|| self.install(), Ok)?;
        let installed = self.installed.insert(Installed { wear: Wear::Untouched, ..installed });
        let (Shared { jail, plan, .. }, side) = (self.shared, self.side);
        Ok(Ready { jail, plan, side, installed, runs: &mut self.runs })
    }

    /// The head's workspace with the base's files at `paths`. The next reset discards it.
    ///
    /// The change's code has run there, so all that runs there later counts as the head's.
    pub(super) fn with_files_of_base(
        &mut self,
        paths: &HashSet<&RepoPath>,
    ) -> Result<Ready<'_>, Halt> {
        let Shared { jail, source, .. } = *self.shared;
        let installs = &self.layout().installs;
        let mut ready = self.reset()?;
        ready.wear(Wear::Spoilt);
        for path in paths {
            ready
                .workspace()
                .remove(path.as_str())
                .map_err(BoxError::doing("clear a workspace"))?;
        }
        jail.export_into(ready.workspace(), source, Snapshot::MergeBase, &|it| paths.contains(it))?;
        // These may have built the head's code.
        for install in installs.iter().filter(|it| it.rebuild.is_none()) {
            if ready.run(&Job { step: Step::Proof, ..install.job.clone() })?.0 != End::Exited(0) {
                ready.installed.failed.push(install.project);
            }
        }
        Ok(ready)
    }

    fn install(&mut self) -> Result<Installed, Halt> {
        let Shared { jail, source, ref cache, .. } = *self.shared;
        let Layout { tree, installs, .. } = self.layout();
        let mut workspace = jail.export(source, self.side.into())?;
        let archive = if self.reuse == Reuse::Nothing { None } else { cache.get(Entry::Install) };
        let unpacked = archive.map(|it| jail.unpack(it, &workspace).is_ok());
        if unpacked == Some(false) {
            // A file of this tree is in the way.
            workspace = jail.export(source, self.side.into())?;
        }
        let has_packages = unpacked == Some(true) && self.reuse == Reuse::Packages;
        let mut failed = Vec::new();
        for install in installs {
            let job = install.rebuild.as_ref().filter(|_| has_packages).unwrap_or(&install.job);
            let run = jail.run(&workspace, job)?.run;
            if run.end != End::Exited(0) {
                failed.push(install.project);
            }
            self.runs.push(run);
        }
        if self.side == Side::Old
            && self.reuse != Reuse::Nothing
            && unpacked.is_none()
            && failed.is_empty()
            && self.was_quiet()
        {
            let folders = shared::folders(self.reuse, tree, &workspace);
            cache.put(Entry::Install, |to| workspace.pack(&folders, cache::MAX_BYTES, to));
        }
        let inventory = Inventory::of(&workspace);
        Ok(Installed { workspace, failed, inventory, wear: Wear::Untouched })
    }
}

/// A side whose install has run.
pub(super) struct Ready<'a> {
    jail: &'a Jail,
    plan: &'a Plan,
    side: Side,
    installed: &'a mut Installed,
    runs: &'a mut Vec<Run>,
}

impl Ready<'_> {
    pub(super) fn workspace(&self) -> &Workspace {
        &self.installed.workspace
    }

    /// Whether the installs worked that `project` needs, or with none, all of them.
    pub(super) fn is_installed(&self, project: Option<usize>) -> bool {
        let matters = |it: &Option<usize>| it.is_none() || project.is_none() || *it == project;
        !self.installed.failed.iter().any(matters)
    }

    /// A command at the top of the tree.
    pub(super) fn job(&self, step: Step, command: &str) -> Job {
        self.plan.job(self.side, step, None, command)
    }

    /// How `job` ended, and all that it printed.
    pub(super) fn run(&mut self, job: &Job) -> Result<(End, String), Halt> {
        self.wear(Wear::Littered);
        let Ran { run, output } = self.jail.run(self.workspace(), job)?;
        Ok((self.record(run), output))
    }

    /// How `job` ended, and what `client` made of it meanwhile.
    pub(super) fn serve<T: Send>(
        &mut self,
        job: &Job,
        client: impl FnOnce(&Running) -> T + Send,
    ) -> Result<(End, T), Halt> {
        self.wear(Wear::Littered);
        let (ran, outcome) = self.jail.serve(self.workspace(), job, client)?;
        Ok((self.record(ran.run), outcome))
    }

    fn record(&mut self, run: Run) -> End {
        let end = run.end;
        self.runs.push(run);
        if end == End::Limit(Limit::Disk) {
            self.wear(Wear::Spoilt);
        }
        end
    }

    fn wear(&mut self, wear: Wear) {
        self.installed.wear = self.installed.wear.max(wear);
    }
}

/// Why a check that needs the installed head has nothing to say.
pub(super) fn install_failed() -> Halt {
    Halt("the install failed on head; see its output, or set [checks] install".into())
}
