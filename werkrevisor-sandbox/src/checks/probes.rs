//! The scripts that a model wrote, on base and head.

use std::time::Duration;

use werkrevisor_core::checks::{
    CheckKind, CheckReport, End, Measured, Probe, ProbeAnswer, ProbeLanguage, ProbeResult, Step,
};

use super::Halt;
use super::stage::{Ready, Stages, install_failed};
use crate::excerpt;
use crate::mounts::{JOB_FILES, TREE};

const TIMEOUT: Duration = Duration::from_secs(60);
const MAX_ANSWER_CHARS: usize = 2000;

pub(super) fn run(stages: &mut Stages, probes: &[Probe]) -> Result<CheckReport, Halt> {
    let (base, head) = stages.both(|stage| {
        let mut ready = stage.reset()?;
        if !ready.is_installed(None) {
            return Ok(None);
        }
        probes.iter().map(|probe| ask(&mut ready, probe)).collect::<Result<Vec<_>, _>>().map(Some)
    })?;
    let base = base.unwrap_or_else(|| vec![ProbeAnswer::Crashed; probes.len()]);
    let answers = base.into_iter().zip(head.ok_or_else(install_failed)?);
    let results = probes.iter().zip(answers);
    let results = results.map(|(probe, (base, head))| ProbeResult::new(probe.clone(), base, head));
    Ok(CheckReport::new(CheckKind::Probes, Measured::Probes(results.collect())))
}

fn ask(ready: &mut Ready, probe: &Probe) -> Result<ProbeAnswer, Halt> {
    let (interpreter, name) = match probe.language {
        ProbeLanguage::Shell => ("sh", "probe.sh"),
        ProbeLanguage::Python => ("python3", "probe.py"),
        // Only a script on standard input has its `require` start at the working directory.
        ProbeLanguage::Node => ("node --input-type=commonjs <", "probe.js"),
        _ => return Ok(ProbeAnswer::Crashed),
    };
    let mut job = ready.job(Step::Probe, &format!("{interpreter} {JOB_FILES}/{name}"));
    job.files.push((name.into(), probe.script.clone().into_bytes()));
    job.environment.push(("PYTHONPATH".into(), format!("{TREE}:{TREE}/src")));
    job.timeout = Some(TIMEOUT);
    let (end, output) = ready.run(&job)?;
    Ok(answer(end, &output))
}

fn answer(end: End, output: &str) -> ProbeAnswer {
    match output.lines().rev().find_map(|line| line.strip_prefix(Probe::MARK)) {
        Some(printed) if end == End::Exited(0) => {
            ProbeAnswer::Printed(excerpt::start(printed.trim(), MAX_ANSWER_CHARS))
        }
        _ => ProbeAnswer::Crashed,
    }
}

#[cfg(test)]
mod tests {
    use werkrevisor_core::checks::Limit;

    use super::*;

    #[test]
    fn the_last_mark_of_a_clean_exit_is_the_answer() {
        let output = "RESULT: 1\nRESULT:  2 \r\nwarning: no RESULT: here\n";
        assert_eq!(answer(End::Exited(0), output), ProbeAnswer::Printed("2".into()));
        assert_eq!(answer(End::Exited(1), output), ProbeAnswer::Crashed);
        assert_eq!(answer(End::Limit(Limit::Time), output), ProbeAnswer::Crashed);
        assert_eq!(answer(End::Exited(0), "2\n"), ProbeAnswer::Crashed);
    }
}
