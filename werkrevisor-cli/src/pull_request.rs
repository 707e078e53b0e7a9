//! `werkrevisor review --pr URL`, and the same for the pull request of a CI job.

use std::process::ExitCode;
use std::sync::Arc;

use jiff::Timestamp;
use werkrevisor_core::forge::ForgeError;
use werkrevisor_core::gate::{Gate, GateError, GateStore, Trigger};
use werkrevisor_core::render;
use werkrevisor_forge::{Connection, FileStore, Hosted, Job, SignedStore};

use crate::args::{Format, ReviewArgs};
use crate::failure::Failure;
use crate::host_config::{Host, environment};
use crate::usage::Recorder;
use crate::{block_on, output, review};

pub(crate) fn run(args: &ReviewArgs, host: &Host) -> Result<ExitCode, Failure> {
    let job = Job::detect(&environment);
    let forges = host.layers().forges();
    let forges = job.as_ref().map_or_else(|| forges.to_vec(), |job| job.with_own_forge(forges));
    let url = args.pr.as_deref().filter(|url| !url.is_empty());
    let (hosted, number) = match (url, &job) {
        (Some(url), _) => {
            Hosted::of_pull_request(url, &forges).map(|(hosted, number)| (hosted, Some(number)))?
        }
        (None, Some(job)) => (job.repository(&forges)?, None),
        (None, None) => {
            return Err(Failure::Usage(
                "this is no CI job, so name the pull request with --pr URL".into(),
            ));
        }
    };
    let host = host.for_repository(Some(&hosted.repository));
    let connection = hosted.connect(&environment, &host.mirrors_dir()?)?;
    let target =
        Target { args, host: &host, hosted: &hosted, connection: &connection, job: job.as_ref() };
    block_on(async {
        let numbers = match (number, &job) {
            (None, Some(job)) => job.pull_requests(&*connection.forge).await?,
            (number, _) => Vec::from_iter(number),
        };
        if numbers.is_empty() {
            output::warn("this job's event is about no open pull request");
        }
        let mut worst = 0;
        for number in numbers {
            worst = worst.max(if args.print_prompt {
                target.print_prompts(number).await?
            } else {
                target.gate(number).await?
            });
        }
        Ok(ExitCode::from(worst))
    })?
}

struct Target<'a> {
    args: &'a ReviewArgs,
    host: &'a Host,
    hosted: &'a Hosted,
    connection: &'a Connection,
    job: Option<&'a Job>,
}

impl Target<'_> {
    /// Runs the gate, and returns the exit code.
    async fn gate(&self, number: u64) -> Result<u8, Failure> {
        let Self { args, host, connection, .. } = self;
        let (reviewer, store) = (host.reviewer(None)?, self.store(number)?);
        let usage =
            Recorder::open(host, Some(self.hosted.repository.clone()), Some(number))?.map(Arc::new);

        let mut gate = Gate::new(
            &reviewer,
            &*connection.forge,
            &*connection.mirror,
            &*store,
            Timestamp::now(),
        );
        gate.publish = args.publish;
        gate.ledger = usage.clone().map(|usage| usage as _);
        if let Some(job) = self.job {
            (gate.trigger, gate.own_checks, gate.merge_group) =
                (job.trigger, job.own_checks.clone(), job.merge_group.clone());
        }
        if args.gate_only {
            gate.trigger = Trigger::Event;
        }
        let progress = output::spinner(format!("looking at pull request {number}"));
        let run = gate.run(number).await;
        drop(progress);

        run.warnings.iter().for_each(|warning| output::warn(warning));
        if let Some(review) = &run.review {
            usage.iter().filter(|_| run.is_new).for_each(|usage| usage.record(review));
            review::print(review, args)?;
            let plan = render::gate_run(&run, args.publish, output::palette());
            // Only the text report has room for the plan; the other formats stay what they are.
            if args.format == Format::Text {
                output::print(&plan)?
            } else {
                output::note(&render::gate_run(&run, args.publish, render::Palette::Plain))
            }
        }
        if let Some(usage) = &usage {
            usage.deliver().await;
        }
        match (run.failure, &run.review) {
            (Some(GateError::Forge(error @ ForgeError::Refused(_))), None) => Err(error.into()),
            (Some(failure), _) => Err(Failure::Unfinished(failure)),
            (None, review) => {
                Ok(review.as_ref().map_or(0, |review| review::exit_code(review, args.fail_on)))
            }
        }
    }

    fn store(&self, number: u64) -> Result<Box<dyn GateStore>, Failure> {
        if let Some(variable) = &self.host.config().gate.state_key_env {
            return Ok(Box::new(SignedStore::new(variable, self.hosted, &environment)?));
        }
        if self.job.is_some() && self.args.publish {
            output::warn(
                "the gate's state is kept on this machine; unless the next job runs here too, set [gate] state_key_env",
            );
        }
        let store = FileStore::new(&Host::state_dir()?, self.hosted);
        Ok(Box::new(if self.args.publish { store.exclusive(number)? } else { store }))
    }

    async fn print_prompts(&self, number: u64) -> Result<u8, Failure> {
        let pull_request = self.connection.forge.pull_request(number).await?;
        let (change, source) = self.connection.mirror.change(&pull_request).await?;
        review::print_prompts(&self.host.rules().screen(pull_request.describing(change), source))?;
        Ok(0)
    }
}
