//! Reports on standard output, progress on standard error.

use std::io::{self, ErrorKind, Write};
use std::time::Duration;
use werkrevisor_core::checks::Phase;

use anstream::{AutoStream, ColorChoice};
use indicatif::{ProgressBar, ProgressStyle};
use serde::Serialize;
use werkrevisor_core::internal::render::{Palette, json_document};

use crate::args::PageFormat;
use crate::failure::Failure;
use crate::page::Medium;

/// Colours only on a terminal, and not with `NO_COLOR`.
pub(crate) fn palette() -> Palette {
    match AutoStream::choice(&io::stdout()) {
        ColorChoice::Never => Palette::Plain,
        _ => Palette::Ansi,
    }
}

/// Writes `text` to standard output. A reader that has left, like `head`, is no failure.
pub(crate) fn print(text: &str) -> Result<(), Failure> {
    let mut stdout = AutoStream::always(io::stdout().lock());
    match stdout.write_all(text.as_bytes()).and_then(|()| stdout.flush()) {
        Err(error) if error.kind() != ErrorKind::BrokenPipe => Err(Failure::Output(error)),
        _ => Ok(()),
    }
}

pub(crate) fn print_json(value: &impl Serialize) -> Result<(), Failure> {
    print(&json_document(value))
}

/// Prints `value` as JSON, or else as `page` renders it.
pub(crate) fn print_page(
    format: PageFormat,
    value: &impl Serialize,
    page: impl Fn(Medium) -> String,
) -> Result<(), Failure> {
    match format {
        PageFormat::Text => print(&page(Medium::Terminal(palette()))),
        PageFormat::Markdown => print(&page(Medium::Markdown)),
        PageFormat::Json => print_json(value),
    }
}

/// Writes our own text to standard error.
pub(crate) fn note(text: &str) {
    let _ = io::stderr().write_all(text.as_bytes());
}

pub(crate) fn warn(text: &str) {
    to_stderr("warning", text);
}

pub(crate) fn to_stderr(level: &str, text: &str) {
    // There is nowhere left to report a failure of standard error.
    let _ = writeln!(io::stderr(), "{level}: {}", werkrevisor_rules::fit_for_terminal(text));
}

/// A bar of `steps`, on a terminal only.
pub(crate) fn progress_bar(steps: usize) -> ProgressBar {
    ProgressBar::new(steps as u64)
}

/// Has `spinner` name each phase of the checks after `activity`, without keeping it on the screen.
pub(crate) fn showing_phases(spinner: &ProgressBar, activity: String) -> impl Fn(Phase) + use<> {
    let spinner = spinner.downgrade();
    move |phase| {
        if let Some(spinner) = spinner.upgrade() {
            spinner.set_message(format!("{activity}: {phase}"));
        }
    }
}

/// Shows `message` with the time that has passed, on a terminal only. Dropping it clears it.
pub(crate) fn spinner(message: String) -> ProgressBar {
    let style = ProgressStyle::with_template("{spinner} {msg} ({elapsed})");
    let spinner = ProgressBar::new_spinner()
        .with_style(style.unwrap_or_else(|_| ProgressStyle::default_spinner()))
        .with_message(message);
    if !spinner.is_hidden() {
        spinner.enable_steady_tick(Duration::from_millis(120));
    }
    spinner
}
