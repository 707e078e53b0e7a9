//! The `werkrevisor` command: it reads the options, asks the host and presents the result.

mod args;
mod calibrate;
mod config;
mod doctor;
mod dry_run;
mod eval;
mod explain;
mod failure;
mod init;
mod input;
mod list_file;
mod output;
mod pull_request;
mod review;

use std::path::Path;
use std::process::ExitCode;

use clap::{CommandFactory, Parser};
use werkrevisor_host::{Host, Recorder};

use crate::args::{Cli, Command};
use crate::failure::Failure;

fn main() -> ExitCode {
    let result = match Cli::parse().command {
        Command::Review(args) => review::run(&args),
        Command::DryRun(args) => dry_run::run(&args),
        Command::Calibrate(args) => calibrate::run(&args),
        Command::Eval(args) => eval::run(&args),
        Command::Doctor(args) => doctor::run(&args),
        Command::Init(repo) => init::run(&repo),
        Command::Config(command) => config::run(&command),
        Command::Explain(args) => explain::run(&args),
        Command::Completions { shell } => print_completions(shell),
    };
    result.unwrap_or_else(|failure| failure.report())
}

fn print_completions(shell: clap_complete::Shell) -> Result<ExitCode, Failure> {
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut Cli::command(), "werkrevisor", &mut script);
    output::print(&String::from_utf8_lossy(&script))?;
    Ok(ExitCode::SUCCESS)
}

/// The host config at `path`, or else the usual one. Its warnings go to standard error.
fn host(path: Option<&Path>) -> Result<Host, Failure> {
    Ok(Host::find(path)?.with_warnings(output::warn))
}

/// Sends the usage records that wait. A runtime is started only if there is a server.
fn deliver(usage: &Recorder) {
    if usage.has_server()
        && let Err(failure) = block_on(usage.deliver())
    {
        output::warn(&failure.to_string());
    }
}

/// Awaits network calls. They only wait, so one thread is enough.
fn block_on<F: Future>(future: F) -> Result<F::Output, Failure> {
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build();
    Ok(runtime.map_err(Failure::Runtime)?.block_on(future))
}
