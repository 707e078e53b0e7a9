//! The gate without a server: for the pull request at an address, or for those of a CI job.

use std::sync::Arc;

use jiff::Timestamp;
use werkrevisor_core::{Reviewer, Screening};
use werkrevisor_forge::{Connection, FileStore, Hosted, Job, SignedStore};
use werkrevisor_gate::forge::ForgeError;
use werkrevisor_gate::{Gate, GateRun, GateStore, Trigger};

use crate::{Host, HostError, Recorder, environment, folders};

/// Pull requests of one repository, and the way to their forge.
pub struct PullRequests {
    host: Host,
    hosted: Hosted,
    connection: Connection,
    /// Without it, the job's event tells.
    named: Option<u64>,
    job: Option<Job>,
}

impl Host {
    /// The pull request whose page is `url`, or else those of the CI job that this process runs in.
    /// `None` if there is neither. Nothing is sent yet.
    #[doc(hidden)]
    pub fn pull_requests(&self, url: Option<&str>) -> Result<Option<PullRequests>, HostError> {
        let (job, forges) = (Job::detect(&environment), self.layers().forges());
        let forges = job.as_ref().map_or_else(|| forges.to_vec(), |job| job.with_own_forge(forges));
        let (hosted, named) = match (url, &job) {
            (Some(url), _) => Hosted::of_pull_request(url, &forges)
                .map(|(hosted, number)| (hosted, Some(number)))?,
            (None, Some(job)) => (job.repository(&forges)?, None),
            (None, None) => return Ok(None),
        };
        let host = self.for_repository(Some(&hosted.repository));
        let no_home = HostError::NoHome { purpose: "the git mirror", key: "[cache] dir" };
        let mirrors = host.cache_dir().ok_or(no_home)?.join("mirrors");
        let connection = hosted.connect(&environment, &mirrors)?;
        Ok(Some(PullRequests { host, hosted, connection, named, job }))
    }
}

impl PullRequests {
    /// Their numbers. A job's event may be about none.
    pub async fn numbers(&self) -> Result<Vec<u64>, ForgeError> {
        match (self.named, &self.job) {
            (None, Some(job)) => job.pull_requests(&*self.connection.forge).await,
            (named, _) => Ok(Vec::from_iter(named)),
        }
    }

    /// What the rules alone say of one. Nothing is paid for or published.
    pub async fn screen(&self, number: u64) -> Result<Screening, ForgeError> {
        let pull_request = self.connection.forge.pull_request(number).await?;
        let (change, source) = self.connection.mirror.change(&pull_request).await?;
        Ok(self.host.rules().screen(pull_request.describing(change), source))
    }

    /// The gate, ready for one of them. It writes to the forge only with `publish`.
    ///
    /// Where the gate's state lies in files, it blocks while another process publishes there.
    pub fn visit(&self, number: u64, publish: bool) -> Result<Visit<'_>, HostError> {
        let reviewer = self.host.reviewer(self.host.disk_cache(None))?;
        let store = self.store(number, publish)?;
        let usage = self.host.recorder(Some(&self.hosted.repository), Some(number))?;
        Ok(Visit { of: self, number, publish, reviewer, store, usage })
    }

    fn store(&self, number: u64, publish: bool) -> Result<Box<dyn GateStore>, HostError> {
        if let Some(variable) = &self.host.config().gate.state_key_env {
            return Ok(Box::new(SignedStore::new(variable, &self.hosted, &environment)?));
        }
        if self.job.is_some() && publish {
            (self.host.warn)(
                "the gate's state is kept on this machine; unless the next job runs here too, set [gate] state_key_env",
            );
        }
        let no_home =
            HostError::NoHome { purpose: "the gate's state", key: "[gate] state_key_env" };
        let store = FileStore::new(&folders::state_dir().ok_or(no_home)?, &self.hosted);
        Ok(Box::new(if publish { store.exclusive(number)? } else { store }))
    }
}

/// One run of the gate on one pull request.
pub struct Visit<'a> {
    of: &'a PullRequests,
    number: u64,
    publish: bool,
    reviewer: Reviewer,
    store: Box<dyn GateStore>,
    usage: Option<Arc<Recorder>>,
}

impl Visit<'_> {
    /// The recorder, if `[usage]` names a place. It has yet to [deliver](Recorder::deliver).
    pub fn recorder(&self) -> Option<Arc<Recorder>> {
        self.usage.clone()
    }

    /// Runs the gate, and records a review that it makes.
    ///
    /// Without a `trigger` it is that of the job's event, or else [`Trigger::Change`].
    pub async fn run(self, trigger: Option<Trigger>) -> GateRun {
        let PullRequests { connection, job, .. } = self.of;
        let (forge, mirror) = (&*connection.forge, &*connection.mirror);
        let mut gate = Gate::new(&self.reviewer, forge, mirror, &*self.store, Timestamp::now());
        gate.publish = self.publish;
        gate.ledger = self.usage.clone().map(|usage| usage as _);
        if let Some(job) = job {
            (gate.trigger, gate.own_checks, gate.merge_group) =
                (job.trigger, job.own_checks.clone(), job.merge_group.clone());
        }
        gate.trigger = trigger.unwrap_or(gate.trigger);
        let run = gate.run(self.number).await;
        if let (Some(usage), Some(review), true) = (&self.usage, &run.review, run.is_new) {
            usage.record(review);
        }
        run
    }
}
