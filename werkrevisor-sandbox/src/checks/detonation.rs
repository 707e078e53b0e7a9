//! Each new dependency is installed alone, and loaded once.

mod changes;
#[cfg(any(test, fuzzing))]
pub mod fuzzing;
mod install;
#[cfg(any(test, fuzzing))]
mod samples;
#[cfg(test)]
mod tests;
mod workspaces;

use std::sync::OnceLock;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::thread;

use werkrevisor_core::Subject;
use werkrevisor_core::checks::{CheckKind, CheckReport, Dependency, Detonation, Measured, Run};
use werkrevisor_core::config::Config;

use self::changes::Changed;
pub(crate) use self::changes::{ChangedDependencies, changed_dependencies};
use self::install::Install;
use crate::BoxError;
use crate::jail::Jail;

const AT_A_TIME: usize = 2;

/// Installs each dependency in an empty workspace of its own, up to `[sandbox] max_detonations`.
pub(crate) fn run(jail: &Jail, subject: &Subject, changed: ChangedDependencies) -> CheckReport {
    let planned = plan(&changed.dependencies, subject.config());
    let outcomes: Vec<_> = planned.iter().map(|_| OnceLock::new()).collect();
    let next = AtomicUsize::new(0);
    let work = || {
        loop {
            let index = next.fetch_add(1, Ordering::Relaxed);
            let Some((_, install)) = planned.get(index) else { break };
            outcomes[index].get_or_init(|| match install {
                Ok(install) => detonate(jail, install).map_err(|error| error.to_string()),
                Err(why) => Err(why.clone()),
            });
        }
    };
    thread::scope(|scope| {
        for _ in 1..AT_A_TIME {
            // Without another thread, this one does it all.
            let _ = thread::Builder::new().spawn_scoped(scope, work);
        }
        work();
    });

    let mut runs = Vec::new();
    let outcomes = outcomes.into_iter().filter_map(OnceLock::into_inner);
    let detonations = planned.into_iter().zip(outcomes).map(|((dependency, _), outcome)| {
        let index = outcome.map(|run| {
            runs.push(run);
            runs.len() - 1
        });
        Detonation::new(dependency, index)
    });
    let measured = Measured::Detonation(detonations.collect());
    let mut report = CheckReport::new(CheckKind::Detonation, measured);
    report.runs = runs;
    report.invalid = changed.faults;
    report
}

/// Each dependency with its install, or with the reason that it has none.
fn plan(dependencies: &[Changed], config: &Config) -> Vec<(Dependency, Result<Install, String>)> {
    let most = config.sandbox.max_detonations;
    let mut left = most;
    let planned = dependencies.iter().filter_map(|changed| {
        let install = match Install::of(changed, config) {
            Ok(install) if left > 0 => {
                left -= 1;
                Ok(install)
            }
            // One tool brings dozens of these, and no install on this host takes any of them.
            Ok(_) if changed.entry.is_foreign => return None,
            Ok(_) => Err(format!(
                "only {most} of a change are installed; raise [sandbox] max_detonations for more"
            )),
            Err(why) => Err(why.to_string()),
        };
        Some((changed.dependency(), install))
    });
    planned.collect()
}

fn detonate(jail: &Jail, install: &Install) -> Result<Run, BoxError> {
    let mut run = jail.run(&jail.workspace()?, &install.job)?.run;
    run.command.clone_from(&install.command);
    Ok(run)
}
