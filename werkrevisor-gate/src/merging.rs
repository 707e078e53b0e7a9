//! What stands between an open gate and the merge.

use jiff::Timestamp;
use werkrevisor_core::internal::config::GatePolicy;

use crate::approvals;
use crate::brake::{self, RedBase};
use crate::facts::{Base, Facts};
use crate::forge::{CommitStatus, StatusState, VoteKind};
use crate::next_step::{Lookup, MergeBlocker};
use crate::state::{GateState, Write};

/// The conditions of a merge. The cheap ones come first, so that few facts are ever looked up.
pub(crate) struct Conditions<'a> {
    pub(crate) state: &'a GateState,
    pub(crate) facts: &'a Facts,
    pub(crate) policy: &'a GatePolicy,
    /// Whether the bot is to merge. Else this only tells what it would run into.
    pub(crate) is_for_real: bool,
}

type Met = Result<(), MergeBlocker>;

fn known<T>(fact: &Option<T>, lookup: Lookup) -> Result<&T, MergeBlocker> {
    fact.as_ref().ok_or(MergeBlocker::Unknown(lookup))
}

fn unless(blocker: Option<MergeBlocker>) -> Met {
    blocker.map_or(Ok(()), Err)
}

/// The first of the `required_checks` that has not passed.
pub(crate) fn awaited_check<'a>(facts: &Facts, policy: &'a GatePolicy) -> Option<&'a String> {
    let mut required = policy.required_checks.iter().flatten();
    required.find(|name| {
        !facts.is_own_check(name) && !has_passed(facts, |it| it.eq_ignore_ascii_case(name))
    })
}

fn has_passed(facts: &Facts, is_named: impl Fn(&str) -> bool) -> bool {
    let mut named = facts.foreign_checks().filter(|check| is_named(&check.name)).peekable();
    named.peek().is_some() && named.all(|check| check.state == StatusState::Success)
}

impl Conditions<'_> {
    pub(crate) fn first_unmet(&self) -> Met {
        let Self { state, facts, policy, .. } = self;
        self.nobody_objects()?;
        let base = self.base()?;
        if !base.is_in_the_head {
            let paths = known(&base.conflicts, Lookup::Conflicts)?;
            unless((!paths.is_empty()).then(|| MergeBlocker::Conflict(paths.clone())))?;
        }
        let checks = self.checks_have_passed();
        if checks.is_err() && !self.needs_another_update(base)? {
            return checks;
        }
        if self.is_for_real {
            self.is_out_of_the_queue()?;
            // A refused approval is the likely cause behind a refused merge.
            let with_approval = |cause| {
                Vec::from_iter([Some(cause), state.refusal(Write::Approval)].into_iter().flatten())
                    .join("; ")
            };
            unless(state.refusal(Write::Merge).map(with_approval).map(MergeBlocker::Refused))?;
        }
        if let Some(red) = known(&base.red, Lookup::BaseResults)? {
            self.gets_past(red, base)?;
        }
        let is_behind = policy.up_to_date && !base.is_in_the_head;
        if is_behind {
            self.is_first_in_line()?
        } else {
            checks?
        }
        unless(facts.is_stopped(policy).then_some(MergeBlocker::Stopped))?;
        if self.is_for_real {
            // The lock comes first, since only a count under it is sure.
            let is_locked = !is_behind && !*known(&facts.lookups.has_lock, Lookup::Lock)?;
            let limit: &Option<Timestamp> = known(&facts.lookups.limit, Lookup::Limit)?;
            unless(limit.map(MergeBlocker::HourlyLimit))?;
            unless(is_locked.then_some(MergeBlocker::Locked))?;
        }
        unless(is_behind.then_some(MergeBlocker::Behind))?;
        unless(facts.lookups.is_busy.then_some(MergeBlocker::Busy))
    }

    fn nobody_objects(&self) -> Met {
        let objection = approvals::latest_votes(self.facts, VoteKind::ChangesRequested).next();
        unless(objection.map(|vote| MergeBlocker::ChangesRequested(vote.by.clone())))?;
        let is_hold = |label: &&String| {
            self.policy.hold_labels.iter().any(|hold| hold.eq_ignore_ascii_case(label))
        };
        unless(
            self.facts
                .pull_request
                .labels
                .iter()
                .find(is_hold)
                .cloned()
                .map(MergeBlocker::HoldLabel),
        )
    }

    /// What git showed of the base, if that is still its tip.
    fn base(&self) -> Result<&Base, MergeBlocker> {
        let is_current =
            |base: &&Base| Some(&base.tip) == self.facts.pull_request.base_tip.as_ref();
        self.facts
            .lookups
            .base
            .as_ref()
            .filter(is_current)
            .ok_or(MergeBlocker::Unknown(Lookup::Base))
    }

    fn failed_checks(&self) -> impl Iterator<Item = &CommitStatus> {
        self.facts.foreign_checks().filter(|check| check.state >= StatusState::Error)
    }

    fn checks_have_passed(&self) -> Met {
        unless(self.failed_checks().next().map(|it| MergeBlocker::CheckFailed(it.name.clone())))?;
        unless(awaited_check(self.facts, self.policy).cloned().map(MergeBlocker::CheckAwaited))
    }

    /// Whether the checks of the bot's own update say nothing about the pull request: the base has
    /// moved on while they run, or they fail as they did on the base.
    fn needs_another_update(&self, base: &Base) -> Result<bool, MergeBlocker> {
        let Some(update) = self.state.update_to(&self.facts.pull_request.head) else {
            return Ok(false);
        };
        if self.failed_checks().next().is_none() {
            return Ok(!base.is_in_the_head && update.is_in_time(self.facts.now, self.policy));
        }
        let on_the_base = known(&base.updated_with, Lookup::UpdatedWith)?;
        let is_inherited = |it: &CommitStatus| {
            update.inherited.contains(&it.name) || brake::has_failed(on_the_base, &it.name)
        };
        Ok(self.policy.up_to_date && self.failed_checks().all(is_inherited))
    }

    fn is_out_of_the_queue(&self) -> Met {
        let queue = *known(&self.facts.lookups.queue, Lookup::Queue)?;
        match queue.is_in {
            true if self.facts.is_stopped(self.policy) => Err(MergeBlocker::Stopped),
            true => Err(MergeBlocker::Queued),
            false => unless(
                self.state
                    .was_dequeued(&self.facts.pull_request.head, queue)
                    .then_some(MergeBlocker::Dequeued),
            ),
        }
    }

    /// Onto a red base goes only what may fix it.
    fn gets_past(&self, red: &RedBase, base: &Base) -> Met {
        let Self { state, facts, policy, .. } = self;
        let mends =
            |(check, _): &(String, _)| has_passed(facts, |it| brake::is_same_check(it, check));
        let may_mend = || -> Result<bool, MergeBlocker> {
            Ok(red.failures.iter().all(mends)
                || approvals::is_approved_since(red, state, facts, policy)
                || known(&base.reverted, Lookup::Revert)?.is_some())
        };
        if (base.is_in_the_head || policy.up_to_date) && may_mend()? {
            return Ok(());
        }
        unless(
            red.failures
                .first()
                .cloned()
                .map(|(check, commit)| MergeBlocker::RedBase { check, commit }),
        )
    }

    fn is_first_in_line(&self) -> Met {
        let Self { state, facts, policy, .. } = self;
        if !self.is_for_real {
            return Ok(());
        }
        unless(state.refusal(Write::Update).map(MergeBlocker::NotUpdated))?;
        match state.update_from(&facts.pull_request.head) {
            Some(update) if update.is_accepted && facts.now < update.retry_at(policy) => {
                Err(if update.is_in_time(facts.now, policy) {
                    MergeBlocker::Updating
                } else {
                    MergeBlocker::NotUpdated("it accepted the update, and never made it".into())
                })
            }
            _ => unless(
                (!*known(&facts.lookups.is_first, Lookup::Line)?).then_some(MergeBlocker::InLine),
            ),
        }
    }
}
