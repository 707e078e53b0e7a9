//! What the new and changed tests prove.

use werkrevisor_core::checks::{CheckKind, CheckRule, Evidence, Found};
use werkrevisor_core::internal::text::count;
use werkrevisor_core::{ReasonCode, Verdict};

use super::fold::Hit;
use super::{reports, steady};

const CODE: ReasonCode = ReasonCode::new(
    "tests_prove_nothing",
    Verdict::Green,
    "No new or changed test fails without the change.",
)
.explained(
    "Main code changed, and the head's new and changed tests were run over the base's code. None failed there.\n\
     That is fine for a refactoring. For a fix or a feature, add a test that fails without it.",
);

pub(super) struct NewTests;

impl CheckRule for NewTests {
    fn check(&self, evidence: Evidence<'_>) -> Vec<Found> {
        let findings = reports::suites(evidence).flat_map(|suite| {
            let proof = suite.failing_over_base.map(|failing| match failing {
                0 => {
                    let title = "no new or changed test fails over the base's code";
                    Found::hint(&CODE, CheckKind::Tests, title.into())
                }
                _ => {
                    let line = format!(
                        "{} passed on head and failed there",
                        count(failing as usize, "test")
                    );
                    Hit::new(CheckKind::Tests, "the head's tests ran over the base's code", [line])
                        .info()
                }
            });
            let skipped = suite.new_and_skipped.iter().map(|id| steady::name(id));
            let skipped = Hit::of_any(CheckKind::Tests, "new tests were skipped", skipped);
            proof.into_iter().chain(skipped.map(Hit::info))
        });
        findings.collect()
    }

    fn codes(&self) -> &'static [ReasonCode] {
        &[CODE]
    }
}
