//! The repository's tests on base and head, repeated while one looks like a regression.

mod attempt;
mod history;
mod lacks;
mod reports;

use werkrevisor_core::checks::{
    CheckKind, CheckReport, Measured, Suite, Tally, TestCase, TestOutcome,
};
use werkrevisor_core::internal::text;
use werkrevisor_core::{Side, Subject};

use self::attempt::Attempt;
use self::history::History;
use super::Halt;
use super::coverage::Hits;
use super::plan::Plan;
use super::stage::{Stage, Stages};

const MAX_CASES: usize = 200;

pub(super) fn run(
    stages: &mut Stages,
    plan: &Plan,
    subject: &Subject,
) -> Result<CheckReport, Halt> {
    let coverage_file = subject.config().checks.coverage.as_deref();
    let head_tree = stages.head.tree()?;
    let commands = plan
        .tests(Side::New, &head_tree)
        .into_iter()
        .zip(plan.tests(Side::Old, &stages.base.tree()?));
    let mut histories: Vec<_> = commands.map(|(head, base)| History::new(head.or(base))).collect();
    let mut suite = Suite::default();
    let mut invalid = Vec::new();

    let mut due = vec![true; histories.len()];
    for number in 0..TestCase::HEAD_RUNS.max(TestCase::BASE_RUNS) {
        let (base, head) = stages.both(|stage| match stage.side {
            Side::Old if number < TestCase::BASE_RUNS => round(stage, plan, &due, None),
            Side::New if number < TestCase::HEAD_RUNS => {
                round(stage, plan, &due, if number == 0 { coverage_file } else { None })
            }
            _ => Ok(Round::default()),
        })?;
        if let Some(hits) = &head.hits {
            suite.coverage = Some(hits.of_change(subject, &head_tree));
        }
        for (side, round) in [(Side::Old, base), (Side::New, head)] {
            invalid.extend(round.invalid);
            for (index, attempt) in round.attempts {
                histories[index].add(side, attempt);
            }
        }
        due = histories.iter().map(History::needs_rerun).collect();
        if !due.contains(&true) {
            break;
        }
    }

    suite.base = total(&histories, Side::Old);
    suite.head = total(&histories, Side::New);
    suite.cases = histories.iter().flat_map(|it| it.notable_cases(&head_tree)).collect();
    suite.cases.sort_by_key(|case| {
        let failed = |outcomes: &[_]| outcomes.contains(&TestOutcome::Failed);
        // What was red before comes late, so that a red base does not crowd out what changed.
        let was_red = failed(&case.base) && !case.base.contains(&TestOutcome::Passed);
        (!case.is_regression(), case.head.is_empty(), was_red, !failed(&case.head))
    });
    // Moving one file renames any number of tests.
    let omitted = suite.cases.iter().skip(MAX_CASES).filter(|case| !case.head.is_empty());
    suite.omitted = u32::try_from(omitted.count()).unwrap_or(u32::MAX);
    suite.cases.truncate(MAX_CASES);

    if plan.left_out > 0 {
        let projects = text::count(plan.left_out, "more project");
        invalid.push(format!("the results of {projects}: too many to run; set [checks] test"));
    }
    let mut report = CheckReport::new(CheckKind::Tests, Measured::Tests(suite));
    report.invalid = invalid;
    Ok(report)
}

/// One run of each due project on one side.
#[derive(Default)]
struct Round {
    /// By the index of the project's history. None where a run gave no outcomes.
    attempts: Vec<(usize, Option<Attempt>)>,
    hits: Option<Hits>,
    invalid: Vec<String>,
}

fn round(
    stage: &mut Stage,
    plan: &Plan,
    due: &[bool],
    coverage_file: Option<&str>,
) -> Result<Round, Halt> {
    let side = stage.side;
    let tree = stage.tree()?;
    let (commands, submodules) = (plan.tests(side, &tree), lacks::submodules(&tree));
    let mut ready = stage.reset()?;
    let mut round = Round::default();
    if let Some(file) = coverage_file {
        reports::clear(ready.workspace(), file);
    }
    for (index, command) in commands.iter().enumerate().filter(|(index, _)| due[*index]) {
        let attempt = match command {
            Some(command) => Attempt::run(&mut ready, command, &submodules, &mut round.invalid)?,
            None => Some(Attempt::default()),
        };
        round.attempts.push((index, attempt));
    }
    let attempts: Option<Vec<_>> = round.attempts.iter().map(|(_, it)| it.as_ref()).collect();
    if let (Some(file), Some(attempts)) = (coverage_file, attempts) {
        match reports::read(ready.workspace(), file, Hits::parse) {
            Ok(hits) => round.hits = Some(hits),
            // Many tools write no coverage after a failure.
            Err(fault) if fault.is_missing && attempts.iter().any(|it| it.has_failed()) => {}
            Err(fault) => round.invalid.push(fault.on(side)),
        }
    }
    Ok(round)
}

/// None if any project gave no results, since the rest would pass for the whole.
fn total(histories: &[History], side: Side) -> Option<Tally> {
    let mut tally = Tally::default();
    for history in histories {
        for outcome in history.outcomes(side)? {
            match outcome {
                TestOutcome::Passed => tally.passed += 1,
                TestOutcome::Failed => tally.failed += 1,
                _ => tally.skipped += 1,
            }
        }
    }
    Some(tally)
}
