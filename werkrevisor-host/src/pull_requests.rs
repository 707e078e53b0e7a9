//! The gate without a server: for the pull request at an address, or for those of a CI job.

use std::collections::BTreeSet;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::{Duration, Instant};

use jiff::Timestamp;
use werkrevisor_core::checks::Phase;
use werkrevisor_core::{Reviewer, Screening};
use werkrevisor_forge::{Connection, FileStore, Hosted, Job, SignedStore, prune_mirrors};
use werkrevisor_gate::forge::{Compared, ForgeError};
use werkrevisor_gate::{Gate, GateRun, GateStore, LOOK_BACK, Trigger, Wake, reverts};

use crate::{Host, HostError, Receiver, Recorder, environment, folders};

/// The command has no next pass, so it waits this long for a forge that checks or updates.
const PATIENCE: Duration = Duration::from_secs(30);
const FIRST_PAUSE: Duration = Duration::from_millis(250);
const LONGEST_PAUSE: Duration = Duration::from_secs(4);

/// Which pull requests are meant.
#[derive(Clone, Copy, Debug)]
pub enum Selection<'a> {
    /// The one with this page.
    One(&'a str),
    /// All open ones of the repository at this address.
    AllOpen(&'a str),
    /// Those of the CI job that this process runs in.
    OfTheJob,
}

/// Pull requests of one repository, and the way to their forge.
pub struct PullRequests {
    host: Host,
    hosted: Hosted,
    connection: Connection,
    /// Without it, the job's event tells.
    named: Option<u64>,
    /// Whether all open ones get what a server would do by itself.
    is_sweep: bool,
    job: Option<Job>,
    mirrors: PathBuf,
}

impl Host {
    /// The way to those pull requests; `None` outside of the CI job that is meant. Nothing is sent yet.
    #[doc(hidden)]
    pub fn pull_requests(&self, which: Selection<'_>) -> Result<Option<PullRequests>, HostError> {
        let (job, forges) = (Job::detect(&environment), self.layers().forges());
        let forges = job.as_ref().map_or_else(|| forges.to_vec(), |job| job.with_own_forge(forges));
        let (hosted, named, is_sweep) = match (which, &job) {
            (Selection::One(url), _) => Hosted::of_pull_request(url, &forges)
                .map(|(hosted, number)| (hosted, Some(number), false))?,
            (Selection::AllOpen(url), _) => (Hosted::at(url, &forges)?, None, true),
            (Selection::OfTheJob, Some(job)) => {
                (job.repository(&forges)?, None, job.is_scheduled())
            }
            (Selection::OfTheJob, None) => return Ok(None),
        };
        let host = self.for_repository(Some(&hosted.scope()));
        let no_home = HostError::NoHome { purpose: "the git mirror", key: "[cache] dir" };
        let mirrors = host.cache_dir().ok_or(no_home)?.join("mirrors");
        let connection = hosted.connect(&environment, &mirrors)?;
        Ok(Some(PullRequests { host, hosted, connection, named, is_sweep, job, mirrors }))
    }
}

impl PullRequests {
    /// Their numbers, lowest first. A job's event may be about none.
    pub async fn numbers(&self) -> Result<Vec<u64>, ForgeError> {
        let forge = &*self.connection.forge;
        match (self.named, &self.job) {
            (Some(number), _) => Ok(vec![number]),
            (None, Some(job)) if !self.is_sweep => {
                job.pull_requests(forge, self.host.config().gate.up_to_date).await
            }
            (None, _) => {
                let open = forge.open_pull_requests().await?;
                Ok(BTreeSet::from_iter(open.iter().map(|it| it.number)).into_iter().collect())
            }
        }
    }

    /// Whether they are all that are open.
    pub fn is_sweep(&self) -> bool {
        self.is_sweep
    }

    /// Holds the mirrors to their limit. It blocks.
    pub fn tidy(&self) {
        let max_bytes = u64::from(self.host.config().server.max_mirrors_mib.get()) << 20;
        if let Err(error) = prune_mirrors(&self.mirrors, max_bytes) {
            (self.host.warn)(&format!("cannot prune {}: {error}", self.mirrors.display()));
        }
    }

    /// Tells the receivers of notices which merges of the bot the latest commits take back.
    pub async fn report_reverts(&self) -> Result<(), HostError> {
        if Receiver::all(self.host.layers(), Some(&self.hosted.repository)).is_empty() {
            return Ok(());
        }
        let Connection { forge, mirror, .. } = &self.connection;
        let branches = match &self.host.config().gate.branches {
            Some(branches) => branches.clone(),
            None => vec![forge.default_branch().await?],
        };
        for branch in branches {
            for revert in reverts(&**mirror, &mirror.tip(&branch).await?, None, LOOK_BACK).await? {
                for number in revert.pull_requests(&**forge).await? {
                    let visit = self.visit(number, true)?;
                    let run = visit.gate().report_revert(number, &revert.by).await;
                    let troubles =
                        run.warnings.into_iter().chain(run.failure.map(|it| it.to_string()));
                    troubles.for_each(|trouble| (self.host.warn)(&trouble));
                }
            }
        }
        Ok(())
    }

    /// What the rules alone say of one. Nothing is paid for or published.
    pub async fn screen(&self, number: u64) -> Result<Screening, ForgeError> {
        let pull_request = self.connection.forge.pull_request(number).await?;
        let Compared { change, source, .. } = self.connection.mirror.change(&pull_request).await?;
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
    /// Tells `listener` what the checks are doing. It must not block.
    #[must_use]
    pub fn with_progress(self, listener: impl Fn(Phase) + Send + Sync + 'static) -> Self {
        Self { reviewer: self.reviewer.with_progress(listener), ..self }
    }

    /// The recorder, if `[usage]` names a place. It has yet to [deliver](Recorder::deliver).
    pub fn recorder(&self) -> Option<Arc<Recorder>> {
        self.usage.clone()
    }

    /// Runs the gate until it waits for more than a moment, and records the reviews that it makes.
    ///
    /// Without a `trigger` it is that of the job's event, or else [`Trigger::Change`]. A sweep
    /// reviews only what is due.
    pub async fn run(self, trigger: Option<Trigger>) -> GateRun {
        let PullRequests { host, connection, job, is_sweep, .. } = self.of;
        let usual = match job {
            _ if *is_sweep && self.publish => Trigger::Event,
            Some(job) if !(*is_sweep || job.is_scheduled()) => job.trigger,
            _ => Trigger::Change,
        };
        let mut may_review = *is_sweep && trigger.is_none();
        let mut run = self.once(trigger.unwrap_or(usual)).await;
        let (mut waits_since, mut pause) = (Instant::now(), FIRST_PAUSE);
        while self.publish && job.as_ref().is_none_or(|job| job.merge_group.is_none()) {
            let review_at = match run.wake {
                Some(Wake::Review(time)) => Some(time),
                Some(Wake::Budget(time)) if host.config().budget.per_day_usd.is_some() => {
                    Some(time)
                }
                _ => None,
            };
            let next = match run.wake {
                _ if may_review && review_at.is_some_and(|time| time <= Timestamp::now()) => {
                    let next = self.once(Trigger::Change).await;
                    (may_review, waits_since) = (false, Instant::now());
                    next
                }
                Some(Wake::Forge | Wake::Lock) if waits_since.elapsed() + pause < PATIENCE => {
                    tokio::time::sleep(pause).await;
                    pause = LONGEST_PAUSE.min(pause * 2);
                    self.once(Trigger::Event).await
                }
                _ => break,
            };
            run = joined(run, next);
        }
        if self.publish
            && run.summary.as_ref().is_some_and(|it| it.stage.has_ended())
            && let Err(error) = connection.mirror.forget(self.number).await
        {
            run.warnings.push(format!("its commits stay in the mirror: {error}"));
        }
        run
    }

    fn gate(&self) -> Gate<'_> {
        let PullRequests { host, hosted, connection, job, .. } = self.of;
        let (forge, mirror) = (&*connection.forge, &*connection.mirror);
        let mut gate = Gate::new(&self.reviewer, forge, mirror, &*self.store, Timestamp::now());
        gate.publish = self.publish;
        gate.ledger = self.usage.clone().map(|usage| usage as _);
        let receivers = Receiver::all(host.layers(), Some(&hosted.repository));
        gate.notifiers.extend(receivers.into_iter().map(|it| Arc::new(it) as _));
        if let Some(job) = job {
            (gate.own_checks, gate.merge_group) = (job.own_checks.clone(), job.merge_group.clone());
        }
        gate
    }

    async fn once(&self, trigger: Trigger) -> GateRun {
        let mut gate = self.gate();
        gate.trigger = trigger;
        let run = gate.run(self.number).await;
        if let (Some(usage), Some(review), true) = (&self.usage, &run.review, run.is_new) {
            usage.record(review);
        }
        run
    }
}

/// Two runs as one.
fn joined(mut first: GateRun, mut second: GateRun) -> GateRun {
    second.warnings.retain(|warning| !first.warnings.contains(warning));
    first.actions.append(&mut second.actions);
    first.warnings.append(&mut second.warnings);
    // A remembered review has its lists cut.
    let review =
        if first.is_new && !second.is_new { first.review } else { second.review.or(first.review) };
    GateRun {
        review,
        is_new: first.is_new || second.is_new,
        actions: first.actions,
        warnings: first.warnings,
        ..second
    }
}
