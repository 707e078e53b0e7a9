//! What the tests show short of a regression.

use werkrevisor_core::Side;
use werkrevisor_core::checks::TestOutcome::{self, Failed, Passed, Skipped};
use werkrevisor_core::checks::{CheckKind, CheckRule, End, Evidence, Found, Step, Suite, TestCase};

use super::fold::Hit;
use super::reports::{self, executed, tally_text};
use super::{new_test_failed, run_failed, steady};

const MAX_GONE: usize = 4;

/// What became of a test that is no regression.
#[derive(Clone, Copy, PartialEq)]
enum Fate {
    Unconfirmed,
    Lacking,
    Unloadable,
    Flaky,
    NewlyFailing,
    NewlySkipped,
    FailingOnBoth,
}

/// Each fate that is a warning, with its title and what to do.
const WARNINGS: [(Fate, &str, &str); 6] = [
    (
        Fate::Lacking,
        "a test fails on head, perhaps because the sandbox is no full checkout",
        "run the test in a checkout",
    ),
    (
        Fate::Unloadable,
        "a file or package of tests fails as a whole, so its tests prove nothing",
        "fix it, or set `[checks] install` to what it needs",
    ),
    (
        Fate::Unconfirmed,
        "a test passed on base and failed on head, but the reruns are missing",
        "run the test on head",
    ),
    (
        Fate::Flaky,
        "a test both passed and failed on the same code",
        "check whether the change makes it flaky",
    ),
    (
        Fate::NewlyFailing,
        "a test without a result on base fails on head",
        "fix the code or the test",
    ),
    (
        Fate::NewlySkipped,
        "a test that passed on base is skipped on head",
        "check that skipping it is meant",
    ),
];

pub(super) struct SuiteUnsure;

impl CheckRule for SuiteUnsure {
    fn check(&self, evidence: Evidence<'_>) -> Vec<Found> {
        let findings = reports::suites(evidence).flat_map(|suite| {
            let warnings = WARNINGS.into_iter().filter_map(|(fate, title, next)| {
                let first = with_fate(suite, fate).next()?;
                // The RED for the whole suite names the file already.
                let is_red = |it: &TestCase| {
                    it.is_group && it.is_regression() && it.failure == first.failure
                };
                if fate == Fate::Unloadable
                    && with_fate(suite, fate).count() == 1
                    && suite.cases.iter().any(is_red)
                {
                    return None;
                }
                // Which tests flake differs from run to run, and the place is a part of the reason.
                let is_steady = matches!(fate, Fate::NewlyFailing | Fate::Unloadable);
                let path = if is_steady { first.path.as_ref() } else { None };
                Some(listing(suite, fate, title)?.at(path, first.line).warning(next))
            });
            let shared = listing(suite, Fate::FailingOnBoth, "some tests fail on base too");
            mishaps(suite)
                .chain(of_the_whole(evidence, suite))
                .chain(warnings)
                .chain(shared.map(Hit::info))
        });
        findings.collect()
    }
}

fn fate(case: &TestCase) -> Option<Fate> {
    let passed_on_base = case.base.contains(&Passed);
    if case.is_regression() || new_test_failed::is_confirmed(case) {
        None
    } else if !case.head.contains(&Failed) {
        let is_skipped = case.head.contains(&Skipped) && !case.head.contains(&Passed);
        (passed_on_base && is_skipped).then_some(Fate::NewlySkipped)
    } else if case.lacked.is_some() && !case.base.contains(&Failed) {
        Some(Fate::Lacking)
    } else if case.is_suspect() {
        Some(Fate::Unconfirmed)
    } else if case.is_group && !passed_on_base && !case.head.contains(&Passed) {
        Some(Fate::Unloadable)
    } else if !passed_on_base && case.base.contains(&Failed) {
        Some(Fate::FailingOnBoth)
    } else if passed_on_base || case.head.contains(&Passed) {
        Some(Fate::Flaky)
    } else {
        Some(Fate::NewlyFailing)
    }
}

fn with_fate(suite: &Suite, wanted: Fate) -> impl Iterator<Item = &TestCase> {
    suite.cases.iter().filter(move |case| fate(case) == Some(wanted))
}

fn listing(suite: &Suite, fate: Fate, title: &str) -> Option<Hit> {
    let lines = with_fate(suite, fate).map(|case| {
        let (name, base, head) =
            (steady::name(&case.id), outcomes(&case.base), outcomes(&case.head));
        let failure = if fate != Fate::FailingOnBoth { case.failure.as_ref() } else { None };
        let failure = failure.map(|failure| format!(": {failure}")).unwrap_or_default();
        format!("{name} (base: {base}; head: {head}){failure}")
    });
    let lacked = with_fate(suite, fate).next().and_then(|case| case.lacked.as_ref());
    let lacked = lacked.map(|it| format!("the run asked for {it}, which the sandbox lacks"));
    Hit::of_any(CheckKind::Tests, title, lacked.into_iter().chain(lines))
}

fn outcomes(outcomes: &[TestOutcome]) -> String {
    let words = outcomes.iter().map(|outcome| match outcome {
        Passed => "passed",
        Failed => "failed",
        Skipped => "skipped",
        _ => "another outcome",
    });
    if outcomes.is_empty() { "no result".into() } else { words.collect::<Vec<_>>().join(", ") }
}

/// Whether a warning of its own tells why `side` has no results.
fn was_cut_short(evidence: Evidence<'_>, suite: &Suite, side: Side) -> bool {
    let runs = reports::runs(evidence).filter(|ran| ran.check == CheckKind::Tests);
    suite.crashes.iter().any(|it| it.side == side)
        || runs.map(|ran| ran.run).filter(|run| run.side == side).any(|run| {
            matches!(run.end, End::Limit(_))
                || run.step == Step::Install && run.end.failure_code().is_some()
        })
}

/// The warnings about what went wrong around the tests.
fn mishaps(suite: &Suite) -> impl Iterator<Item = Found> {
    let crashes =
        [(Side::Old, "base"), (Side::New, "head")].into_iter().filter_map(|(side, name)| {
            let mut causes = suite
                .crashes
                .iter()
                .filter(|it| it.side == side)
                .map(|it| it.cause.clone())
                .peekable();
            let next = causes.peek().and_then(|cause| run_failed::missing_tool(cause));
            let hit = Hit::of_any(
                CheckKind::Tests,
                format!("the test runner broke off on {name}"),
                causes,
            )?;
            Some(hit.warning(
                next.as_deref().unwrap_or("run the tests there, and fix what stops the runner"),
            ))
        });
    let damage = suite.was_cache_damaged.then(|| {
        let line =
            "an entry did not match its checksum, so it was removed and its work was done anew";
        Hit::new(CheckKind::Tests, "the cache of the checks was damaged", [line.into()])
            .warning("review again, and check the disk and who writes to the cache's folder")
    });
    crashes.chain(damage)
}

/// The warnings that follow from the numbers.
fn of_the_whole(evidence: Evidence<'_>, suite: &Suite) -> impl Iterator<Item = Found> {
    let skipped = with_fate(suite, Fate::NewlySkipped).count() as u64;
    // Nobody removed the tests of a suite that no longer builds, and that has its own finding.
    let broke = suite.cases.iter().any(|it| it.id == TestCase::WHOLE_SUITE && it.is_suspect());
    let shrank = suite
        .base
        .zip(suite.head)
        .is_some_and(|(base, head)| executed(head) + skipped < executed(base));
    let gone = suite.cases.iter().filter(|case| case.head.is_empty() && !case.base.is_empty());
    // A report does not hold them all, so the tallies alone tell how many there are.
    let gone = gone.take(MAX_GONE);
    let warnings = [
        (
            suite
                .base
                .map_or(!was_cut_short(evidence, suite, Side::Old), |it| it.failed > it.passed),
            "the tests are too broken on base to compare",
            "fix the tests on the base branch, or `[checks] install` and `test`",
            Vec::new(),
        ),
        (
            suite.head.is_none() && !was_cut_short(evidence, suite, Side::New),
            "the tests gave no results on head",
            "run the tests on head",
            Vec::new(),
        ),
        (
            shrank && !broke,
            "fewer tests ran on head than on base",
            "check that the missing tests are meant to go",
            gone.map(|case| format!("only on base: {}", steady::name(&case.id))).collect(),
        ),
        (
            suite.omitted > 0,
            "too many tests failed or were skipped to compare them all",
            "run the tests on head",
            Vec::new(),
        ),
    ];
    warnings.into_iter().filter(|(applies, ..)| *applies).map(|(_, title, next, more)| {
        let lines = [("base", suite.base), ("head", suite.head)];
        let lines = lines.map(|(side, tally)| format!("{side}: {}", tally_text(tally)));
        Hit::new(CheckKind::Tests, title, lines.into_iter().chain(more)).warning(next)
    })
}
