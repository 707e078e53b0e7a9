//! `werkrevisor eval`

mod commits;
mod defects;
mod report;
mod scoring;
mod trials;

use std::path::PathBuf;
use std::process::ExitCode;

use clap::Args;
use commits::{Clones, Listed};
use trials::{Candidate, try_prompts};
use werkrevisor_core::internal::config::Select;
use werkrevisor_core::{ModelReview, Usd};
use werkrevisor_forge::Comparison;
use werkrevisor_host::Host;

use crate::args::{PageFormat, RepoArg};
use crate::eval::defects::Entry;
use crate::eval::scoring::{Case, Evaluation, SkippedCase, Trial};
use crate::failure::Failure;
use crate::{list_file, output};

const HELP: &str = "\
The list's header names the columns repo, introducing_commit, path, first_line and last_line,
and may name defect and context. A row without path and lines is a clean commit.
Each commit is reviewed once under each config, which costs money.

Examples:
  werkrevisor eval defects.tsv --repos ~/src --config large.toml --config small.toml
  werkrevisor eval defects.tsv --repos ~/src --prompts-only    free, and needs no key

Exit codes:
  0  no review failed
  2  wrong usage, config or list, or no commit of the list is at hand
  3  a review did not complete";

#[derive(Args)]
#[command(after_help = HELP)]
pub(crate) struct EvalArgs {
    /// The list of known defects and clean commits
    defects: PathBuf,
    /// The folder that holds the list's repositories, as owner/name, owner+name or name
    #[arg(long, value_name = "DIR", conflicts_with = "repo")]
    repos: Option<PathBuf>,
    #[command(flatten)]
    repo: RepoArg,
    /// A host config; repeat it to compare several [default: as for review]
    #[arg(long, value_name = "FILE")]
    config: Vec<PathBuf>,
    /// Call nothing; report whether the prompts show each defect's context, and their size
    #[arg(long)]
    prompts_only: bool,
    /// The format of the report
    #[arg(long, value_enum, default_value_t)]
    format: PageFormat,
}

pub(crate) fn run(args: &EvalArgs) -> Result<ExitCode, Failure> {
    let hosts = match args.config.as_slice() {
        [] => vec![crate::runtime::host(None)?],
        paths => {
            paths.iter().map(|path| crate::runtime::host(Some(path))).collect::<Result<_, _>>()?
        }
    };
    let defects = list_file::read(&args.defects, Entry::parse_list)?;
    let clones = match &args.repos {
        Some(dir) => Clones::Below(dir.clone()),
        None => Clones::One(args.repo.open()?),
    };
    let (listed, skipped) = clones.find(defects);
    let plan = Plan { hosts, listed, skipped };

    if args.prompts_only {
        if plan.hosts.iter().any(|host| host.config().excerpt.select == Select::Model) {
            output::warn(
                "nothing is called, so the fixed window stands in for a model's selection",
            );
        }
        let report = plan.carry_out(|host, _| Ok(host.rules()), try_prompts)?;
        output::print_page(args.format, &report, |it| report::prompt_evaluation(&report, it))?;
        return Ok(ExitCode::from(if report.commits.is_empty() { 2 } else { 0 }));
    }
    let mut spent = Usd::ZERO;
    let report = plan.carry_out(Candidate::new, |candidate, listed, comparison| {
        let trial = candidate.try_review(listed, comparison, spent)?;
        spent = spent + trial.cost_usd;
        Ok(trial)
    })?;
    output::print_page(args.format, &report, |medium| report::evaluation(&report, medium))?;
    let mut trials = report.commits.iter().flat_map(|case| &case.trials);
    let has_failed = trials.any(|trial| trial.model_review == ModelReview::Incomplete);
    Ok(ExitCode::from(if report.commits.is_empty() { 2 } else { 3 * u8::from(has_failed) }))
}

struct Plan {
    hosts: Vec<Host>,
    listed: Vec<Listed>,
    skipped: Vec<SkippedCase>,
}

impl Plan {
    /// Tries each commit under each config. All is prepared first, so that a missing key shows
    /// before anything is paid for.
    fn carry_out<P, T: Trial>(
        self,
        prepare: impl Fn(Host, &Listed) -> Result<P, Failure>,
        mut attempt: impl FnMut(P, &Listed, &Comparison) -> Result<T, Failure>,
    ) -> Result<Evaluation<T>, Failure> {
        let Self { hosts, listed, mut skipped } = self;
        let prepare_all = |it: &Listed| {
            hosts.iter().map(|host| prepare(host.for_repository(Some(&it.name)), it)).collect()
        };
        let prepared: Vec<Vec<P>> = listed.iter().map(prepare_all).collect::<Result<_, _>>()?;
        let progress = output::progress_bar(listed.len());
        let mut cases = Vec::new();
        for (it, prepared) in progress.wrap_iter(listed.into_iter().zip(prepared)) {
            match it.repository.replayer().replay(&it.commit) {
                Ok(comparison) => {
                    warn_of_strange_paths(&it, &comparison);
                    let trials = prepared.into_iter().map(|each| attempt(each, &it, &comparison));
                    let trials = trials.collect::<Result<_, _>>()?;
                    let Listed { name, commit, defects, .. } = it;
                    cases.push(Case { repository: name, commit: commit.id, defects, trials });
                }
                Err(error) => skipped.push(SkippedCase {
                    repository: it.name,
                    commit: it.commit.id.to_string(),
                    cause: error.to_string(),
                }),
            }
        }
        progress.finish_and_clear();
        let name =
            |host: &Host| host.file().map_or("defaults".into(), |it| it.display().to_string());
        Ok(Evaluation::new(hosts.iter().map(name).collect(), cases, skipped))
    }
}

/// A mistyped path would look like a defect that every model misses.
fn warn_of_strange_paths(listed: &Listed, comparison: &Comparison) {
    for path in listed.defects.iter().map(|defect| &defect.place.path) {
        if comparison.change.file_named(path).is_none() {
            let (name, commit) = (&listed.name, listed.commit.id.short());
            output::warn(&format!("{name} {commit} does not change {path}; check the list"));
        }
    }
}
