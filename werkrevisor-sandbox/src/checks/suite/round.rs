//! One run of each project that is due, on one side.

use std::time::{Duration, Instant};

use werkrevisor_core::Side;
use werkrevisor_core::checks::Phase;

use super::attempt::{Attempt, Faults};
use super::history::{History, Rerun};
use super::lacks::Lacks;
use super::reports;
use crate::checks::Halt;
use crate::checks::coverage::Hits;
use crate::checks::plan::{Grain, TestCommand};
use crate::checks::stage::{Layout, Ready, Stage};

#[derive(Default)]
pub(super) struct Round {
    /// By the index of the project's history. None where a run gave no outcomes.
    attempts: Vec<(usize, Option<Attempt>)>,
    faults: Faults,
    pub(super) hits: Option<Hits>,
    /// Without the install.
    pub(super) took: Duration,
}

impl Round {
    pub(super) fn first(
        stage: &mut Stage,
        lacks: &Lacks,
        coverage_file: Option<&str>,
    ) -> Result<Self, Halt> {
        let (side, shared, layout) = (stage.side, stage.shared, stage.layout());
        let mut ready = stage.reset()?;
        if side == Side::New {
            shared.progress.begin(Phase::Tests);
        }
        let (mut round, began) = (Self::default(), Instant::now());
        if let Some(file) = coverage_file {
            reports::clear(ready.workspace(), file);
        }
        for (index, command) in layout.tests.iter().enumerate() {
            round.run(&mut ready, index, command.as_ref(), lacks)?;
        }
        round.took = began.elapsed();
        let has_failed = round.whole().map(|all| all.iter().any(|it| it.has_failed()));
        if let (Some(file), Some(has_failed)) = (coverage_file, has_failed) {
            match reports::read(ready.workspace(), file, Hits::parse) {
                Ok(hits) => round.hits = Some(hits),
                // Many tools write no coverage after a failure.
                Err(fault) if fault.is_missing && has_failed => {}
                Err(fault) => round.faults.invalid.push(fault.on(side)),
            }
        }
        Ok(round)
    }

    /// A test that gives another outcome alone may depend on the others, so then all run.
    pub(super) fn again(
        stage: &mut Stage,
        lacks: &Lacks,
        reruns: &[Option<Rerun>],
    ) -> Result<Self, Halt> {
        let Layout { tree, tests: commands, .. } = stage.layout();
        let mut round = Self::default();
        for (index, (command, rerun)) in commands.iter().zip(reruns).enumerate() {
            if let (Some(command), Some(Rerun::Only(tests))) = (command, rerun)
                && let Some(narrow) =
                    command.only(tests.values().map(|it| &*it.id), Grain::Tests, tree)
                && let Some(attempt) =
                    Attempt::run(&mut stage.reset()?, &narrow, lacks, &mut Faults::default())?
                && let Some(attempt) = attempt.confirming(tests)
            {
                round.attempts.push((index, Some(attempt)));
            } else if rerun.is_some() {
                round.run(&mut stage.reset()?, index, command.as_ref(), lacks)?;
            }
        }
        Ok(round)
    }

    fn run(
        &mut self,
        ready: &mut Ready,
        index: usize,
        command: Option<&TestCommand>,
        lacks: &Lacks,
    ) -> Result<(), Halt> {
        let attempt = match command {
            Some(command) => Attempt::run(ready, command, lacks, &mut self.faults)?,
            None => Some(Attempt::default()),
        };
        self.attempts.push((index, attempt));
        Ok(())
    }

    /// Its attempts, if each gave outcomes.
    pub(super) fn whole(&self) -> Option<Vec<&Attempt>> {
        self.attempts.iter().map(|(_, it)| it.as_ref()).collect()
    }

    pub(super) fn add_to(self, side: Side, histories: &mut [History], faults: &mut Faults) {
        faults.invalid.extend(self.faults.invalid);
        faults.crashes.extend(self.faults.crashes);
        for (index, attempt) in self.attempts {
            histories[index].add(side, attempt);
        }
    }
}
