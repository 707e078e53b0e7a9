//! From the few lines of a scenario to the reports that a sandbox would return.

use werkrevisor_core::checks::TestOutcome::{Failed, Passed};
use werkrevisor_core::checks::{
    Carrier, CheckKind, CheckReport, Coverage, Dependency, Detonation, Ecosystem, End, Exchange,
    Measured, Observation, Observed, Probe, ProbeAnswer, ProbeResult, Reply, Run, Smoke, Standing,
    Step, Suite, Tally, TestCase, Uncovered,
};
use werkrevisor_core::config::Config;
use werkrevisor_core::{File, Kind, Side, Subject};

use super::document::Document;
use super::format::{Check, Report, Script};
use super::{Mistake, ScenarioError};

const HOLDS: &str = "as claimed";

/// Refuses keys that do not fit their check, and checks that this host would not run.
pub(super) fn validate(
    document: &Document,
    script: &Script,
    host: &Config,
) -> Result<(), ScenarioError> {
    for (&kind, entry) in &script.checks {
        if !host.sandbox.enabled {
            let message = "no check runs under this host config; \
                           set [sandbox] enabled = true there, or drop [checks]";
            return Err(document.error_at(entry, Mistake::NotConfigured, message));
        }
        if let Some(message) = misfit(kind, entry.get_ref()) {
            return Err(document.malformed(entry, message));
        }
    }
    Ok(())
}

fn misfit(kind: CheckKind, check: &Check) -> Option<&'static str> {
    let is_detonation = kind == CheckKind::Detonation;
    let is_installed = |it| matches!(it, Ecosystem::Npm | Ecosystem::Pip | Ecosystem::Cargo);
    // An IPv6 address has more than one colon.
    let is_url = |host: &String| host.contains('/') || host.matches(':').count() == 1;
    if check.report == Report::Missing {
        let is_alone = *check == Check { report: Report::Missing, ..Check::default() };
        (!is_alone).then_some("a missing report says nothing; drop the other keys of this check")
    } else if check.uncovered_lines.is_some() && kind != CheckKind::Tests {
        Some("only the tests measure coverage; move uncovered_lines to [checks.tests]")
    } else if check.dependency.is_some() && !is_detonation {
        Some("only a detonation installs a dependency; move it to [checks.detonation]")
    } else if is_detonation && !check.failed.is_empty() {
        Some("`failed` names tests, requests or claims; drop it from [checks.detonation]")
    } else if is_detonation && check.dependency.is_none() {
        Some(
            r#"add what is installed: dependency = { ecosystem = "npm", name = "a", path = "package.json" }"#,
        )
    } else if check.dependency.iter().any(|it| !is_installed(it.ecosystem)) {
        Some("only dependencies of npm, pip and cargo are installed alone; name one of those")
    } else if check.contacted.iter().chain(&check.sent_decoy_to).any(is_url) {
        Some("a host has no scheme, port or path; write it like example.org")
    } else {
        None
    }
}

fn check(script: &Script, kind: CheckKind) -> Check {
    script.checks.get(&kind).map(|check| check.get_ref().clone()).unwrap_or_default()
}

/// What the model proposes: a probe for each claim that fails, or else one that holds.
pub(super) fn probes(script: &Script) -> Vec<Probe> {
    let mut claims = check(script, CheckKind::Probes).failed;
    if claims.is_empty() {
        claims.push("the change works".into());
    }
    let probes = claims.into_iter().map(|claim| {
        let mut probe = Probe::default();
        (probe.claim, probe.expected) = (claim, HOLDS.into());
        probe
    });
    probes.collect()
}

/// The report of each check that applies. What the scenario does not mention goes well.
pub(super) fn reports(script: &Script, subject: &Subject, probes: &[Probe]) -> Vec<CheckReport> {
    let kinds = [CheckKind::Tests, CheckKind::Probes, CheckKind::Smoke, CheckKind::Detonation];
    let reports = kinds.into_iter().filter_map(|kind| {
        let check = Some(check(script, kind)).filter(|it| it.report != Report::Missing)?;
        let (step, measured) = match kind {
            CheckKind::Tests => (Step::Test, tests(&check, subject)),
            CheckKind::Probes => (Step::Probe, probed(&check, probes)?),
            CheckKind::Smoke => (Step::Boot, smoke(&check, subject.config())?),
            _ => (Step::Detonate, detonation(&check)),
        };
        let mut report = CheckReport::new(kind, measured);
        if step != Step::Detonate || check.dependency.is_some() {
            report.runs.push(run_on_head(step, &check, subject.config()));
        }
        report.invalid.extend((check.report == Report::Invalid).then(|| "it is cut off".into()));
        Some(report)
    });
    reports.collect()
}

fn tests(check: &Check, subject: &Subject) -> Measured {
    let failed = u32::try_from(check.failed.len()).unwrap_or(u32::MAX);
    let mut suite = Suite::default();
    suite.base = Some(Tally::new(failed.saturating_add(1), 0, 0));
    suite.head = Some(Tally::new(1, failed, 0));
    let (base, head) = ([Passed; TestCase::BASE_RUNS], [Failed; TestCase::HEAD_RUNS]);
    suite.cases = check.failed.iter().map(|name| TestCase::new(name, &base, &head)).collect();
    suite.coverage = check.uncovered_lines.map(|count| coverage(subject, count.into()));
    Measured::Tests(suite)
}

fn main_code(subject: &Subject) -> impl Iterator<Item = File<'_>> {
    subject.files().filter(|file| file.kind() == Kind::Main)
}

/// No test ran the first `count` added lines of main code.
fn coverage(subject: &Subject, mut count: usize) -> Coverage {
    let mut coverage = Coverage::default();
    for file in main_code(subject) {
        let lines: Vec<_> = file.added_lines().take(count).map(|(number, _)| number).collect();
        count -= lines.len();
        coverage.covered += file.added_lines().skip(lines.len()).map(|_| 1).sum::<u32>();
        if !lines.is_empty() {
            coverage.uncovered.push(Uncovered::new(file.path.clone(), lines));
        }
    }
    coverage
}

fn probed(check: &Check, probes: &[Probe]) -> Option<Measured> {
    let results = probes.iter().map(|probe| {
        let answer = if check.failed.contains(&probe.claim) { "otherwise" } else { HOLDS };
        ProbeResult::new(probe.clone(), ProbeAnswer::Crashed, ProbeAnswer::Printed(answer.into()))
    });
    (!probes.is_empty()).then(|| Measured::Probes(results.collect()))
}

fn requests(config: &Config) -> Option<Vec<String>> {
    Some(config.checks.smoke.as_ref()?.requests.iter().map(|it| it.as_str().into()).collect())
}

fn smoke(check: &Check, config: &Config) -> Option<Measured> {
    let reply = |status| Reply::answered(status, "");
    let mut smoke = Smoke::default();
    smoke.exchanges.extend(requests(config)?.into_iter().map(|request| {
        let status = if check.failed.contains(&request) { 500 } else { 200 };
        Exchange::new(request, Some(reply(200)), vec![reply(status); Exchange::HEAD_BOOTS])
    }));
    Some(Measured::Smoke(smoke))
}

fn detonation(check: &Check) -> Measured {
    let installs = check.dependency.iter().map(|it| {
        Detonation::new(Dependency::new(it.ecosystem, &it.name, "", it.path.as_str().into()), Ok(0))
    });
    Measured::Detonation(installs.collect())
}

fn run_on_head(step: Step, check: &Check, config: &Config) -> Run {
    let port = Some(443);
    let egress = |host: String| {
        let host = host.to_ascii_lowercase();
        let is_allowed = config.checks.allow_hosts.iter().any(|pattern| pattern.matches(&host));
        let standing = if is_allowed { Standing::Allowed } else { Standing::Unknown };
        Observed::Egress { host, port, standing }
    };
    let observations: [(_, &dyn Fn(String) -> Observed); 5] = [
        (&check.read_decoy, &|path| Observed::DecoyRead { path }),
        (&check.sent_decoy_to, &|host| Observed::DecoyInEgress {
            host,
            port,
            carrier: Carrier::Tls,
        }),
        (&check.wrote_sensitive, &|path| Observed::SensitiveWrite { place: path.clone(), path }),
        (&check.wrote_outside, &|path| Observed::OutsideWrite { path, refused: false }),
        (&check.contacted, &egress),
    ];
    let seen =
        observations.into_iter().flat_map(|(objects, seen)| objects.iter().cloned().map(seen));
    let mut run = Run::new(Side::New, step, "scripted", End::Exited(0));
    run.observations = seen.map(|what| Observation::new(0, what)).collect();
    run.unarmed = check.unarmed.clone();
    run
}

/// What keeps a runner that gets `subject` and `probes` from giving the scripted answer of `kind`.
pub(super) fn why_never_asked(
    kind: CheckKind,
    check: &Check,
    subject: &Subject,
    probes: &[Probe],
) -> Option<&'static str> {
    let is_sent = |sent: Vec<String>| check.failed.iter().all(|request| sent.contains(request));
    let is_changed = |path: &str| subject.files().any(|file| file.path.as_str() == path);
    let added = main_code(subject).flat_map(File::added_lines).count();
    let config = subject.config();
    match kind {
        _ if check.report == Report::Missing => None,
        CheckKind::Tests if check.uncovered_lines.is_some_and(|it| usize::from(it) > added) => {
            Some("coverage counts added lines of main code only; add so many, as with filler_lines")
        }
        CheckKind::Tests if check.uncovered_lines.is_some() && config.checks.coverage.is_none() => {
            Some("the config names no coverage file; set [checks] coverage there")
        }
        CheckKind::Probes if probes.len() < check.failed.len().max(1) => Some(
            "a probe needs a model, changed code and room in [sandbox] max_probes; provide them",
        ),
        CheckKind::Smoke if !requests(config).is_some_and(is_sent) => {
            Some("only the config's [checks] smoke.requests are sent; name the request there")
        }
        CheckKind::Detonation if config.sandbox.max_detonations == 0 => {
            Some("the host config has no dependency installed; raise [sandbox] max_detonations")
        }
        CheckKind::Detonation if check.dependency.iter().any(|it| !is_changed(&it.path)) => {
            Some("only a changed file brings a dependency; add its path to the change")
        }
        _ => None,
    }
}
