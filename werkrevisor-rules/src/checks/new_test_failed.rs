use werkrevisor_core::checks::{CheckKind, CheckRule, Evidence, Found, TestCase, Weight};
use werkrevisor_core::{ReasonCode, Verdict};

use super::fold::{Hit, fold};
use super::{reports, steady};

const CODE: ReasonCode =
    ReasonCode::new("new_test_failed", Verdict::Orange, "A test that the change adds fails.")
        .explained(
            "Base does not have the test, and it failed three times on head, in the sandbox.\n\
         The test may need something that the sandbox lacks, so this is not RED.\n\
         Fix the code or the test.",
        );

const DETAIL: &str = "The change adds this test, and each run of it failed.";
const NEXT: &str = "fix the code or the test";

pub(super) struct NewTestFailed;

impl CheckRule for NewTestFailed {
    fn check(&self, evidence: Evidence<'_>) -> Vec<Found> {
        let cases = reports::suites(evidence).flat_map(|suite| &suite.cases);
        let hits = cases.filter(|case| is_confirmed(case)).map(|case| {
            let name = steady::name(&case.id);
            let title = if case.is_group {
                format!("the new tests in {name} fail as a whole")
            } else {
                format!("the new test {name} fails")
            };
            let runs = format!("failed {0} of {0} runs on head", case.head.len());
            Hit::new(CheckKind::Tests, title, [runs].into_iter().chain(case.failure.clone()))
                .at(case.path.as_ref(), case.line)
        });
        let hits = fold(hits, "further new tests fail").into_iter();
        hits.map(|hit| hit.weighed(&CODE, Weight::critical(DETAIL, NEXT))).collect()
    }

    fn codes(&self) -> &'static [ReasonCode] {
        &[CODE]
    }
}

pub(super) fn is_confirmed(case: &TestCase) -> bool {
    case.is_new_and_failing() && case.head.len() >= TestCase::HEAD_RUNS
}
