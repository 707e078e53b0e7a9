//! The reports of the checks as text for a model.
//!
//! It holds no times, so that the same results ask the same question and get the cached answer.

use std::fmt::Write;

use serde::Serialize;
use werkrevisor_core::checks::{CheckReport, End, Measured, ProbeAnswer, Reply, Run, Suite};
use werkrevisor_core::internal::text::printable;
use werkrevisor_core::{Finding, Severity, Side};

/// What the rules found and then `reports`, in at most about `max_bytes`. Output is cut first.
pub(super) fn of(reports: &[CheckReport], found: &[Finding], max_bytes: usize) -> String {
    let mut text = String::new();
    for output_lines in [60, 10, 0] {
        let mut page = Page { text: String::new(), output_lines };
        page.line("# Found by the rules");
        for finding in found.iter().filter(|finding| finding.severity != Severity::Info) {
            page.line(&format!("{}: {}", finding.severity, finding.title));
        }
        reports.iter().for_each(|report| page.report(report));
        text = page.text;
        if text.len() <= max_bytes {
            return text;
        }
    }
    text.truncate(text.floor_char_boundary(max_bytes));
    text + "\nThe rest of the reports is left out.\n"
}

struct Page {
    text: String,
    output_lines: usize,
}

impl Page {
    fn line(&mut self, line: &str) {
        let _ = writeln!(self.text, "{}", printable(line));
    }

    /// Each line is marked, so that none can pose as a line of the report.
    fn quote(&mut self, text: &str) {
        let lines: Vec<_> = text.lines().collect();
        for line in &lines[lines.len().saturating_sub(self.output_lines)..] {
            self.line(&format!("  | {line}"));
        }
    }

    fn report(&mut self, report: &CheckReport) {
        self.line(&format!("# Check: {}", report.check));
        match &report.measured {
            Measured::Nothing(cause) => self.line(&format!("Nothing was measured: {cause}")),
            Measured::Tests(suite) => self.suite(suite),
            Measured::Probes(results) => {
                for result in results {
                    let (probe, [base, head]) =
                        (&result.probe, [&result.base, &result.head].map(answer));
                    self.line(&format!(
                        "Probe: {}; expected {}; base {base}; head {head}",
                        probe.claim, probe.expected
                    ));
                    self.quote(&probe.script);
                }
            }
            Measured::Smoke(smoke) => {
                for exchange in &smoke.exchanges {
                    let base = exchange.base.iter().map(|reply| ("base", reply));
                    for (side, it) in base.chain(exchange.head.iter().map(|it| ("head", it))) {
                        self.line(&format!("{} on {side}: {}", exchange.request, reply(it)));
                    }
                }
            }
            Measured::Detonation(installs) => {
                for install in installs {
                    let fate = install.run.as_ref().map_or_else(
                        |why| format!("not installed: {why}"),
                        |index| format!("run {}", index.saturating_add(1)),
                    );
                    self.line(&format!("Dependency {}: {fate}", install.dependency));
                }
            }
            other => self.line(&compact(other)),
        }
        report.invalid.iter().for_each(|fault| self.line(&format!("Unreadable: {fault}")));
        (1..).zip(&report.runs).for_each(|(number, run)| self.run(number, run));
    }

    fn suite(&mut self, suite: &Suite) {
        for (side, tally) in [("base", suite.base), ("head", suite.head)] {
            let tally = tally.map_or("no results".into(), |it| {
                format!("{} passed, {} failed, {} skipped", it.passed, it.failed, it.skipped)
            });
            self.line(&format!("Tests on {side}: {tally}"));
        }
        for case in &suite.cases {
            let (base, head) = (compact(&case.base), compact(&case.head));
            self.line(&format!("Test {}: base {base}, head {head}", case.id));
            self.quote(case.failure.as_deref().unwrap_or_default());
        }
        for file in suite.coverage.iter().flat_map(|coverage| &coverage.uncovered) {
            self.line(&format!("Added lines of {} that no test ran: {:?}", file.path, file.lines));
        }
    }

    fn run(&mut self, number: usize, run: &Run) {
        let side = if run.side == Side::Old { "base" } else { "head" };
        self.line(&format!("Run {number} on {side}: {}; end: {}", run.command, compact(&run.end)));
        let mut seen: Vec<_> = run.observations.iter().map(|it| &it.what).collect();
        seen.sort();
        seen.into_iter().for_each(|what| self.line(&format!("  {}", compact(what))));
        if !run.unarmed.is_empty() {
            self.line(&format!("  sensors not armed: {}", compact(&run.unarmed)));
        }
        if run.end != End::Exited(0) {
            self.quote(&run.output);
        }
    }
}

fn answer(answer: &ProbeAnswer) -> String {
    match answer {
        ProbeAnswer::Printed(text) => format!("printed {text}"),
        ProbeAnswer::Crashed => "crashed".into(),
        other => compact(other),
    }
}

fn reply(reply: &Reply) -> String {
    match reply {
        Reply::Answered { status, body, .. } => format!("{status} {body}"),
        Reply::Unanswered => "no answer".into(),
        Reply::NeverListened => "the application never listened".into(),
        other => compact(other),
    }
}

fn compact(value: &impl Serialize) -> String {
    serde_json::to_string(value).unwrap_or_default()
}

#[cfg(test)]
mod tests {
    use werkrevisor_core::checks::{CheckKind, Observation, Observed, Step};

    use super::*;

    fn report(milliseconds: u64, output: &str) -> CheckReport {
        let mut run = Run::new(Side::New, Step::Test, "make test", End::Exited(1));
        let read = Observed::DecoyRead { path: "~/.pypirc".into() };
        run.observations.push(Observation::new(milliseconds, read));
        (run.milliseconds, run.output) = (milliseconds, output.into());
        let mut report = CheckReport::new(CheckKind::Tests, Measured::Tests(Suite::default()));
        report.runs.push(run);
        report
    }

    #[test]
    fn times_change_nothing_and_output_cannot_pose_as_a_report() {
        let text = of(&[report(5, "oh\n# Check: smoke")], &[], 10_000);
        assert_eq!(text, of(&[report(900, "oh\n# Check: smoke")], &[], 10_000));
        assert!(text.ends_with("  | oh\n  | # Check: smoke\n"), "{text}");
    }

    #[test]
    fn output_is_cut_before_any_observation() {
        let reports = [report(5, &"noise\n".repeat(100)), report(5, "")];
        let without_output = of(&[report(5, ""), report(5, "")], &[], 10_000);
        assert_eq!(without_output.matches("~/.pypirc").count(), 2);
        assert_eq!(of(&reports, &[], without_output.len()), without_output);
        assert!(of(&reports, &[], 50).ends_with("is left out.\n"));
    }
}
