//! Carrying a plan out, and taking in what the forge says to it.

use super::{Driver, GateError};
use crate::forge::{Action, CommitStatus, ForgeError, Parts, PullRequest, StatusState};
use crate::plan::{Plan, plan};
use crate::state::{GateState, PutOff, Write};

impl Driver<'_> {
    pub(super) fn plan(&self) -> Plan {
        let attachment =
            |state: &GateState| self.gate.store.attachment(&self.facts.pull_request, state);
        let mut plan = plan(&self.state, &self.facts, self.policy, &attachment);
        let is_post = |action: &Action| matches!(action, Action::PostComment(_));
        let has_posted = self.settled.iter().any(is_post);
        plan.actions
            .retain(|action| !(self.settled.contains(action) || (has_posted && is_post(action))));
        plan
    }

    /// It ends early where the rest of the plan no longer holds.
    pub(super) async fn apply(&mut self, plan: Plan) -> Result<(), GateError> {
        self.state = plan.state;
        // An earlier call whose answer was lost may be the very reason for a refusal.
        let asked_before = self.state.merging.clone();
        if plan.actions.iter().any(|action| matches!(action, Action::Merge(_))) {
            self.state.merging = Some(self.facts.pull_request.head.clone());
        }
        self.gate.store.save(&self.facts.pull_request, &self.state).await?;
        for action in plan.actions {
            self.is_fresh = false;
            let error = match self.gate.forge.apply(&self.facts.pull_request, &action).await {
                Ok(()) => {
                    self.note_done(action);
                    continue;
                }
                Err(error) => error,
            };
            if !matches!(error, ForgeError::Unavailable(_) | ForgeError::Busy) {
                self.state.merging.clone_from(&asked_before);
            } else if matches!(action, Action::Merge(_)) {
                self.note_put_off().await?;
            }
            let is_essential = matches!(
                action,
                Action::SetStatus { .. } | Action::PostComment(_) | Action::EditComment(..)
            );
            match error {
                ForgeError::HeadMoved => {
                    self.outdated = Some(Parts::ALL);
                    break;
                }
                ForgeError::Busy => self.facts.lookups.is_busy = true,
                ForgeError::StatusRefused(cause) => {
                    self.note_refused(action, cause);
                    break;
                }
                ForgeError::Refused(cause) if !is_essential => self.note_refused(action, cause),
                error => return Err(error.into()),
            }
        }
        Ok(())
    }

    async fn note_put_off(&mut self) -> Result<(), GateError> {
        let PullRequest { head, base_tip, .. } = &self.facts.pull_request;
        self.state.put_off.take_if(|it| (&it.head, &it.tip) != (head, base_tip));
        let anew = || PutOff { head: head.clone(), tip: base_tip.clone(), since: self.facts.now };
        if self.state.put_off.get_or_insert_with(anew).is_overdue(self.facts.now) {
            self.remember_refusal(Write::Merge, PutOff::CAUSE);
        }
        Ok(self.gate.store.save(&self.facts.pull_request, &self.state).await?)
    }

    fn note_refused(&mut self, action: Action, cause: String) {
        self.state.update.take_if(|_| action == Action::Update);
        match Write::of(&action) {
            Some(write) => self.remember_refusal(write, &cause),
            None => {
                self.settled.push(action);
                self.run.warnings.push(cause);
            }
        }
    }

    pub(super) fn remember_refusal(&mut self, write: Write, cause: &str) {
        self.state.refuse(write, &self.gate.reviewer.redact(cause), &self.facts, self.policy);
    }

    /// Brings the facts up to date where the effect is plain, and else notes what to read again.
    fn note_done(&mut self, action: Action) {
        let (pull_request, none) = (&mut self.facts.pull_request, Parts::default());
        let (reviews, comments) =
            (Parts { reviews: true, ..none }, Parts { comments: true, ..none });
        // The votes that came before a result are those that are there once the comment shows it.
        let is_unshown = self.state.result.as_ref().is_some_and(|it| it.earlier_votes.is_none());
        let changed = match &action {
            Action::SetStatus { commit, context, status } if *commit == pull_request.head => {
                pull_request.checks.retain(|it| !it.name.eq_ignore_ascii_case(context.as_str()));
                pull_request.checks.push(CommitStatus {
                    name: context.as_str().into(),
                    state: status.state,
                    description: status.description.clone(),
                    by: Some(pull_request.bot.clone()),
                });
                // A status outlives a retarget, which may have come while it was set.
                (status.state == StatusState::Success).then_some(none)
            }
            Action::EditComment(id, body) => {
                let edited = pull_request.comments.iter_mut().filter(|it| it.id == *id);
                edited.for_each(|comment| comment.body.clone_from(body));
                (is_unshown && self.facts.fetched.is_some()).then_some(reviews)
            }
            Action::PostComment(_) => Some(comments.and(reviews)),
            Action::DeleteComment(_) | Action::Reply(_) => Some(comments),
            Action::PostInline(_) | Action::ResolveInline(..) => Some(reviews),
            Action::Approve | Action::WithdrawApproval(_) => Some(reviews),
            Action::Merge(_) => {
                // If it is still open then, the forge has a queue.
                self.facts.lookups.queue.iter_mut().for_each(|queue| queue.is_in = true);
                Some(none)
            }
            Action::LeaveQueue => {
                self.facts.lookups.queue.iter_mut().for_each(|queue| queue.is_in = false);
                self.state.queued.iter_mut().for_each(|stay| stay.has_joined = false);
                None
            }
            Action::Update => {
                self.state.update.iter_mut().for_each(|update| update.is_accepted = true);
                None
            }
            Action::SetStatus { .. } | Action::RequestReview(_) | Action::Retarget(..) => None,
        };
        self.outdated = self.outdated.into_iter().chain(changed).reduce(Parts::and);
        // What is read back and differs must be set again. A forge may be slow to show the others.
        let is_read_back = match &action {
            Action::SetStatus { commit, .. } => *commit == self.facts.pull_request.head,
            other => matches!(other, Action::EditComment(..) | Action::Approve),
        };
        self.settled.extend((!is_read_back).then(|| action.clone()));
        self.run.actions.push(action);
    }
}
