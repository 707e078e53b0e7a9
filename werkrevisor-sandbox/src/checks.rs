//! The four checks. They measure, and know no severities.

mod cache;
mod coverage;
mod detonation;
mod plan;
mod probes;
mod results;
mod smoke;
mod stage;
mod suite;
#[cfg(test)]
mod tests;
mod tree;
mod xml;

use std::io;
use std::panic::{self, AssertUnwindSafe};
use std::path::Path;
use std::sync::Arc;
use std::sync::atomic::AtomicBool;

use werkrevisor_core::checks::{CheckKind, CheckReport, CheckRequest, Measured, Phase};
use werkrevisor_core::config::SmokePlan;
use werkrevisor_core::{ReadError, Snapshot};

use self::plan::Plan;
use self::stage::{Shared, Stages};
use self::tree::Tree;
#[cfg(any(test, fuzzing))]
pub use self::{detonation::fuzzing as manifest_fuzzing, results::fuzzing as report_fuzzing};
use crate::BoxError;
use crate::jail::Jail;

pub(crate) const CRASHED: &str = "werkrevisor crashed in this check; please report it as a bug";
const DIFF_ONLY: &str = "only a diff is at hand; review the change in its repository";

pub(crate) fn no_thread(error: &io::Error) -> String {
    format!("no thread could be started ({error}); raise the host's limit on processes")
}

/// Why a check measured nothing, and the way out.
#[derive(Debug)]
struct Halt(String);

impl From<BoxError> for Halt {
    fn from(error: BoxError) -> Self {
        Self(error.to_string())
    }
}

impl From<ReadError> for Halt {
    fn from(error: ReadError) -> Self {
        Self(match error {
            ReadError::NoRepository => DIFF_ONLY.into(),
            error => format!("the repository cannot be read ({error}); fetch it again"),
        })
    }
}

/// A check that applies to the change.
enum Task<'a> {
    Tests,
    Smoke(&'a SmokePlan),
    Probes,
    Detonation(detonation::ChangedDependencies),
}

impl Task<'_> {
    /// Its first phase.
    fn phase(&self) -> Phase {
        match self {
            Self::Tests => Phase::Install,
            Self::Smoke(_) => Phase::Smoke,
            Self::Probes => Phase::Probes,
            Self::Detonation(_) => Phase::Detonation,
        }
    }
}

/// Runs each check that applies, and blocks until all are done.
pub(crate) fn run(
    request: &CheckRequest,
    cache: Option<&Path>,
    cancelled: Arc<AtomicBool>,
) -> Vec<CheckReport> {
    let (subject, source) = (&*request.subject, &*request.source);
    let config = subject.config();
    let base_tip = Tree::of(source, Snapshot::BaseTip);
    let plan = base_tip.as_ref().map(|tree| Plan::new(&config.checks, tree));

    let mut agenda = Agenda { request, tasks: Vec::new(), reports: Vec::new() };
    agenda.add_those_of_the_tree(plan.as_ref().map_err(|error| *error));
    agenda.add_detonation(matches!(base_tip, Err(ReadError::NoRepository)));
    let Agenda { tasks, mut reports, .. } = agenda;
    if tasks.is_empty() {
        return reports;
    }
    let jail = match guarded(|| Ok(Jail::new(config, cancelled)?)) {
        Ok(jail) => jail,
        Err(Halt(cause)) => {
            reports.extend(tasks.iter().map(|(check, _)| CheckReport::unstarted(*check, &cause)));
            return reports;
        }
    };

    let plan = plan.unwrap_or_default();
    let shared = guarded(|| Shared::new(&jail, request, &plan, cache));
    let mut stages = shared.as_ref().map(Stages::new);
    for (check, task) in tasks {
        request.progress.begin(task.phase());
        let report = guarded(|| match (task, &mut stages) {
            (Task::Detonation(changed), _) => Ok(detonation::run(&jail, subject, changed)),
            (_, Err(Halt(cause))) => Err(Halt(cause.clone())),
            (Task::Tests, Ok(stages)) => suite::run(stages, subject),
            (Task::Smoke(smoke), Ok(stages)) => smoke::run(stages, smoke),
            (Task::Probes, Ok(stages)) => probes::run(stages, &request.probes),
        });
        let mut report = report.unwrap_or_else(|Halt(cause)| nothing(check, &cause));
        report.runs.extend(stages.iter_mut().flat_map(Stages::take_runs));
        reports.push(report);
    }
    reports
}

/// The checks that are to run, in their order, and the reports of those that need no box.
struct Agenda<'a> {
    request: &'a CheckRequest,
    tasks: Vec<(CheckKind, Task<'a>)>,
    reports: Vec<CheckReport>,
}

impl Agenda<'_> {
    /// Probes come last of these: a model wrote them, and they may litter the workspaces.
    fn add_those_of_the_tree(&mut self, plan: Result<&Plan, &ReadError>) {
        let request = self.request;
        let checks = [
            (
                CheckKind::Tests,
                plan.map_or(true, Plan::has_tests).then_some(Task::Tests),
                "no test command was found on the base branch; set [checks] test",
            ),
            (
                CheckKind::Smoke,
                request.subject.config().checks.smoke.as_ref().map(Task::Smoke),
                "no application to boot is configured; set [checks] smoke",
            ),
            (
                CheckKind::Probes,
                (!request.probes.is_empty()).then_some(Task::Probes),
                "no probe was proposed; configure a model, and keep [sandbox] max_probes above 0",
            ),
        ];
        for (check, task, why_not) in checks {
            match (plan, task) {
                (Err(ReadError::NoRepository), _) => self.pass_over(check, DIFF_ONLY),
                (_, None) => self.pass_over(check, why_not),
                (Err(error), Some(_)) => {
                    self.reports.push(nothing(check, &Halt::from(error.clone()).0));
                }
                (Ok(_), Some(task)) => self.tasks.push((check, task)),
            }
        }
    }

    fn add_detonation(&mut self, is_diff_only: bool) {
        let check = CheckKind::Detonation;
        let CheckRequest { subject, source, .. } = self.request;
        match guarded(|| Ok(detonation::changed_dependencies(subject, &**source))) {
            Err(Halt(cause)) => self.reports.push(nothing(check, &cause)),
            Ok(changed) if !changed.is_empty() => {
                self.tasks.push((check, Task::Detonation(changed)));
            }
            Ok(_) if is_diff_only => self.pass_over(check, DIFF_ONLY),
            Ok(_) if self.is_required(check) => {
                self.reports.push(CheckReport::new(check, Measured::Detonation(Vec::new())));
            }
            Ok(_) => {}
        }
    }

    fn pass_over(&mut self, check: CheckKind, cause: &str) {
        if self.is_required(check) {
            self.reports.push(nothing(check, cause));
        }
    }

    fn is_required(&self, check: CheckKind) -> bool {
        self.request.subject.config().checks.required.contains(&check)
    }
}

fn nothing(check: CheckKind, cause: &str) -> CheckReport {
    CheckReport::new(check, Measured::Nothing(cause.into()))
}

/// Keeps a panic in one check from costing the others their results.
fn guarded<T>(work: impl FnOnce() -> Result<T, Halt>) -> Result<T, Halt> {
    panic::catch_unwind(AssertUnwindSafe(work)).unwrap_or_else(|_| Err(Halt(CRASHED.into())))
}
