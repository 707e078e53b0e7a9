//! When the checks run, and what the model may add to them.

use std::borrow::Cow;

use super::*;
use crate::checks::{
    CheckKind, CheckReport, End, Evidence, Found, HardRule, Measured, Probe, Remark, Run, Step,
    Weight,
};
use crate::testing::ScriptedChecks;
use crate::{CallFailure, Claim, render};

fn report(output: &str) -> CheckReport {
    let mut report = CheckReport::new(CheckKind::Probes, Measured::Probes(Vec::new()));
    let run = Run::new(Side::New, Step::Probe, "sh", End::Exited(0));
    report.runs.push(Run { output: output.into(), ..run });
    report
}

fn quiet() -> ScriptedModel {
    ScriptedModel::reporting(Vec::new())
}

/// The review, the probes of each request to the runner, and the number of calls to the model.
fn checked(
    reviewer: Reviewer,
    change: ChangeBuilder,
    model: ScriptedModel,
) -> (Review, Vec<usize>, usize) {
    let (checks, model) = (Arc::new(ScriptedChecks::new(vec![report("")])), Arc::new(model));
    let reviewer = reviewer.with_checks(checks.clone()).with_model(model.clone());
    let review = block_on(reviewer.complete(change.screen(&reviewer)));
    (review, checks.requests().iter().map(|it| it.probes.len()).collect(), model.calls())
}

fn remark(weight: Weight) -> Remark {
    Remark::new(CheckKind::Probes, "the total is off".into(), "printed 3".into(), weight)
}

fn remarked(remarks: Vec<Remark>) -> Review {
    checked(reviewer(&[]), change(), quiet().remarking(Ok(remarks))).0
}

#[test]
fn nothing_runs_after_red_or_error_by_the_rules_or_on_an_empty_change() {
    for (colour, change) in [
        (Verdict::Red, change()),
        (Verdict::Error, change()),
        (Verdict::Green, ChangeBuilder::new()),
    ] {
        let (review, requests, calls) = checked(reviewer(&[colour]), change, quiet());
        assert_eq!((review.execution, requests.len(), calls), (Execution::Skipped, 0, 0));
        assert!(render::markdown(&review).contains("so no check ran"));
    }
    let (review, requests, calls) = checked(reviewer(&[Verdict::Yellow]), change(), quiet());
    assert_eq!((review.execution, requests.len(), calls), (Execution::Ran, 1, 3));
}

#[test]
fn probes_are_bounded_and_need_a_repository_and_code() {
    let probes = |config: &str, change| {
        let host = HostConfig::parse("", config).unwrap();
        let model = quiet().proposing(Ok(vec![Probe::default(); 9]));
        checked(Reviewer::new(host, Vec::new(), Arc::new(KeepAll)), change, model).1
    };
    assert_eq!(probes("sandbox.max_probes = 2", change()), [2]);
    assert_eq!(probes("sandbox.max_probes = 0", change()), [0]);
    assert_eq!(probes("", change().diff_only()), [0]);
    for path in ["Cargo.lock", "README.md"] {
        assert_eq!(probes("", ChangeBuilder::new().added(path, "x\n")), [0]);
    }
}

#[test]
fn a_failed_call_for_probes_or_the_reading_is_never_green() {
    for (failure, code) in [
        (CallFailure::Failed("down".into()), codes::MODEL_FAILED),
        (CallFailure::OverBudget("spent".into()), codes::BUDGET_EXHAUSTED),
    ] {
        for model in [quiet().proposing(Err(failure.clone())), quiet().remarking(Err(failure))] {
            let review = checked(reviewer(&[]), change(), model).0;
            assert_eq!((review.verdict, review.checks.len()), (code.verdict, 1));
            assert!(review.reasons[0].is(&code));
        }
    }
}

#[test]
fn a_remark_is_at_most_orange_and_an_info_has_no_reason() {
    for (weight, verdict, code) in [
        (Weight::critical("why", "fix it"), Verdict::Orange, Some("check_critical")),
        (Weight::warn("look"), Verdict::Yellow, Some("check_warning")),
        (Weight::Info, Verdict::Green, None),
    ] {
        let review = remarked(vec![remark(weight)]);
        assert_eq!((review.verdict, review.findings[0].claim), (verdict, None));
        assert_eq!(review.reasons.first().map(|reason| reason.code.as_str()), code);
    }
}

#[test]
fn remarks_are_placed_and_bounded_and_the_weightiest_stay() {
    let at = |line| Remark {
        path: Some("a.py".into()),
        line: Some(line),
        ..remark(Weight::warn("look"))
    };
    let long = Remark { title: "x".repeat(9000), ..remark(Weight::critical("why", "fix it")) };
    let findings =
        remarked([vec![remark(Weight::Info); 50], vec![at(1), at(7), long]].concat()).findings;
    assert!(findings.len() == 10 && findings[0].title.len() < 500);
    assert_eq!(findings[0].severity, Severity::Critical);
    assert_eq!([0, 1, 2].map(|index| findings[index].unplaced), [false, false, true]);
}

#[test]
fn long_criticals_do_not_crowd_each_other_out_of_a_comment() {
    let long = |number| Remark {
        title: format!("defect {number}."),
        ..remark(Weight::critical("why ".repeat(400), "fix it"))
    };
    let comment = render::internal::markdown_details(
        &remarked((0..10).map(long).collect()),
        6000,
        render::internal::NO_LINKS,
    );
    assert!((0..10).all(|number| comment.contains(&format!("defect {number}."))), "{comment}");
}

#[test]
fn the_review_model_cannot_give_a_severity_of_the_checks() {
    for severity in [Severity::Info, Severity::Critical] {
        let review =
            review(&[], ScriptedModel::reporting(vec![finding(severity, "Bug", "a.py", 1)]));
        assert_eq!(
            (review.verdict, review.findings[0].severity),
            (Verdict::Yellow, Severity::Medium)
        );
    }
}

/// Trips on whatever the first command printed.
struct Echo;

impl CheckRule for Echo {
    fn check(&self, evidence: Evidence<'_>) -> Vec<Found> {
        let output = evidence.reports[0].runs[0].output.clone();
        let rule = HardRule::new("echo", Claim::Malice, "", "");
        vec![rule.tripped(CheckKind::Probes, "it printed".into(), output, "why", "fix it")]
    }
}

#[test]
fn a_secret_in_a_report_reaches_neither_a_rule_nor_the_review_and_sarif_has_the_claim() {
    struct Hiding;
    impl Redactor for Hiding {
        fn redact<'a>(&self, text: &'a str) -> Cow<'a, str> {
            text.replace("hunter2", "[REDACTED]").into()
        }
    }
    let reviewer = Reviewer::new(HostConfig::default(), Vec::new(), Arc::new(Hiding))
        .with_check_rules([Box::new(Echo) as _])
        .with_checks(Arc::new(ScriptedChecks::new(vec![report("key hunter2")])));
    let review = block_on(reviewer.complete(change().screen(&reviewer)));
    assert_eq!(review.checks, [report("key [REDACTED]")]);
    let json = serde_json::to_string(&review).unwrap();
    assert!(!json.contains("hunter2"));
    assert_eq!(serde_json::from_str::<Review>(&json).unwrap(), review);

    let sarif: serde_json::Value = render::sarif(&review, &[]).parse().unwrap();
    let [result] = &sarif["runs"][0]["results"].as_array().unwrap()[..] else { panic!("{sarif}") };
    assert_eq!(
        (&result["ruleId"], &result["properties"]["claim"]),
        (&"echo".into(), &"malice".into())
    );
    assert_eq!(
        result["message"]["text"],
        "it printed (critical): why Evidence: key [REDACTED]. Next: fix it"
    );
}
