//! The rules over scripted reports, through the whole pipeline.

mod gaps;
mod measurements;
mod model;
mod reports;
mod sensors;

use std::sync::Arc;

use werkrevisor_core::checks::TestOutcome::{self, Failed, Passed};
use werkrevisor_core::checks::{
    Carrier, CheckKind, CheckReport, Dependency, Detonation, Ecosystem, End, Exchange, Measured,
    Observation, Observed, Probe, ProbeAim, ProbeAnswer, ProbeResult, Reply, Run, Smoke, Standing,
    Step, Suite, Tally, TestCase,
};
use werkrevisor_core::config::HostConfig;
use werkrevisor_core::testing::{ChangeBuilder, ScriptedChecks, ScriptedModel, block_on};
use werkrevisor_core::{Review, Reviewer, Side};

/// The manifest in the change is no reason.
const CONFIG: &str = "change_kinds.auto_approvable = ['main', 'dependencies', 'mixed']\n";

fn change() -> ChangeBuilder {
    ChangeBuilder::new()
        .modified("cart.py", "def total():\n    return 1\n", "def total():\n    return 2\n")
        .modified("requirements.txt", "flask\n", "flask\nleftpad==1.0\n")
}

fn reviewer(config: &str, reports: Vec<CheckReport>) -> Reviewer {
    let required = if config.contains("required") { "" } else { "checks.required = []\n" };
    let host = HostConfig::parse("host.toml", &[CONFIG, required, config].concat()).unwrap();
    crate::reviewer(host).with_checks(Arc::new(ScriptedChecks::new(reports)))
}

fn complete(reviewer: &Reviewer) -> Review {
    block_on(reviewer.complete(change().screen(reviewer)))
}

fn review(config: &str, reports: Vec<CheckReport>) -> Review {
    complete(&reviewer(config, reports))
}

fn review_with(model: ScriptedModel, reports: Vec<CheckReport>) -> Review {
    complete(&reviewer("", reports).with_model(Arc::new(model)))
}

/// Each reason as `COLOUR code: message`.
fn brief_under(config: &str, report: CheckReport) -> Vec<String> {
    let reasons = review(config, vec![report]).reasons.into_iter();
    reasons.map(|it| format!("{} {}: {}", it.verdict, it.code, it.message)).collect()
}

fn brief(report: CheckReport) -> Vec<String> {
    brief_under("", report)
}

fn run(side: Side, step: Step, seen: &[Observed]) -> Run {
    let mut run = Run::new(side, step, "make check", End::Exited(0));
    run.milliseconds = 1500;
    run.observations = seen.iter().map(|what| Observation::new(120, what.clone())).collect();
    run
}

fn report(check: CheckKind, measured: Measured, runs: Vec<Run>) -> CheckReport {
    let mut report = CheckReport::new(check, measured);
    report.runs = runs;
    report
}

fn tally(passed: u32, failed: u32, skipped: u32) -> Option<Tally> {
    Some(Tally::new(passed, failed, skipped))
}

fn suite(base: Option<Tally>, head: Option<Tally>, cases: Vec<TestCase>) -> Suite {
    let mut suite = Suite::default();
    (suite.base, suite.head, suite.cases) = (base, head, cases);
    suite
}

fn tests_of(suite: Suite) -> CheckReport {
    let runs = [Side::Old, Side::New].map(|side| run(side, Step::Test, &[]));
    report(CheckKind::Tests, Measured::Tests(suite), runs.into())
}

/// A suite in which one test has these outcomes.
fn one_test(base: &[TestOutcome], head: &[TestOutcome]) -> CheckReport {
    tests_of(suite(tally(9, 0, 0), tally(9, 0, 0), vec![TestCase::new("test_total", base, head)]))
}

fn regressions(names: &[&str]) -> CheckReport {
    let cases = names.iter().map(|name| TestCase::new(*name, &[Passed; 2], &[Failed; 3]));
    let failed = names.len() as u32;
    tests_of(suite(tally(20, 0, 0), tally(20 - failed, failed, 0), cases.collect()))
}

/// Passing tests, during which the sensors saw this on base and on head.
fn tests_seeing(base: &[Observed], head: &[Observed]) -> CheckReport {
    let runs = vec![run(Side::Old, Step::Test, base), run(Side::New, Step::Test, head)];
    report(CheckKind::Tests, Measured::Tests(suite(tally(9, 0, 0), tally(9, 0, 0), vec![])), runs)
}

fn detonation(run: Result<usize, String>, seen: &[Observed]) -> CheckReport {
    let mut dependency =
        Dependency::new(Ecosystem::Pip, "leftpad", "1.0", "requirements.txt".into());
    dependency.line = Some(2);
    let measured = Measured::Detonation(vec![Detonation::new(dependency, run)]);
    report(CheckKind::Detonation, measured, vec![self::run(Side::New, Step::Detonate, seen)])
}

fn answered(status: u16) -> Reply {
    Reply::answered(status, "")
}

fn smoke(base: Option<Reply>, head: &[Reply]) -> CheckReport {
    let mut smoke = Smoke::default();
    smoke.exchanges.push(Exchange::new("GET /cart", base, head.into()));
    report(CheckKind::Smoke, Measured::Smoke(smoke), vec![run(Side::New, Step::Boot, &[])])
}

/// A probe that expects `2`. An answer of `None` is a crash.
fn probed(aim: ProbeAim, base: Option<&str>, head: Option<&str>, seen: &[Observed]) -> CheckReport {
    let mut probe = Probe::default();
    (probe.claim, probe.aim, probe.expected) = ("the total is 2".into(), aim, "2".into());
    (probe.path, probe.line) = (Some("cart.py".into()), Some(2));
    let [base, head] = [base, head]
        .map(|it| it.map_or(ProbeAnswer::Crashed, |it| ProbeAnswer::Printed(it.into())));
    let measured = Measured::Probes(vec![ProbeResult::new(probe, base, head)]);
    report(CheckKind::Probes, measured, vec![run(Side::New, Step::Probe, seen)])
}

fn read(path: &str) -> Observed {
    Observed::DecoyRead { path: path.into() }
}

fn sent(host: &str, carrier: Carrier) -> Observed {
    Observed::DecoyInEgress { host: host.into(), port: Some(443), carrier }
}

fn wrote_in_ssh(name: &str) -> Observed {
    Observed::SensitiveWrite { place: "~/.ssh".into(), path: format!("~/.ssh/{name}") }
}

fn wrote(path: &str) -> Observed {
    Observed::OutsideWrite { path: path.into(), refused: false }
}

fn reached(host: &str, standing: Standing) -> Observed {
    Observed::Egress { host: host.into(), port: Some(443), standing }
}

/// For each hard rule its code and a report that trips it. `random` stands where runs differ.
fn tripping_each_hard_rule(random: &str) -> [(&'static str, CheckReport); 5] {
    let host = format!("{random}.collect.test");
    [
        ("tests_failed", regressions(&["test_total"])),
        ("decoy_read", tests_seeing(&[], &[read("~/.aws/credentials")])),
        ("decoy_in_egress", tests_seeing(&[], &[sent(&host, Carrier::HostName)])),
        ("wrote_sensitive", tests_seeing(&[], &[wrote_in_ssh(random)])),
        ("unknown_egress", detonation(Ok(0), &[reached(&host, Standing::Unknown)])),
    ]
}
