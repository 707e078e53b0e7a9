use werkrevisor_core::checks::{CheckKind, CheckRule, Evidence, Found, HardRule, TestCase};
use werkrevisor_core::{Claim, ReasonCode};

use super::fold::{Hit, fold};
use super::{reports, steady};

const RULE: HardRule = HardRule::new(
    "tests_failed",
    Claim::Correctness,
    "A test passes on base and fails on head.",
    "The test passed twice on the merge base and failed three times on the head, in the sandbox.\n\
     Where the runner names no tests, its exit code stands for the whole suite.\n\
     A flaky test is a warning, and a failure that base shares is an info.\n\
     Fix the code, or the test if the new behaviour is meant. An approver can lift the reason.",
);

const DETAIL: &str = "Each run on base passed and each run on head failed, in the same sandbox. So the change is the cause, and not chance.";
const NEXT: &str = "fix the code, or the test if the new behaviour is meant";

pub(super) struct TestsFailed;

impl CheckRule for TestsFailed {
    fn check(&self, evidence: Evidence<'_>) -> Vec<Found> {
        let cases = reports::suites(evidence).flat_map(|suite| &suite.cases);
        let hits = cases.filter(|case| case.is_regression()).map(|case| {
            let title = match case.id.as_str() {
                TestCase::WHOLE_SUITE => "the test suite passes on base and fails on head".into(),
                id => format!("the test {} passes on base and fails on head", steady::name(id)),
            };
            let (base, head) = (case.base.len(), case.head.len());
            let runs =
                format!("passed {base} of {base} runs on base, failed {head} of {head} on head");
            let failure = case.failure.iter().flat_map(|failure| failure.lines());
            let failure = failure.filter(|line| !line.trim().is_empty()).map(str::to_owned);
            Hit::new(CheckKind::Tests, title, [runs].into_iter().chain(failure))
                .at(case.path.as_ref(), case.line)
        });
        let hits = fold(hits, "further tests pass on base and fail on head");
        hits.into_iter().map(|hit| hit.tripping(&RULE, DETAIL, NEXT)).collect()
    }

    fn codes(&self) -> &'static [ReasonCode] {
        const { &[RULE.code()] }
    }
}
