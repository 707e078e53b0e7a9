//! `werkrevisor review`

use std::process::ExitCode;

use werkrevisor_core::Review;
use werkrevisor_core::internal::config::{Config, Mode};
use werkrevisor_host::Host;

use crate::args::ReviewArgs;
use crate::failure::Failure;
use crate::input::Input;
use crate::report::{REVIEW_FAILED, exit_code, print, print_prompts};
use crate::{input, output, pull_request};

pub(crate) fn run(args: &ReviewArgs) -> Result<ExitCode, Failure> {
    let host = crate::runtime::host(args.config.path.as_deref())?;
    if args.pr.is_some() || args.open_prs.is_some() || args.publish || args.gate_only {
        return pull_request::run(args, &host);
    }
    let input = input::load(args)?;
    if args.print_prompt {
        if let Some(limit) = input.change.exceeded {
            output::warn(&format!(
                "the change has more than {limit}, so there is no prompt; split it"
            ));
            return Ok(ExitCode::from(REVIEW_FAILED));
        }
        let host = host.for_repository(input.repository.as_deref());
        print_prompts(&host.rules().screen(input.change, input.source))?;
        return Ok(ExitCode::SUCCESS);
    }
    of(&host, input, args.rules_only, |review| {
        print(review, args)?;
        Ok(exit_code(review, args.fail_on).into())
    })
}

/// Reviews `input`, and has the review presented before its usage record is sent.
pub(crate) fn of<T>(
    host: &Host,
    input: Input,
    rules_only: bool,
    present: impl FnOnce(&Review) -> Result<T, Failure>,
) -> Result<T, Failure> {
    let host = host.for_repository(input.repository.as_deref());
    if rules_only {
        return present(&host.rules().screen(input.change, input.source).into_review());
    }
    let reviewer = host.reviewer(host.disk_cache(input.checkout.as_deref()))?;
    let usage = host.recorder(input.repository.as_deref(), None)?;

    let mut screening = reviewer.screen(input.change, input.source);
    if let Some(usage) = &usage {
        screening = screening.with_ledger(usage.clone());
    }
    let review = match activity(host.config()) {
        Some(activity) => {
            let spinner = output::spinner(activity.clone());
            screening.progress_mut().listen(output::showing_phases(&spinner, activity));
            crate::runtime::block_on(reviewer.complete(screening))?
        }
        None => screening.into_review(),
    };
    usage.iter().for_each(|usage| usage.record(&review));
    let presented = present(&review)?;
    usage.iter().for_each(|usage| crate::runtime::deliver(usage));
    Ok(presented)
}

/// What a review waits for, if anything.
fn activity(config: &Config) -> Option<String> {
    let model = if config.engine.mode != Mode::Rules { config.llm.model.as_ref() } else { None };
    let checks = config.sandbox.enabled.then(|| "the checks are running".to_owned());
    let parts = model.map(|model| format!("{model} is reviewing")).into_iter().chain(checks);
    let lookups = || config.dependencies.lookups.then(|| "packages are being looked up".to_owned());
    parts.reduce(|first, second| format!("{first}, and {second}")).or_else(lookups)
}
