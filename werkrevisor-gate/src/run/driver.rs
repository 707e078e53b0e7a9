//! Gathering the facts, reviewing where that is due, and applying plans until one is empty.

mod gathering;

use std::sync::Arc;

use async_trait::async_trait;
use werkrevisor_core::internal::config::GatePolicy;
use werkrevisor_core::{Call, Ledger, LedgerError, Spent, Usd};

use super::{Gate, GateError, GateRun, Trigger};
use crate::evaluation::Evaluation;
use crate::facts::{Facts, Fetched};
use crate::forge::{Action, ForgeError, Lifecycle};
use crate::freshness::{self, Stale};
use crate::plan::{Plan, plan};
use crate::state::{Abandoned, GateState, Reviewed, Revision, config_digest};
use crate::store::HostDecisions;
use crate::summary::summarize;

/// Publishing, noting that it shows, merging and saying so take a pass each.
const MAX_PASSES: usize = 8;

/// A run under way.
struct Driver<'a> {
    gate: &'a Gate<'a>,
    policy: &'a GatePolicy,
    facts: Facts,
    state: GateState,
    /// The actions that must not be tried again in this run.
    settled: Vec<Action>,
    run: &'a mut GateRun,
}

/// What a run is for.
#[derive(Clone, Copy)]
pub(super) enum Task<'a> {
    Decide,
    /// With the cause.
    GiveUp(&'a str),
}

pub(super) async fn drive(gate: &Gate<'_>, number: u64, task: Task<'_>) -> GateRun {
    let mut run = GateRun::default();
    run.failure = carry_out(gate, number, task, &mut run).await.err();
    run
}

async fn carry_out(
    gate: &Gate<'_>,
    number: u64,
    task: Task<'_>,
    run: &mut GateRun,
) -> Result<(), GateError> {
    let pull_request = gate.forge.pull_request(number).await?;
    let state =
        gate.store.load(&pull_request).await?.unwrap_or_else(|| GateState::anew(&pull_request));
    let facts = Facts {
        forge: gate.forge.capabilities(),
        pull_request,
        host: HostDecisions::default(),
        fetched: None,
        is_reviewing: false,
        writers: Vec::new(),
        siblings: Vec::new(),
        merges_in_the_last_hour: 0,
        merge_refusal: None,
        own_checks: gate.own_checks.clone(),
        merge_group: gate.merge_group.clone(),
    };
    let policy = &gate.reviewer.host().config().gate;
    let mut driver = Driver { gate, policy, facts, state, settled: Vec::new(), run };
    let result = match task {
        Task::Decide => driver.decide().await,
        Task::GiveUp(cause) => driver.give_up(cause).await,
    };
    if driver.facts.fetched.is_none() {
        driver.presume_the_revision();
    }
    let redact = |text: &str| gate.reviewer.redact(text);
    driver.run.summary = Some(summarize(&driver.state, &driver.facts, policy, &redact));
    result
}

impl Driver<'_> {
    async fn decide(&mut self) -> Result<(), GateError> {
        self.ask_host().await?;
        self.review_if_due().await?;
        self.settle().await
    }

    /// One plan, and new commands are left to the next run: they may be what recovers.
    async fn give_up(&mut self, cause: &str) -> Result<(), GateError> {
        self.complete_facts().await?;
        self.ask_host().await?;
        self.state.notice_retarget(&self.facts.pull_request);
        self.presume_the_revision();
        let pull_request = &self.facts.pull_request;
        let is_open = pull_request.lifecycle == Lifecycle::Open;
        if is_open && self.facts.fetched.is_none() && !self.facts.is_draft() {
            self.run.is_new = self.state.given_up(pull_request).is_none();
            self.state.abandoned =
                Some(Abandoned::new(pull_request, &self.gate.reviewer.redact(cause)));
            // Else the event for the ERROR itself would start the same review again.
            self.state.review_requested = false;
        }
        let evaluation = Evaluation::of(&self.state, &self.facts, self.policy);
        let is_closed = evaluation.gate_blocker.is_some();
        self.run.review = evaluation.review.cloned();
        let plan = self.plan();
        self.run.next_step = Some(plan.next_step.clone());
        // Only git can confirm a result, so nothing is opened on one here.
        match (is_open && is_closed, self.gate.publish) {
            (true, true) => self.apply(plan).await?,
            (true, false) => self.run.actions = plan.actions,
            (false, _) => {}
        }
        Ok(())
    }

    fn presume_the_revision(&mut self) {
        self.facts.fetched = self.state.presumed(&self.facts.pull_request).map(Fetched::from);
    }

    async fn review_if_due(&mut self) -> Result<(), GateError> {
        let is_open = self.facts.pull_request.lifecycle == Lifecycle::Open;
        let remembered = self
            .state
            .result
            .as_ref()
            .filter(|result| result.revision.fits(&self.facts.pull_request));
        if let Some(result) = remembered
            && !is_open
        {
            (self.facts.fetched, self.run.review) =
                (Some(result.into()), Some(result.review.clone()));
            return self.complete_facts().await;
        }
        if self.gate.publish && remembered.is_none() && is_open {
            // A push or a retarget closes the gate even if git then fails.
            self.complete_facts().await?;
            self.state.notice_retarget(&self.facts.pull_request);
            let mut plan = self.plan();
            plan.actions.retain(|action| {
                matches!(
                    action,
                    Action::SetStatus { .. }
                        | Action::WithdrawApproval(_)
                        | Action::EditComment(..)
                )
            });
            let has_effect = !plan.actions.is_empty();
            self.apply(plan).await?;
            if has_effect {
                self.facts.pull_request =
                    self.gate.forge.pull_request(self.facts.pull_request.number).await?;
            }
        }

        let (change, source) = self.gate.mirror.change(&self.facts.pull_request).await?;
        let revision = Revision::of(&self.facts.pull_request, &change);
        let ledger = WithOwnSpending { others: self.gate.ledger.clone(), own: self.state.spent };
        let screening =
            self.gate.reviewer.screen(self.facts.pull_request.describing(change), source);
        let mut screening = screening.with_ledger(Arc::new(ledger));
        let config = config_digest(screening.request().subject.config());
        self.facts.fetched = Some(Fetched { revision: revision.clone(), config: config.clone() });
        self.complete_facts().await?;
        self.ask_host().await?;
        self.observe();
        for lift in self.state.lifts.iter().filter(|lift| lift.revision.has_patch_of(&revision)) {
            screening.lift(&lift.reasons, lift.by.as_str());
        }
        if !self.is_due() {
            let by_the_rules = screening.into_review();
            // A new config that objects to nothing new leaves the result in force.
            if freshness::check(&self.state, &self.facts).err() == Some(Stale::NewConfig)
                && let Some(result) =
                    self.state.result.as_ref().filter(|it| it.covers(&by_the_rules))
            {
                self.facts.fetched = Some(result.into());
            }
            let shown = Evaluation::of(&self.state, &self.facts, self.policy).review;
            self.run.review = Some(shown.cloned().unwrap_or(by_the_rules));
            return Ok(());
        }

        self.state.abandoned = None;
        if self.gate.publish {
            self.facts.is_reviewing = true;
            self.apply(self.plan()).await?;
            self.facts.is_reviewing = false;
        }
        let restricted = self.state.is_restricted(&self.facts, &revision, self.policy);
        let request = screening.request();
        let (subject, source) = (request.subject.clone(), request.source.clone());
        let review = if restricted {
            screening.into_review()
        } else {
            self.gate.reviewer.complete(screening).await
        };
        (self.run.review, self.run.is_new) = (Some(review.clone()), true);
        let reviewed = Reviewed {
            revision,
            config,
            review,
            restricted,
            change: subject.change(),
            at: self.gate.now,
        };
        self.state.record(reviewed, &*source, &self.facts, self.policy);
        self.state.review_requested = false;
        if self.gate.publish {
            self.gate.store.save(&self.facts.pull_request, &self.state).await?;
            self.refresh().await?;
        }
        Ok(())
    }

    fn is_due(&self) -> bool {
        let waits = self.facts.is_draft() || self.facts.pull_request.lifecycle != Lifecycle::Open;
        let is_outdated = freshness::check(&self.state, &self.facts).ok().is_none_or(|result| {
            let is_approved =
                Evaluation::of(&self.state, &self.facts, self.policy).approved_by.is_some();
            result.is_worth_a_retry() && !is_approved
        });
        // Who only looks gets a review of a draft too.
        !(waits && self.gate.publish)
            && (self.state.review_requested
                || (is_outdated && self.gate.trigger == Trigger::Change))
    }

    /// Applies plans, each on fresh facts, until one is empty.
    async fn settle(&mut self) -> Result<(), GateError> {
        for _ in 0..MAX_PASSES {
            self.ask_host().await?;
            self.count_merges().await?;
            let mut plan = self.plan();
            self.run.next_step = Some(plan.next_step.clone());
            if !self.gate.publish {
                self.run.actions = plan.actions;
                return Ok(());
            }
            // The merge goes alone, so that the facts behind it are as fresh as they can be.
            if plan.actions.len() > 1 {
                plan.actions.retain(|action| !matches!(action, Action::Merge(_)));
            }
            let is_last = plan.actions.is_empty();
            self.apply(plan).await?;
            if is_last {
                break;
            }
            self.refresh().await?;
        }
        Ok(())
    }

    fn plan(&self) -> Plan {
        let attachment =
            |state: &GateState| self.gate.store.attachment(&self.facts.pull_request, state);
        let mut plan = plan(&self.state, &self.facts, self.policy, &attachment);
        let is_post = |action: &Action| matches!(action, Action::PostComment(_));
        let has_posted = self.settled.iter().any(is_post);
        plan.actions
            .retain(|action| !(self.settled.contains(action) || (has_posted && is_post(action))));
        plan
    }

    async fn apply(&mut self, plan: Plan) -> Result<(), GateError> {
        self.state = plan.state;
        // An earlier call whose answer was lost may be the very reason for a refusal.
        let asked_before = self.state.merging.clone();
        if plan.actions.iter().any(|action| matches!(action, Action::Merge(_))) {
            self.state.merging = Some(self.facts.pull_request.head.clone());
        }
        self.gate.store.save(&self.facts.pull_request, &self.state).await?;
        for action in plan.actions {
            let result = self.gate.forge.apply(&self.facts.pull_request, &action).await;
            // These can be read back, and what differs then must be set again. A forge may be slow
            // to show the others, or never show them.
            let is_read_back = match &action {
                Action::SetStatus { commit, .. } => *commit == self.facts.pull_request.head,
                other => matches!(other, Action::EditComment(..) | Action::Approve),
            };
            let is_essential = matches!(
                action,
                Action::SetStatus { .. } | Action::PostComment(_) | Action::EditComment(..)
            );
            if matches!(result, Err(ForgeError::HeadMoved | ForgeError::Refused(_))) {
                self.state.merging.clone_from(&asked_before);
            }
            match result {
                Ok(()) => self.run.actions.push(action.clone()),
                Err(ForgeError::HeadMoved) => return Ok(()),
                Err(ForgeError::Refused(cause)) if !is_essential => {
                    if matches!(action, Action::Merge(_)) {
                        self.facts.merge_refusal = Some(cause.clone());
                    }
                    self.run.warnings.push(cause);
                    self.settled.push(action);
                    continue;
                }
                Err(error) => return Err(error.into()),
            }
            self.settled.extend((!is_read_back).then_some(action));
        }
        Ok(())
    }

    async fn refresh(&mut self) -> Result<(), GateError> {
        self.facts.pull_request =
            self.gate.forge.pull_request(self.facts.pull_request.number).await?;
        self.complete_facts().await?;
        self.observe();
        Ok(())
    }

    fn observe(&mut self) {
        // The reason of a command is repeated in the comment.
        let bot = &self.facts.pull_request.bot;
        for comment in
            self.facts.pull_request.comments.iter_mut().filter(|comment| comment.by != *bot)
        {
            comment.body = self.gate.reviewer.redact(&comment.body);
        }
        self.state.observe(&self.facts, self.policy);
    }
}

/// A CI job has no ledger, but the state knows what its pull request has cost.
struct WithOwnSpending {
    others: Option<Arc<dyn Ledger>>,
    own: Usd,
}

#[async_trait]
impl Ledger for WithOwnSpending {
    async fn spent(&self) -> Result<Spent, LedgerError> {
        let mut spent = match &self.others {
            Some(ledger) => ledger.spent().await?,
            None => Spent::default(),
        };
        spent.on_pull_request = spent.on_pull_request.max(self.own);
        Ok(spent)
    }

    fn note(&self, call: &Call) {
        if let Some(ledger) = &self.others {
            ledger.note(call);
        }
    }
}
