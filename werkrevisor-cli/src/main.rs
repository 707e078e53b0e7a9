//! The `werkrevisor` command: it reads the options, asks the host and presents the result.

mod args;
mod calibrate;
mod commands;
mod config;
mod doctor;
mod dry_run;
mod eval;
mod explain;
mod failure;
mod init;
mod input;
mod list_file;
mod mcp;
mod output;
mod page;
mod protect;
mod pull_request;
mod report;
mod review;
mod runtime;
mod sheet;
mod status;

use std::process::ExitCode;

use clap::{CommandFactory, Parser};

use crate::commands::{Cli, Command};
use crate::failure::Failure;

/// The allocator of musl is slow, most of all on several threads.
#[cfg(target_env = "musl")]
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> ExitCode {
    let result = match Cli::parse().command {
        Command::Review(args) => review::run(&args),
        Command::Status(args) => status::run(&args),
        Command::Mcp(files) => mcp::run(&files),
        Command::Protect(args) => protect::run(&args),
        Command::DryRun(args) => dry_run::run(&args),
        Command::Calibrate(args) => calibrate::run(&args),
        Command::Eval(args) => eval::run(&args),
        Command::Doctor(args) => doctor::run(&args),
        Command::Init(repo) => init::run(&repo),
        Command::Config(command) => config::run(&command),
        Command::Explain(args) => explain::run(&args),
        Command::Completions { shell } => print_completions(shell),
    };
    result.unwrap_or_else(|failure| {
        output::to_stderr("error", &failure.to_string());
        failure.exit_code()
    })
}

fn print_completions(shell: clap_complete::Shell) -> Result<ExitCode, Failure> {
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut Cli::command(), "werkrevisor", &mut script);
    output::print(&String::from_utf8_lossy(&script))?;
    Ok(ExitCode::SUCCESS)
}
