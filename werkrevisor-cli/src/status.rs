//! `werkrevisor status`

use std::fmt::Write;
use std::process::ExitCode;
use std::time::Duration;

use clap::{Args, ValueEnum};
use werkrevisor_core::internal::render::{Palette, outline};
use werkrevisor_core::internal::text::printable;
use werkrevisor_gate::{OpenFinding, Standing};

use crate::args::ConfigArg;
use crate::failure::Failure;
use crate::{output, runtime};

const HELP: &str = "\
It reads the bot's comment with your own token, so [[forges]] needs bot_login. It reviews nothing and writes nothing.
The exit code is 0 whatever it finds, also when the time is up.

Examples:
  werkrevisor status --pr URL
  werkrevisor status --pr URL --wait 900 --format json    returns once the author or an approver has to act, or it is merged";

#[derive(Args)]
#[command(after_help = HELP)]
pub(crate) struct StatusArgs {
    /// The page of the pull request
    #[arg(long, value_name = "URL")]
    pr: String,
    /// Wait up to this long while the bot or CI is at work
    #[arg(long, value_name = "SECONDS", default_value_t = 0)]
    wait: u32,
    #[command(flatten)]
    config: ConfigArg,
    /// The format of the report
    #[arg(long, value_enum, default_value_t = Format::Text)]
    format: Format,
}

#[derive(Clone, Copy, ValueEnum)]
enum Format {
    Text,
    Json,
}

pub(crate) fn run(args: &StatusArgs) -> Result<ExitCode, Failure> {
    let host = runtime::host(args.config.path.as_deref())?;
    let progress = output::spinner("reading the pull request".into());
    let standing =
        runtime::block_on(host.status(&args.pr, Duration::from_secs(args.wait.into())))??;
    progress.finish_and_clear();
    match args.format {
        Format::Text => output::print(&report(&standing, output::palette())),
        Format::Json => output::print_json(&standing),
    }?;
    Ok(ExitCode::SUCCESS)
}

fn report(standing: &Standing, palette: Palette) -> String {
    let Standing { head, verdict, next, reasons, findings, .. } = standing;
    let colour = verdict.map_or("Not reviewed".into(), |it| palette.verdict(it, it.as_str()));
    let actor = format!("Next ({}):", format!("{:?}", next.actor).to_lowercase());
    let mut text = format!(
        "{colour} at commit {}\n{} {}\n",
        printable(head.short()),
        palette.bold(&actor),
        printable(&next.action)
    );
    if !findings.is_empty() {
        let _ = writeln!(text, "\n{}", palette.bold("Findings"));
        text.extend(findings.iter().map(finding));
    }
    let reasons = Vec::from_iter(reasons.iter().filter(|it| !it.repeats_a_finding()));
    if !reasons.is_empty() {
        let _ = writeln!(text, "\n{}", palette.bold("Reasons"));
    }
    for reason in reasons {
        let place = outline::reason_place(reason).map(|it| it + ": ").unwrap_or_default();
        let colour = palette.verdict(reason.verdict, outline::reason_colour(reason.verdict));
        let line = format!("{place}{} [{}]", reason.message, reason.code);
        let _ = writeln!(text, "  {colour}  {}", printable(&line));
    }
    text
}

fn finding(it: &OpenFinding) -> String {
    let severity = it.severity.map_or("earlier".into(), |severity| severity.to_string());
    let lines = it.start_line.zip(it.end_line).map(|(first, last)| match last > first {
        true => format!(":{first}-{last}"),
        false => format!(":{first}"),
    });
    let place = it.path.as_ref().map(|path| format!(" at {path}{}", lines.unwrap_or_default()));
    let state = match (it.held, it.dismissed) {
        (true, _) => ", must be fixed",
        (_, true) => ", dismissed",
        _ => "",
    };
    let headline =
        format!("[{severity}] {}{} (id {}{state})", it.title, place.unwrap_or_default(), it.id);
    let mut below = Vec::from_iter(it.detail.lines().map(str::to_owned));
    below.extend(it.next.iter().map(|next| format!("Suggestion: {next}")));
    if let Some(suggestion) = &it.suggestion {
        below.push("In place of these lines:".into());
        below.extend(suggestion.lines().map(|line| format!("  | {line}")));
    }
    let below = below.iter().map(|line| format!("    {}\n", printable(line)));
    format!("  {}\n{}", printable(&headline), String::from_iter(below))
}
