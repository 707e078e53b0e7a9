//! `werkrevisor review`

use std::fs::File;
use std::io::Write;
use std::process::ExitCode;

use werkrevisor_core::internal::config::{Config, Mode};
use werkrevisor_core::{ModelReview, Review, Screening, Verdict, render};

use crate::args::{FailOn, Format, ReviewArgs};
use crate::failure::Failure;
use crate::{input, output, pull_request};

pub(crate) fn run(args: &ReviewArgs) -> Result<ExitCode, Failure> {
    let host = crate::host(args.config.path.as_deref())?;
    if args.pr.is_some() || args.publish || args.gate_only {
        return pull_request::run(args, &host);
    }
    let input = input::load(args)?;
    let host = host.for_repository(input.repository.as_deref());
    if args.rules_only {
        let review = host.rules().screen(input.change, input.source).into_review();
        print(&review, args)?;
        return Ok(exit_code(&review, args.fail_on).into());
    }
    if args.print_prompt {
        print_prompts(&host.rules().screen(input.change, input.source))?;
        return Ok(ExitCode::SUCCESS);
    }
    let reviewer = host.reviewer(host.disk_cache(input.checkout.as_deref()))?;
    let usage = host.recorder(input.repository.as_deref(), None)?;

    let mut screening = reviewer.screen(input.change, input.source);
    if let Some(usage) = &usage {
        screening = screening.with_ledger(usage.clone());
    }
    let review = match activity(host.config()) {
        Some(activity) => {
            let _progress = output::spinner(activity);
            crate::block_on(reviewer.complete(screening))?
        }
        None => screening.into_review(),
    };
    usage.iter().for_each(|usage| usage.record(&review));
    print(&review, args)?;
    usage.iter().for_each(|usage| crate::deliver(usage));
    Ok(exit_code(&review, args.fail_on).into())
}

/// What a review waits for, if anything.
fn activity(config: &Config) -> Option<String> {
    let model = config.llm.model.as_ref().filter(|_| config.engine.mode != Mode::Rules);
    let checks = config.sandbox.enabled.then(|| "the checks are running".to_owned());
    let parts = model.map(|model| format!("{model} is reviewing")).into_iter().chain(checks);
    parts.reduce(|first, second| format!("{first}, and {second}"))
}

pub(crate) fn print(review: &Review, args: &ReviewArgs) -> Result<(), Failure> {
    match args.format {
        Format::Text => output::print(&render::terminal(review, output::palette())),
        Format::Markdown => output::print(&render::markdown(review)),
        Format::Sarif => output::print(&render::sarif(review, &werkrevisor_rules::reason_codes())),
        Format::Json => output::print(&render::json(review)),
    }?;
    let Some(path) = &args.verdict_file else { return Ok(()) };
    let file = File::options().create(true).append(true).open(path);
    let written = file.and_then(|mut file| writeln!(file, "{}", review.verdict));
    written.map_err(|error| Failure::Write { path: path.clone(), error })
}

pub(crate) fn print_prompts(screening: &Screening) -> Result<(), Failure> {
    let prompts = werkrevisor_host::prompts(&screening.request());
    if prompts.is_empty() {
        output::warn("there is nothing to show a model, or nothing fits [llm] max_input_tokens");
    } else if screening.why_no_model() == Some(ModelReview::Skipped) {
        output::warn("the rules stop this change, so a review would not send this prompt");
    }
    for (number, prompt) in (1..).zip(&prompts) {
        if prompts.len() > 1 {
            output::print(&format!("=== call {number} of {} ===\n", prompts.len()))?;
        }
        output::print(&prompt.to_string())?;
    }
    Ok(())
}

pub(crate) fn exit_code(review: &Review, fail_on: FailOn) -> u8 {
    let fails = match fail_on {
        FailOn::Yellow => review.verdict >= Verdict::Yellow,
        FailOn::Orange => review.verdict >= Verdict::Orange,
        FailOn::Red => review.verdict >= Verdict::Red,
        FailOn::Never => false,
    };
    if review.has_error() { 3 } else { u8::from(fails) }
}
