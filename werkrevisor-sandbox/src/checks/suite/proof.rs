//! The head's new and changed tests over the base's code. One that fails there shows that the
//! change does something.

use std::collections::HashSet;
use std::time::Duration;

use werkrevisor_core::checks::{Phase, Step, TestOutcome};
use werkrevisor_core::{File, Kind, RepoPath, Side, Subject};

use super::attempt::{Attempt, Faults};
use super::history::History;
use super::lacks::Lacks;
use crate::checks::Halt;
use crate::checks::plan::{Grain, TestCommand, file_of, is_input};
use crate::checks::stage::{Layout, Ready, Stage};
use crate::checks::tree::{Tree, below};

/// Beyond three times what the head's tests took. A test of a fix may hang without the fix.
const GRACE: Duration = Duration::from_secs(30);

/// How many tests pass on head and fail there. None if there is nothing to compare.
pub(super) fn run(
    head: &mut Stage,
    subject: &Subject,
    histories: &[History],
    head_took: Duration,
) -> Result<Option<u32>, Halt> {
    let (tests, others): (Vec<_>, Vec<_>) =
        subject.files().partition(|it| it.kind() == Kind::Tests);
    if !others.iter().any(|it| it.kind() == Kind::Main) {
        return Ok(None);
    }
    let Layout { tree, tests: commands, .. } = head.layout();
    let changed =
        tests.into_iter().map(File::change).filter(|it| it.added() > 0).map(|it| &it.path);
    let changed = HashSet::from_iter(changed);
    let commands = commands.iter().cloned().zip(histories);
    let trials = Vec::from_iter(commands.filter_map(|(command, history)| {
        let mut command = command?;
        (command.job.step, command.job.timeout) = (Step::Proof, Some(head_took * 3 + GRACE));
        Trial::new(command, history, &changed, tree)
    }));
    if trials.is_empty() {
        return Ok(None);
    }

    head.shared.progress.begin(Phase::Proof);
    // The dependencies stay, since a new test may need a new one.
    let paths = others.into_iter().flat_map(|it| it.change().names()).filter(|it| !is_input(it));
    // The tests' own results stand, whatever keeps the base's files from their places.
    let Ok(mut ready) = head.with_files_of_base(&paths.collect()) else { return Ok(None) };
    let counts =
        trials.iter().map(|it| it.failing(&mut ready, tree)).collect::<Result<Vec<_>, _>>()?;
    let failing: usize = counts.iter().flatten().sum();
    Ok((failing > 0 || counts.iter().all(Option::is_some))
        .then(|| u32::try_from(failing).unwrap_or(u32::MAX)))
}

/// One project whose tests changed.
struct Trial<'a> {
    command: TestCommand,
    history: &'a History,
    /// The tests that pass on head, and are new or in a changed file: their id here and the runner's.
    chosen: Vec<(&'a str, &'a str)>,
    /// Whether each changed file is known to be theirs. Any test may use a helper or a snapshot.
    is_exact: bool,
}

impl<'a> Trial<'a> {
    fn new(
        command: TestCommand,
        history: &'a History,
        changed: &HashSet<&RepoPath>,
        tree: &Tree,
    ) -> Option<Self> {
        history.first(Side::Old)?;
        let mut unclaimed = changed.clone();
        unclaimed.retain(|it| below(&command.folder, it.as_str()).is_some());
        let mut chosen = Vec::new();
        let mut has_passing = false;
        let is_touched = !unclaimed.is_empty();
        for (id, test, is_new) in history.on_head().filter(|(_, test, _)| test.counts()) {
            let file = file_of(&test.id, &command.folder, tree).filter(|it| changed.contains(it));
            file.map(|it| unclaimed.remove(it));
            let has_passed = test.outcome == TestOutcome::Passed;
            has_passing |= has_passed;
            chosen.extend((has_passed && (is_new || file.is_some())).then_some((id, &*test.id)));
        }
        let is_exact = unclaimed.is_empty();
        (is_touched && has_passing && !(is_exact && chosen.is_empty())).then_some(Self {
            command,
            history,
            chosen,
            is_exact,
        })
    }

    fn failing(&self, ready: &mut Ready, tree: &Tree) -> Result<Option<usize>, Halt> {
        let mut count = |command: &TestCommand| -> Result<_, Halt> {
            let attempt = Attempt::run(ready, command, &Lacks::default(), &mut Faults::default())?;
            Ok(attempt.and_then(|it| self.count(&it)))
        };
        if let Some(narrow) =
            self.command.only(self.chosen.iter().map(|it| it.1), Grain::Files, tree)
            && let Some(failing) = count(&narrow)?.filter(|it| *it > 0 || self.is_exact)
        {
            return Ok(Some(failing));
        }
        count(&self.command)
    }

    /// None if the run passed without the chosen tests.
    fn count(&self, attempt: &Attempt) -> Option<usize> {
        let missing = self.chosen.iter().filter(|(id, _)| !attempt.tests.contains_key(*id)).count();
        if !attempt.has_failed() {
            return (missing == 0).then_some(0);
        }
        if attempt.names_no_test() {
            return Some(missing.max(1));
        }
        let passing =
            self.history.on_head().filter(|(_, test, _)| test.outcome == TestOutcome::Passed);
        // Those that are missing did not load or build.
        Some(
            missing
                + passing
                    .filter(|(id, ..)| attempt.tests.get(*id).is_some_and(|it| it.has_failed()))
                    .count(),
        )
    }
}
