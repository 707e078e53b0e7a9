//! The repository's tests on base and head, repeated while a failure is in doubt.

mod attempt;
mod crash;
mod history;
mod lacks;
mod proof;
mod renames;
mod reports;
mod round;

use werkrevisor_core::checks::{
    CheckKind, CheckReport, Measured, Phase, Suite, Tally, TestOutcome,
};
use werkrevisor_core::internal::text;
use werkrevisor_core::{Side, Subject};

use self::attempt::{Attempt, Faults};
use self::history::History;
use self::lacks::Lacks;
use self::renames::Renames;
use self::round::Round;
use super::Halt;
use super::cache::Entry;
use super::stage::{Layout, Stages};

const MAX_CASES: usize = 200;
const MAX_SKIPPED: usize = 50;

pub(super) fn run(stages: &mut Stages, subject: &Subject) -> Result<CheckReport, Halt> {
    let shared = stages.head.shared;
    let (plan, cache) = (shared.plan, &shared.cache);
    let Layout { tree: head_tree, installs, tests } = stages.head.layout();
    let (base_lacks, head_lacks) = (Lacks::of(&stages.base.layout().tree), Lacks::of(head_tree));
    let brought_in = head_lacks.brought_in_by(subject);
    let commands = tests.iter().zip(&stages.base.layout().tests);
    let commands = commands.map(|(head, base)| head.as_ref().or(base.as_ref()).cloned());
    let mut histories = Vec::from_iter(commands.map(|it| History::new(it, brought_in.clone())));
    let (mut suite, mut faults) = (Suite::default(), Faults::default());

    let cached = cache
        .get(Entry::Results)
        .and_then(|it| serde_json::from_reader::<_, Vec<Attempt>>(it).ok());
    let cached = cached.filter(|it| it.len() == histories.len());
    suite.is_base_cached = cached.is_some();
    histories
        .iter_mut()
        .zip(cached.into_iter().flatten())
        .for_each(|(history, it)| history.recall(it));
    let coverage_file = subject.config().checks.coverage.as_deref();
    let (base, head) = stages.both(|stage| match stage.side {
        Side::Old if suite.is_base_cached => Ok(Round::default()),
        Side::Old => Round::first(stage, &base_lacks, None),
        Side::New => Round::first(stage, &head_lacks, coverage_file),
    })?;
    if let Some(attempts) =
        base.whole().filter(|_| !suite.is_base_cached && stages.base.was_quiet())
    {
        cache.put(Entry::Results, |to| Ok(serde_json::to_writer(to, &attempts)?));
    }
    suite.coverage = head.hits.as_ref().map(|hits| hits.of_change(subject, head_tree));
    let head_took = head.took;

    let renames = Renames::of(subject);
    let mut rounds = (base, head);
    for number in 0.. {
        rounds.0.add_to(Side::Old, &mut histories, &mut faults);
        rounds.1.add_to(Side::New, &mut histories, &mut faults);
        histories.iter_mut().for_each(|it| it.follow(&renames));
        let [of_base, of_head] = [Side::Old, Side::New]
            .map(|side| Vec::from_iter(histories.iter().map(|it| it.rerun(side))));
        if of_base.iter().chain(&of_head).all(Option::is_none) {
            break;
        }
        if number == 0 {
            shared.progress.begin(Phase::Repeat);
        }
        rounds = stages.both(|stage| match stage.side {
            Side::Old => Round::again(stage, &base_lacks, &of_base),
            Side::New => Round::again(stage, &head_lacks, &of_head),
        })?;
    }

    suite.base = total(&histories, Side::Old);
    suite.head = total(&histories, Side::New);
    suite.cases = histories.iter().flat_map(|it| it.notable_cases(head_tree)).collect();
    // A change that fails its tests has more pressing news.
    if !suite.cases.iter().any(|case| case.is_suspect() || case.is_new_and_failing()) {
        suite.failing_over_base = proof::run(&mut stages.head, subject, &histories, head_took)?;
    }
    suite.cases.sort_by_key(|case| {
        let failed = |outcomes: &[_]| outcomes.contains(&TestOutcome::Failed);
        // What was red before comes late, so that a red base does not crowd out what changed.
        let was_red = failed(&case.base) && !case.base.contains(&TestOutcome::Passed);
        (
            !case.is_regression(),
            !case.is_new_and_failing(),
            case.head.is_empty(),
            was_red,
            !failed(&case.head),
        )
    });
    // Moving one file renames any number of tests.
    let omitted = suite.cases.iter().skip(MAX_CASES).filter(|case| !case.head.is_empty());
    suite.omitted = u32::try_from(omitted.count()).unwrap_or(u32::MAX);
    suite.cases.truncate(MAX_CASES);

    let skipped = histories.iter().flat_map(|history| {
        let skipped = history.on_head().filter(|(_, test, is_new)| {
            *is_new && test.counts() && test.outcome == TestOutcome::Skipped
        });
        skipped.map(|(id, ..)| format!("{}{id}", history.prefix))
    });
    suite.new_and_skipped = skipped.take(MAX_SKIPPED).collect();
    suite.lacks_names = histories
        .iter()
        .filter_map(|it| it.first(Side::New))
        .any(|it| it.names_no_test() && !it.is_itemised);
    let installs = installs.iter().filter(|_| suite.head.is_some());
    suite.installed_by = installs.map(|it| it.name.into()).collect();
    suite.installed_by.dedup();
    (suite.crashes, suite.was_cache_damaged) = (faults.crashes, cache.was_damaged());

    if plan.left_out > 0 {
        let projects = text::count(plan.left_out, "more project");
        faults
            .invalid
            .push(format!("the results of {projects}: too many to run; set [checks] test"));
    }
    let mut report = CheckReport::new(CheckKind::Tests, Measured::Tests(suite));
    report.invalid = faults.invalid;
    Ok(report)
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
