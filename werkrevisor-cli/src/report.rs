//! How a review leaves the command: as a report, a prompt or an exit code.

use std::fs::File;
use std::io::Write;

use werkrevisor_core::{ModelReview, Review, Screening, Verdict, render};

use crate::args::{FailOn, Format, ReviewArgs};
use crate::failure::Failure;
use crate::output;

/// The exit code of an ERROR.
pub(crate) const REVIEW_FAILED: u8 = 3;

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
    if review.has_error() { REVIEW_FAILED } else { u8::from(fails) }
}
