//! What `--help` says below the options. Two spaces part an example from its meaning.

pub(super) const TOP: &str = "\
Examples:
  werkrevisor review     this branch against the default branch; needs no config and no key
  werkrevisor dry-run    what the rules would have said about the last 100 commits
  werkrevisor init       a first config for this repository";

pub(super) const REVIEW: &str = "\
Examples:
  werkrevisor review                              this branch, with uncommitted work
  werkrevisor review --base HEAD~1 --head HEAD    the last commit
  werkrevisor review --staged --rules-only        the next commit, at no cost
  git diff main... | werkrevisor review --diff -  a diff
  werkrevisor review --pr URL --publish           a pull request, and act on it

Exit codes:
  0  the verdict is below --fail-on
  1  the verdict is at or above --fail-on
  2  wrong usage, config or input
  3  the review did not complete";

pub(super) const MCP: &str = "\
No tool can approve, dismiss, lift or write to a forge.

Examples:
  werkrevisor mcp    the command to register with your agent";

pub(super) const DRY_RUN: &str = "\
Each commit is reviewed against its first parent, under that parent's .werkrevisor.toml.

Examples:
  werkrevisor dry-run --last 500
  werkrevisor dry-run --compare .werkrevisor.toml    what today's file would have changed";

pub(super) const INIT: &str = "\
A file that exists is never overwritten.

Examples:
  werkrevisor init
  werkrevisor init --repo ../shop";

pub(super) const CONFIG: &str = "\
Examples:
  werkrevisor config check
  werkrevisor config show --config host.toml";

pub(super) const CHECK: &str = "\
Examples:
  werkrevisor config check                       your host config and the repository's file
  werkrevisor config check --config host.toml    another host config instead";

pub(super) const SHOW: &str = "\
Examples:
  werkrevisor config show
  werkrevisor config show --repo ../shop --config host.toml";

pub(super) const SCHEMA: &str = "\
Examples:
  werkrevisor config schema > werkrevisor.schema.json";

pub(super) const EXPLAIN: &str = "\
Examples:
  werkrevisor explain               every code
  werkrevisor explain size_lines    what one means, and what to do
  werkrevisor explain YELLOW        what a colour means, and which codes give it";

pub(super) const COMPLETIONS: &str = "\
The folder must exist, and for zsh be in $fpath.

Examples:
  werkrevisor completions bash > ~/.local/share/bash-completion/completions/werkrevisor
  werkrevisor completions zsh > ~/.zfunc/_werkrevisor
  werkrevisor completions fish > ~/.config/fish/completions/werkrevisor.fish";

#[cfg(test)]
mod tests {
    use clap::{Command, CommandFactory, Parser};

    use crate::commands::Cli;

    fn check_examples(command: &Command, call: &str) {
        let help = command.get_after_help().map(ToString::to_string).unwrap_or_default();
        let examples = help.lines().skip_while(|line| *line != "Examples:").skip(1);
        let examples: Vec<_> = examples.take_while(|line| !line.is_empty()).collect();
        assert!(!examples.is_empty(), "{call} has no example");
        for example in examples {
            let start = example.find(call).unwrap_or_else(|| panic!("not {call}: {example}"));
            let words = example[start..].split(' ').take_while(|word| !matches!(*word, "" | ">"));
            assert_eq!(
                Cli::try_parse_from(words).err().map(|it| it.to_string()),
                None,
                "{example}"
            );
        }
        for below in command.get_subcommands() {
            check_examples(below, &format!("{call} {}", below.get_name()));
        }
    }

    #[test]
    fn every_command_has_examples_that_parse() {
        check_examples(&Cli::command(), "werkrevisor");
    }
}
