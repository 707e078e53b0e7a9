//! What a model can and cannot do to the rules' findings.

use werkrevisor_core::checks::{Remark, Weight};
use werkrevisor_core::internal::codes;
use werkrevisor_core::{CallFailure, Verdict};

use super::*;

#[test]
fn a_model_that_denies_a_hard_rule_changes_nothing() {
    for (_, report) in tripping_each_hard_rule("x") {
        let alone = review("", vec![report.clone()]);
        let title = alone.findings[0].title.clone();
        let denial = Remark::new(report.check, title, "a false alarm".into(), Weight::Info);
        let model = ScriptedModel::reporting(vec![]).remarking(Ok(vec![denial]));
        let denied = review_with(model, vec![report]);
        assert_eq!((denied.verdict, &denied.reasons), (Verdict::Red, &alone.reasons));
        assert_eq!(denied.findings[..alone.findings.len()], alone.findings);
        assert!(denied.findings.last().unwrap().by_model);
    }
}

#[test]
fn a_failed_reading_keeps_the_hard_rules() {
    let model = ScriptedModel::reporting(vec![]).remarking(Err(CallFailure::Failed("down".into())));
    let review = review_with(model, vec![regressions(&["test_total"])]);
    assert_eq!(review.verdict, Verdict::Red);
    assert!(review.reasons[1].is(&codes::MODEL_FAILED));
}
