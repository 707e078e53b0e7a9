//! All runs of one project's tests, side by side.

use std::collections::{BTreeSet, HashMap, HashSet};

use werkrevisor_core::Side;
use werkrevisor_core::checks::{TestCase, TestOutcome};

use super::attempt::{Attempt, Tests};
use super::renames::{Renames, name_start};
use crate::checks::plan::{TestCommand, file_of};
use crate::checks::results::Test;
use crate::checks::tree::Tree;

#[derive(Default)]
pub(super) struct History {
    folder: String,
    pub(super) prefix: String,
    base: Vec<Attempt>,
    head: Vec<Attempt>,
    /// Whether a run gave no outcomes. Such a run is not repeated.
    has_gap: bool,
    /// Whether no run of this review has confirmed the first on base.
    is_base_cached: bool,
    /// Whether a run of all tests was repeated. One of some would prove less from then on.
    needs_all: bool,
    /// The id on base of each test whose file was renamed.
    old_ids: HashMap<String, String>,
    /// What the change needs and a box lacks.
    brought_in: Option<String>,
}

/// What is to run again.
pub(super) enum Rerun {
    All,
    /// With what the first run said of them.
    Only(Tests),
}

/// What each run said of one test.
struct Row<'a> {
    id: &'a str,
    base: Vec<&'a Test>,
    head: Vec<&'a Test>,
    is_new: bool,
}

impl Row<'_> {
    fn case(&self, prefix: &str) -> TestCase {
        let outcomes = |tests: &[&Test]| tests.iter().map(|it| it.outcome).collect::<Vec<_>>();
        let mut case = TestCase::new(
            format!("{prefix}{}", self.id),
            &outcomes(&self.base),
            &outcomes(&self.head),
        );
        case.is_new = self.is_new;
        case
    }
}

impl History {
    pub(super) fn new(command: Option<TestCommand>, brought_in: Option<String>) -> Self {
        let (folder, prefix) = command.map(|it| (it.folder, it.prefix)).unwrap_or_default();
        Self { folder, prefix, brought_in, ..Self::default() }
    }

    /// Takes the run of an earlier review as the first on base.
    pub(super) fn recall(&mut self, base: Attempt) {
        (self.base, self.is_base_cached) = (vec![base], true);
    }

    pub(super) fn add(&mut self, side: Side, attempt: Option<Attempt>) {
        let is_partial = attempt.as_ref().is_some_and(|it| it.is_partial);
        self.has_gap |= attempt.is_none();
        self.needs_all |= !is_partial && self.first(side).is_some();
        if side == Side::Old && std::mem::take(&mut self.is_base_cached) {
            // It has the cached outcomes of all that failed on head, or else takes their place.
            if is_partial {
                return;
            }
            self.base.clear();
        }
        if side == Side::Old { &mut self.base } else { &mut self.head }.extend(attempt);
    }

    pub(super) fn follow(&mut self, renames: &Renames) {
        if let (Some(base), Some(head)) = (self.base.first(), self.head.first()) {
            self.old_ids = renames.old_ids(&base.tests, &head.tests);
        }
    }

    pub(super) fn first(&self, side: Side) -> Option<&Attempt> {
        if side == Side::Old { &self.base } else { &self.head }.first()
    }

    /// The tests of the first run on head, each with whether it is new.
    pub(super) fn on_head(&self) -> impl Iterator<Item = (&str, &Test, bool)> {
        self.rows().filter_map(|row| Some((row.id, *row.head.first()?, row.is_new)))
    }

    /// Those of the first run. Where base names each test, an early exit cannot pass for them.
    pub(super) fn outcomes(&self, side: Side) -> Option<impl Iterator<Item = TestOutcome>> {
        let needs_names = self.base.first().is_some_and(Attempt::names_each_test);
        Some(self.first(side)?.outcomes(needs_names))
    }

    /// What `side` must run again. Nothing about a failure on head rests on the cache, so base
    /// comes first there.
    pub(super) fn rerun(&self, side: Side) -> Option<Rerun> {
        let rows =
            Vec::from_iter(self.rows().filter(|row| row.head.iter().any(|it| it.has_failed())));
        let is_unconfirmed = |row: &&Row| self.is_base_cached && !row.base.is_empty();
        let mut due = Vec::from_iter(rows.iter().filter(is_unconfirmed));
        // No rerun can tell whether the change or what a box lacks is the cause.
        if due.is_empty() && !self.has_gap && self.lacked().is_none() {
            due.extend(rows.iter().filter(|row| match (side, row.case("")) {
                (Side::Old, case) => self.base.len() < TestCase::BASE_RUNS && case.is_suspect(),
                (Side::New, case) => {
                    self.head.len() < TestCase::HEAD_RUNS
                        && (case.is_suspect() || case.is_new_and_failing())
                }
            }));
        } else if side == Side::New {
            return None;
        }
        let tests = due.iter().map(|row| {
            let id = if side == Side::Old { self.old_id(row.id) } else { row.id };
            let test =
                self.first(side)?.tests.get(id).filter(|it| !it.is_group && !self.needs_all)?;
            Some((id.to_owned(), test.clone()))
        });
        (!due.is_empty()).then(|| tests.collect::<Option<_>>().map_or(Rerun::All, Rerun::Only))
    }

    /// What only head asked for in vain.
    fn lacked(&self) -> Option<&String> {
        let base = self.base.first()?;
        self.head
            .first()?
            .lacked
            .iter()
            .find(|it| !base.lacked.contains(it))
            .or(self.brought_in.as_ref())
    }

    /// The tests that failed anywhere, or passed on base and did not run on head.
    pub(super) fn notable_cases(&self, head: &Tree) -> Vec<TestCase> {
        let passed = |tests: &[&Test]| {
            tests.iter().any(|it| it.outcome == TestOutcome::Passed && it.counts())
        };
        let notable = self.rows().filter(|row| {
            let has_run = row.head.iter().any(|test| test.outcome != TestOutcome::Skipped);
            let is_lost = passed(&row.base) && !has_run && !self.head.is_empty();
            is_lost || row.base.iter().chain(&row.head).any(|test| test.has_failed())
        });
        let cases = notable.map(|row| {
            let mut case = row.case(&self.prefix);
            if let Some(failed) = row.head.iter().find(|test| test.has_failed()) {
                let is_whole = row.id == TestCase::WHOLE_SUITE;
                // The file that no longer loads says more than the end of the output.
                let unloadable =
                    || self.head.first()?.tests.values().find(|it| it.is_group && it.has_failed());
                let Test { id, failure, .. } =
                    if is_whole { unloadable().unwrap_or(failed) } else { failed };
                case.is_group = failed.is_group || is_whole;
                case.lacked = self.lacked().cloned();
                case.failure.clone_from(&failure.message);
                let mut places = failure.places.iter();
                let place =
                    places.find_map(|(file, line)| Some((head.locate(&self.folder, file)?, *line)));
                let place = place.or_else(|| Some((file_of(id, &self.folder, head)?, None)));
                (case.path, case.line) =
                    place.map_or((None, None), |it| (Some(it.0.clone()), it.1));
            }
            case
        });
        cases.collect()
    }

    fn old_id<'a>(&'a self, id: &'a str) -> &'a str {
        self.old_ids.get(id).map_or(id, String::as_str)
    }

    fn rows(&self) -> impl Iterator<Item = Row<'_>> {
        let renamed = HashSet::<_>::from_iter(self.old_ids.values());
        let of_base =
            self.base.iter().flat_map(|it| it.tests.keys()).filter(|id| !renamed.contains(id));
        let ids: BTreeSet<_> =
            of_base.chain(self.head.iter().flat_map(|it| it.tests.keys())).collect();
        let is_new = self.novelty();
        let named = ids.into_iter().map(move |id| {
            let base =
                Vec::from_iter(self.base.iter().filter_map(|it| it.tests.get(self.old_id(id))));
            let head = Vec::from_iter(self.head.iter().filter_map(|it| it.tests.get(id)));
            Row {
                id,
                is_new: base.is_empty() && head.first().is_some_and(|it| is_new(it)),
                base,
                head,
            }
        });
        let [base, head] = [&self.base, &self.head]
            .map(|all| all.iter().filter_map(|it| it.whole.as_ref()).collect());
        let whole = Row { id: TestCase::WHOLE_SUITE, base, head, is_new: false };
        self.exit_code_counts().then_some(whole).into_iter().chain(named)
    }

    /// Tells of a test without an outcome on base whether the change adds it.
    ///
    /// It may also have been in a file that base could not load, or have failed there under another id.
    fn novelty(&self) -> impl Fn(&Test) -> bool {
        let name = |test: &'_ Test| test.id[name_start(&test.id)..].to_owned();
        let base = self.base.first();
        let failed = Vec::from_iter(
            base.iter().flat_map(|it| it.tests.values()).filter(|it| it.has_failed()),
        );
        let is_whole = base
            .is_some_and(|it| !it.names_no_test() || it.is_itemised && !it.has_failed())
            && !failed.iter().any(|it| it.is_group);
        let failed = HashSet::<_>::from_iter(failed.into_iter().map(name));
        let breaks_a_file = self.head.first().is_some_and(|head| self.is_built_in_part(head));
        move |test| is_whole && !failed.contains(&name(test)) && !(test.is_group && breaks_a_file)
    }

    /// Whether the exit code says something that the named tests do not.
    ///
    /// It does not where head names its tests and base has none yet: those tests are new.
    fn exit_code_counts(&self) -> bool {
        self.base.iter().any(|base| base.names_no_test() && base.has_failed())
            || self.head.iter().any(|head| head.names_no_test() || self.is_built_in_part(head))
    }

    /// Whether tests of base are gone because a file no longer loads. Base has no outcome for the
    /// file itself, so only the exit code can be compared.
    fn is_built_in_part(&self, head: &Attempt) -> bool {
        let Some(base) = self.base.first() else { return false };
        let is_unloadable = |(id, test): (&String, &Test)| {
            test.is_group && test.has_failed() && !base.tests.contains_key(id)
        };
        let renamed = HashSet::<_>::from_iter(self.old_ids.values());
        let is_lost = |(id, test): (&String, &Test)| {
            test.counts() && !head.tests.contains_key(id) && !renamed.contains(id)
        };
        head.tests.iter().any(is_unloadable) && base.tests.iter().any(is_lost)
    }
}

#[cfg(test)]
mod tests {
    use TestOutcome::{Failed, Passed};

    use super::*;

    fn suspects(base: &[Test], head: &[Test]) -> Vec<String> {
        let mut history = History::default();
        for (side, tests) in [(Side::Old, base), (Side::New, head)] {
            let code = tests.iter().any(Test::has_failed).into();
            history.add(side, Some(Attempt::new(tests.into(), code, "").unwrap()));
        }
        history
            .rows()
            .map(|row| row.case(""))
            .filter(TestCase::is_suspect)
            .map(|it| it.id)
            .collect()
    }

    #[test]
    fn namesakes_only_regress_when_more_of_as_many_fail() {
        let suspects = |base: &[_], head: &[_]| {
            let tests = |all: &[_]| all.iter().map(|it| Test::new("t", *it)).collect::<Vec<_>>();
            suspects(&tests(base), &tests(head))
        };
        assert_eq!(suspects(&[Passed, Passed], &[Failed, Passed]), ["t (2 of 2)"]);
        assert!(suspects(&[Passed, Failed], &[Failed, Passed]).is_empty());
        assert!(suspects(&[Passed], &[Failed, Passed]).is_empty());
        assert!(suspects(&[Passed, Failed], &[Failed]).is_empty());
    }

    #[test]
    fn the_first_test_of_a_project_cannot_regress() {
        assert!(suspects(&[], &[Test::new("t", Failed)]).is_empty());
    }

    #[test]
    fn a_file_that_does_not_load_fails_the_suite_only_if_it_costs_tests() {
        let [a, b] = ["a", "b"].map(|id| Test::new(id, Passed));
        let file = Test { is_group: true, ..Test::new("file", Failed) };
        let head = [a.clone(), file];
        assert_eq!(suspects(&[a.clone(), b], &head), ["suite"]);
        assert!(suspects(&[a], &head).is_empty());
    }

    /// How many tests count on head, and whether it looks like a regression.
    fn head_after(base: &[Test], head: &[Test], code: i32, output: &str) -> (usize, bool) {
        let mut history = History::default();
        history.add(Side::Old, Attempt::new(base.into(), 0, "").ok());
        history.add(Side::New, Attempt::new(head.into(), code, output).ok());
        (history.outcomes(Side::New).unwrap().count(), history.rerun(Side::New).is_some())
    }

    #[test]
    fn a_success_that_ran_no_test_is_no_passed_test() {
        let [named, script] = ["adds", "test/a.js"].map(|id| [Test::new(id, Passed)]);
        let empty = [Test { is_group: true, ..Test::new("lib", Passed) }];
        assert_eq!(head_after(&named, &[], 0, "").0, 0);
        assert_eq!(head_after(&named, &script, 0, "").0, 0);
        assert_eq!(head_after(&empty, &empty, 0, "").0, 0);
        assert_eq!(head_after(&[], &[], 0, "TAP version 13\n1..0\n").0, 0);
        assert_eq!(head_after(&script, &script, 0, "").0, 1);
        assert_eq!(head_after(&[], &[], 0, "fine").0, 1);
    }

    #[test]
    fn a_runner_that_finds_no_tests_has_no_failing_one() {
        let head = |output| head_after(&[Test::new("t", Passed)], &[], 1, output);
        assert_eq!(head("== no tests ran in 0.01s =="), (0, false));
        assert_eq!(head("No tests found, exiting with code 1"), (0, false));
        assert_eq!(head("No tests found, exiting with code 0\nError: a"), (1, true));
    }

    #[test]
    fn results_must_agree_with_the_exit_code() {
        assert!(Attempt::new(vec![Test::new("t", Passed)], 1, "").is_err());
        assert!(Attempt::new(vec![Test::new("t", Failed)], 0, "").is_err());
    }
}
