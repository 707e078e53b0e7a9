//! Gathering the facts, reviewing where that is due, and applying plans until one is empty.

mod acting;
mod gathering;
mod looking_up;
mod notifying;
mod progress;
mod rechecking;
mod reviewing;
mod stack;

use werkrevisor_core::CommitId;
use werkrevisor_core::internal::config::GatePolicy;

use super::{Gate, GateError, GateRun};
use crate::evaluation::Evaluation;
use crate::facts::{Facts, Fetched, Lookups};
use crate::forge::{Action, Lifecycle, OpenPullRequest, Parts, PullRequest};
use crate::state::{Abandoned, GateState};
use crate::store::HostDecisions;
use crate::summary::summarize;
use crate::waiting;

/// Publishing, noting that it shows, merging and saying so take a pass each.
const MAX_PASSES: usize = 8;

/// A run under way.
struct Driver<'a> {
    gate: &'a Gate<'a>,
    policy: &'a GatePolicy,
    facts: Facts,
    state: GateState,
    /// The repository's open pull requests, once they are needed.
    open: Option<Vec<OpenPullRequest>>,
    /// The actions that must not be tried again in this run.
    settled: Vec<Action>,
    /// What the writes since the last read have changed on the forge, and not in the facts.
    outdated: Option<Parts>,
    /// Whether nothing was written since all of the pull request was read.
    is_fresh: bool,
    run: GateRun,
}

/// What a run is for.
#[derive(Clone, Copy)]
pub(super) enum Task<'a> {
    Decide,
    /// With the cause.
    GiveUp(&'a str),
    /// With the commit that takes it back.
    ReportRevert(&'a CommitId),
}

pub(super) async fn drive(gate: &Gate<'_>, number: u64, task: Task<'_>) -> GateRun {
    let mut driver = match Driver::of(gate, number).await {
        Ok(driver) => driver,
        Err(error) => return GateRun { failure: Some(error), ..GateRun::default() },
    };
    let result = match task {
        Task::Decide => driver.decide().await,
        Task::GiveUp(cause) => driver.give_up(cause).await,
        Task::ReportRevert(by) => driver.report_revert(by).await,
    };
    if driver.facts.fetched.is_none() {
        driver.presume_the_revision();
    }
    let Driver { state, facts, policy, mut run, .. } = driver;
    let evaluation = Evaluation::of(&state, &facts, policy);
    // What was not tried again is still to be fixed.
    let mut refused =
        Vec::from_iter(state.refusals.iter().flat_map(|it| it.causes.values()).cloned());
    refused.retain(|cause| !run.warnings.contains(cause));
    run.warnings.extend(refused);
    let is_in_line = waiting::is_in_line(&evaluation, &state, &facts, policy);
    run.line = is_in_line.then(|| facts.pull_request.base_branch.clone());
    run.wake =
        result.as_ref().ok().and_then(|()| waiting::wake(&evaluation, &state, &facts, policy));
    run.summary = Some(summarize(&state, &facts, policy, &|text| gate.reviewer.redact(text)));
    GateRun { failure: result.err(), ..run }
}

impl<'a> Driver<'a> {
    async fn of(gate: &'a Gate<'a>, number: u64) -> Result<Self, GateError> {
        let pull_request: PullRequest = gate.forge.pull_request(number).await?;
        let state =
            gate.store.load(&pull_request).await?.unwrap_or_else(|| GateState::anew(&pull_request));
        let facts = Facts {
            now: gate.now,
            forge: gate.forge.capabilities(),
            pull_request,
            host: HostDecisions::default(),
            fetched: None,
            is_reviewing: false,
            writers: Vec::new(),
            siblings: Vec::new(),
            lookups: Lookups::default(),
            own_checks: gate.own_checks.clone(),
            merge_group: gate.merge_group.clone(),
        };
        let policy = &gate.reviewer.host().config().gate;
        let (settled, run) = Default::default();
        Ok(Self {
            gate,
            policy,
            facts,
            state,
            open: None,
            settled,
            outdated: None,
            is_fresh: true,
            run,
        })
    }

    async fn decide(&mut self) -> Result<(), GateError> {
        self.ask_host().await?;
        self.follow_the_parent().await?;
        self.review_if_due().await?;
        self.settle().await?;
        if self.notify().await? {
            self.keep_the_state().await?;
        }
        self.move_the_stack().await
    }

    /// One plan, and new commands are left to the next run: they may be what recovers.
    async fn give_up(&mut self, cause: &str) -> Result<(), GateError> {
        self.ask_for_writers().await?;
        self.find_siblings().await?;
        self.ask_host().await?;
        self.state.notice_retarget(&self.facts.pull_request);
        self.presume_the_revision();
        if self.is_open() && self.facts.fetched.is_none() && !self.facts.pull_request.is_draft() {
            let pull_request = &self.facts.pull_request;
            self.run.is_new = self.state.given_up(pull_request).is_none();
            self.state.abandoned =
                Some(Abandoned::new(pull_request, &self.gate.reviewer.redact(cause)));
            // Else the event for the ERROR itself would start the same review again.
            self.state.review_requested = false;
        }
        let evaluation = self.evaluate();
        let is_closed = evaluation.gate_blocker.is_some();
        self.run.review = evaluation.review.cloned();
        let plan = self.plan();
        self.run.next_step = Some(plan.next_step.clone());
        // Only git can confirm a result, so nothing is opened on one here.
        match (self.is_open() && is_closed, self.gate.publish) {
            (true, true) => {
                self.apply(plan).await?;
                if self.notify().await? {
                    self.keep_the_state().await?;
                }
            }
            (true, false) => self.run.actions = plan.actions,
            (false, _) => {}
        }
        Ok(())
    }

    /// Applies plans until one is empty.
    async fn settle(&mut self) -> Result<(), GateError> {
        self.find_siblings().await?;
        for _ in 0..MAX_PASSES {
            self.look_up().await?;
            // The switch may have been set meanwhile.
            self.ask_host().await?;
            let mut plan = self.plan();
            self.run.next_step = Some(plan.next_step.clone());
            if !self.gate.publish {
                self.run.actions.extend(plan.actions);
                return Ok(());
            }
            // The merge goes alone, so that the facts behind it are as fresh as they can be.
            // The comment is rewritten after it anyway.
            match &plan.actions[..] {
                [Action::Merge(_)] | [Action::EditComment(..), Action::Merge(_)]
                    if !self.is_fresh =>
                {
                    self.read_all().await?;
                    continue;
                }
                [Action::Merge(_)] => {}
                [Action::EditComment(..), Action::Merge(_)] => drop(plan.actions.remove(0)),
                _ => plan.actions.retain(|action| !matches!(action, Action::Merge(_))),
            }
            let is_last = plan.actions.is_empty();
            self.apply(plan).await?;
            if is_last {
                break;
            }
            // The head that comes of an update is the next run's.
            if self.run.actions.last() == Some(&Action::Update) {
                return Ok(self.gate.store.save(&self.facts.pull_request, &self.state).await?);
            }
            self.read_what_is_outdated().await?;
        }
        Ok(())
    }

    /// Saves the state, also where it lies in the comment, and does nothing else.
    async fn keep_the_state(&mut self) -> Result<(), GateError> {
        let mut plan = self.plan();
        plan.actions.retain(|action| matches!(action, Action::EditComment(..)));
        // The plan's own state may count on the actions that were left out.
        if plan.actions.is_empty() {
            return Ok(self.gate.store.save(&self.facts.pull_request, &self.state).await?);
        }
        self.apply(plan).await
    }

    fn evaluate(&self) -> Evaluation<'_> {
        Evaluation::of(&self.state, &self.facts, self.policy)
    }

    fn is_open(&self) -> bool {
        self.facts.pull_request.lifecycle == Lifecycle::Open
    }

    fn presume_the_revision(&mut self) {
        self.facts.fetched = self.state.presumed(&self.facts.pull_request).map(Fetched::from);
    }
}
