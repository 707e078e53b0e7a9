//! Prints the verdict on the diff on standard input: `git diff | cargo run`.

use std::error::Error;
use std::io;
use std::process::ExitCode;

use consumer::NoDebugPrints;
use werkrevisor_rules::{HostConfig, Verdict, reviewer};

fn main() -> Result<ExitCode, Box<dyn Error>> {
    let diff = io::read_to_string(io::stdin())?;
    let review = reviewer(HostConfig::default()).with_rule(NoDebugPrints).review_diff(diff)?;
    println!("{}", review.verdict);
    for reason in &review.reasons {
        println!("{}: {}", reason.code, reason.message);
    }
    Ok(if review.verdict < Verdict::Orange { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}
