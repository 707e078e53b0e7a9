//! The command line.

use std::io::{self, ErrorKind, Write};
use std::path::PathBuf;

use clap::{CommandFactory, Parser, Subcommand};

use crate::failure::Failure;

const EXAMPLES: &str = "\
Examples:
  werkrevisor-server --config server.toml
  WERKREVISOR_LOG=debug werkrevisor-server --config /etc/werkrevisor/server.toml

Logs go to standard error, as JSON lines unless that is a terminal.
WERKREVISOR_LOG sets their level: error, warn, info (the default), debug or trace.
SIGTERM and SIGINT stop the server in good order. A second signal ends it at once.

Exit codes: 0 stopped in good order, 2 wrong usage or config, 3 the database or the machine failed.";

const COMPLETIONS_EXAMPLES: &str = "\
Examples:
  werkrevisor-server completions bash > /etc/bash_completion.d/werkrevisor-server";

/// Reviews the pull requests of many repositories, and shows the results on a dashboard.
#[derive(Parser)]
#[command(version, after_help = EXAMPLES, args_conflicts_with_subcommands = true)]
pub(crate) struct Cli {
    // Clap requires this unless there is a command.
    #[command(flatten)]
    pub(crate) serve: Option<Args>,
    #[command(subcommand)]
    pub(crate) command: Option<Command>,
}

#[derive(clap::Args)]
pub(crate) struct Args {
    #[arg(long, value_name = "FILE", help = "The host config, with [server] and [[forges]]")]
    pub(crate) config: PathBuf,
}

#[derive(Subcommand)]
pub(crate) enum Command {
    /// Print the completion script for a shell
    #[command(after_help = COMPLETIONS_EXAMPLES)]
    Completions {
        /// The shell that is to load it
        shell: clap_complete::Shell,
    },
}

impl Command {
    pub(crate) fn run(self) -> Result<(), Failure> {
        let Self::Completions { shell } = self;
        let mut script = Vec::new();
        clap_complete::generate(shell, &mut Cli::command(), "werkrevisor-server", &mut script);
        match io::stdout().write_all(&script) {
            Err(error) if error.kind() != ErrorKind::BrokenPipe => Err(Failure::Output(error)),
            _ => Ok(()),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_example_parses() {
        for help in [EXAMPLES, COMPLETIONS_EXAMPLES] {
            for example in help.lines().skip(1).take_while(|line| !line.is_empty()) {
                let words = example.split_whitespace().skip_while(|word| word.contains('='));
                let cli = Cli::try_parse_from(words.take_while(|word| *word != ">")).unwrap();
                assert_ne!(cli.serve.is_some(), cli.command.is_some(), "{example}");
            }
        }
    }
}
