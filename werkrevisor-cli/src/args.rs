//! The options of the commands.

use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};

use clap::{Args, ValueEnum};
use werkrevisor_forge::{GitError, Repository};

#[derive(Args)]
pub(crate) struct DryRunArgs {
    #[command(flatten)]
    pub(crate) repo: RepoArg,
    /// How many first-parent commits to replay
    #[arg(long, value_name = "N", default_value = "100")]
    pub(crate) last: NonZeroUsize,
    /// The newest commit to replay [default: HEAD]
    #[arg(long, value_name = "REV")]
    pub(crate) head: Option<String>,
    #[command(flatten)]
    pub(crate) config: ConfigArg,
    /// A second host config, to list the commits that change colour under it
    #[arg(long, value_name = "FILE")]
    pub(crate) compare: Option<PathBuf>,
    /// The format of the report
    #[arg(long, value_enum, default_value_t)]
    pub(crate) format: PageFormat,
}

#[derive(Args)]
pub(crate) struct ExplainArgs {
    /// A reason code like size_lines, a colour like YELLOW, or the name of one of your own rules
    pub(crate) code: Option<String>,
    #[command(flatten)]
    pub(crate) files: ConfigFiles,
    /// The format of the page
    #[arg(long, value_enum, default_value_t)]
    pub(crate) format: PageFormat,
}

#[derive(Args, Clone)]
pub(crate) struct ConfigFiles {
    #[command(flatten)]
    pub(crate) repo: RepoArg,
    #[command(flatten)]
    pub(crate) config: ConfigArg,
}

#[derive(Args, Clone)]
pub(crate) struct RepoArg {
    /// The repository [default: the current folder]
    #[arg(id = "repo", long = "repo", value_name = "DIR")]
    pub(crate) dir: Option<PathBuf>,
}

impl RepoArg {
    pub(crate) fn open(&self) -> Result<Repository, GitError> {
        Repository::discover(self.dir.as_deref().unwrap_or(Path::new(".")))
    }

    /// `None` if no repository is named and the current folder is in none.
    pub(crate) fn open_if_any(&self) -> Result<Option<Repository>, GitError> {
        match self.open() {
            Err(GitError::NotARepository { .. }) if self.dir.is_none() => Ok(None),
            opened => opened.map(Some),
        }
    }
}

#[derive(Args, Clone)]
pub(crate) struct ConfigArg {
    /// The host config [default: $WERKREVISOR_CONFIG, else werkrevisor/config.toml in your config folder]
    #[arg(id = "config", long = "config", value_name = "FILE")]
    pub(crate) path: Option<PathBuf>,
}

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
pub(crate) enum Format {
    Text,
    Json,
    Markdown,
    Sarif,
}

#[derive(Clone, Copy, Default, PartialEq, Eq, ValueEnum)]
pub(crate) enum PageFormat {
    #[default]
    Text,
    Json,
    Markdown,
}

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
pub(crate) enum FailOn {
    Yellow,
    Orange,
    Red,
    Never,
}

/// The options that are only for a change on this machine.
const LOCAL: [&str; 6] = ["repo", "base", "head", "diff", "staged", "rules_only"];

#[derive(Args)]
pub(crate) struct ReviewArgs {
    #[command(flatten)]
    pub(crate) repo: RepoArg,
    /// What the change would merge into; its .werkrevisor.toml governs [default: the default branch]
    #[arg(long, value_name = "REV")]
    pub(crate) base: Option<String>,
    /// The end of the change [default: HEAD with uncommitted work]
    #[arg(long, value_name = "REV")]
    pub(crate) head: Option<String>,
    /// Review a unified or git diff instead; - is standard input
    #[arg(long, value_name = "FILE", conflicts_with = "head")]
    pub(crate) diff: Option<PathBuf>,
    /// Review what is staged instead, against HEAD and under its .werkrevisor.toml
    #[arg(long, conflicts_with_all = ["base", "head", "diff"])]
    pub(crate) staged: bool,
    /// Call no model, run no check and record no usage, whatever the config says
    #[arg(long, conflicts_with = "print_prompt")]
    pub(crate) rules_only: bool,
    /// Review a pull request on a forge instead [without URL: that of the CI job]
    #[arg(long, value_name = "URL", num_args = 0..=1, default_missing_value = "", conflicts_with_all = LOCAL)]
    pub(crate) pr: Option<String>,
    /// Review what is due of all open pull requests of the repository at this address, for a schedule
    #[arg(long, value_name = "URL", conflicts_with_all = LOCAL, conflicts_with = "pr")]
    pub(crate) open_prs: Option<String>,
    /// Act on the pull request: comment, set statuses, and approve and merge where the config allows
    #[arg(long, conflicts_with_all = LOCAL, conflicts_with = "print_prompt")]
    pub(crate) publish: bool,
    /// Decide the gate again from the remembered result; only a command leads to a review
    #[arg(long, conflicts_with_all = LOCAL)]
    pub(crate) gate_only: bool,
    #[command(flatten)]
    pub(crate) config: ConfigArg,
    /// The format of the report
    #[arg(long, value_enum, default_value_t = Format::Text)]
    pub(crate) format: Format,
    /// Exit with 1 from this colour on
    #[arg(long, value_enum, value_name = "COLOUR", ignore_case = true, default_value_t = FailOn::Orange)]
    pub(crate) fail_on: FailOn,
    /// Append the verdict to this file too, as a line such as GREEN
    #[arg(long, value_name = "FILE", conflicts_with = "print_prompt")]
    pub(crate) verdict_file: Option<PathBuf>,
    /// Print what the review model would be sent, and call nothing
    #[arg(long)]
    pub(crate) print_prompt: bool,
}
