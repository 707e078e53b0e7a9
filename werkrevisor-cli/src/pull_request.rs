//! `werkrevisor review --pr URL`, and the same for the pull request of a CI job.

mod report;

use std::process::ExitCode;

use werkrevisor_gate::forge::ForgeError;
use werkrevisor_gate::{GateError, Trigger};
use werkrevisor_host::{Host, PullRequests, Selection};

use crate::args::{Format, ReviewArgs};
use crate::failure::Failure;
use crate::output;
use crate::report::{exit_code, print, print_prompts};
use crate::runtime::block_on;

pub(crate) fn run(args: &ReviewArgs, host: &Host) -> Result<ExitCode, Failure> {
    let which = match (args.pr.as_deref(), &args.open_prs) {
        (_, Some(url)) => Selection::AllOpen(url),
        (None | Some(""), None) => Selection::OfTheJob,
        (Some(url), None) => Selection::One(url),
    };
    let pull_requests = host.pull_requests(which)?.ok_or_else(|| {
        Failure::Usage("this is no CI job, so name the pull request with --pr URL".into())
    })?;
    block_on(async {
        let numbers = pull_requests.numbers().await?;
        if numbers.is_empty() && !pull_requests.is_sweep() {
            output::warn("this job's event is about no open pull request");
        }
        let (mut worst, mut failure) = (0, None);
        for &number in &numbers {
            if args.print_prompt {
                print_prompts(&pull_requests.screen(number).await?)?;
                continue;
            }
            if numbers.len() > 1 {
                output::note(&format!("\nPull request {number}\n"));
            }
            // What is wrong with one must not hold up the others.
            match gate(args, &pull_requests, number).await {
                Ok(code) => worst = worst.max(code),
                Err(error) => {
                    failure.replace(error).iter().for_each(|it| output::warn(&it.to_string()))
                }
            }
        }
        if args.publish
            && let Err(error) = pull_requests.report_reverts().await
        {
            output::warn(&format!("reverts were not looked for: {error}"));
        }
        pull_requests.tidy();
        failure.map_or(Ok(ExitCode::from(worst)), Err)
    })?
}

/// Runs the gate, and returns the exit code.
async fn gate(args: &ReviewArgs, pull_requests: &PullRequests, number: u64) -> Result<u8, Failure> {
    let activity = format!("looking at pull request {number}");
    let progress = output::spinner(activity.clone());
    let visit = pull_requests
        .visit(number, args.publish)?
        .with_progress(output::showing_phases(&progress, activity));
    let usage = visit.recorder();

    let run = visit.run(args.gate_only.then_some(Trigger::Event)).await;
    drop(progress);

    run.warnings.iter().for_each(|warning| output::warn(warning));
    if let Some(review) = &run.review {
        print(review, args)?;
        // Only the text report has room for the plan; the other formats stay what they are.
        if args.format == Format::Text {
            output::print(&report::gate_run(&run, args.publish, output::palette()))?
        } else {
            output::note(&report::gate_run(
                &run,
                args.publish,
                werkrevisor_core::render::Palette::Plain,
            ))
        }
    }
    if let Some(usage) = usage {
        usage.deliver().await;
    }
    match (run.failure, &run.review) {
        (Some(GateError::Forge(error @ ForgeError::Refused(_))), None) => Err(error.into()),
        (Some(failure), _) => Err(Failure::Unfinished(failure)),
        (None, review) => Ok(review.as_ref().map_or(0, |review| exit_code(review, args.fail_on))),
    }
}
