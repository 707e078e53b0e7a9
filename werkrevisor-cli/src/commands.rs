//! The commands.

mod help;

use clap::{Parser, Subcommand};

use crate::args::{ConfigFiles, DryRunArgs, ExplainArgs, RepoArg, ReviewArgs};

/// A review gate for pull requests: one colour says whether a human is needed, and where.
#[derive(Parser)]
#[command(name = "werkrevisor", version, after_help = help::TOP)]
pub(crate) struct Cli {
    #[command(subcommand)]
    pub(crate) command: Command,
}

#[derive(Subcommand)]
pub(crate) enum Command {
    /// Review one change; without options, the branch and uncommitted work against the default branch
    #[command(after_help = help::REVIEW)]
    Review(ReviewArgs),
    /// Tell where a pull request stands, who acts next, and what to fix
    Status(crate::status::StatusArgs),
    /// Offer review, status and explain to a coding agent, as an MCP server on standard input and output
    #[command(after_help = help::MCP)]
    Mcp(ConfigFiles),
    /// Replay merged history through the rules, to see what they would have said
    #[command(after_help = help::DRY_RUN)]
    DryRun(DryRunArgs),
    /// Find the judge's thresholds from findings that are labelled real or false
    Calibrate(crate::calibrate::CalibrateArgs),
    /// Review commits with known defects, to compare configs by what they find and cost
    Eval(crate::eval::EvalArgs),
    /// Check the config, keys, models and folders, and say what to fix
    Doctor(crate::doctor::DoctorArgs),
    /// Print the branch protection that keeps authors from getting round the gate, or set it
    Protect(crate::protect::ProtectArgs),
    /// Write a first .werkrevisor.toml for the repository
    #[command(after_help = help::INIT)]
    Init(RepoArg),
    /// Check or show the config
    #[command(subcommand, after_help = help::CONFIG)]
    Config(ConfigCommand),
    /// Explain a reason code or a colour, or list all codes
    #[command(after_help = help::EXPLAIN)]
    Explain(ExplainArgs),
    /// Print the completion script for a shell
    #[command(after_help = help::COMPLETIONS)]
    Completions {
        /// The shell that is to load it
        shell: clap_complete::Shell,
    },
}

#[derive(Subcommand)]
pub(crate) enum ConfigCommand {
    /// Report mistakes, and path patterns that match no file
    #[command(after_help = help::CHECK)]
    Check(ConfigFiles),
    /// Print every key with its value and the layer that it comes from
    #[command(after_help = help::SHOW)]
    Show(ConfigFiles),
    /// Print the JSON schema, for editors
    #[command(after_help = help::SCHEMA)]
    Schema,
}
