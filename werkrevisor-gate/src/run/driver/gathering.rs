//! The facts beside the pull request itself.

use jiff::{SignedDuration, Timestamp};
use werkrevisor_core::internal::config::Login;

use super::{Driver, Gate, GateError};
use crate::commands;
use crate::evaluation::Evaluation;
use crate::forge::{Lifecycle, OpenPullRequest, PullRequest};
use crate::state::{GateState, Statuses};

impl Driver<'_> {
    pub(super) async fn ask_host(&mut self) -> Result<(), GateError> {
        let mut host = self.gate.store.host_decisions(&self.facts.pull_request).await?;
        host.approvals.retain(|it| Some(&it.by) == self.policy.dashboard_approver.as_ref());
        self.facts.host = host;
        Ok(())
    }

    /// Asks who has write access, and which other pull requests have this head.
    pub(super) async fn complete_facts(&mut self) -> Result<(), GateError> {
        let Gate { forge, store, .. } = self.gate;
        let pull_request = &self.facts.pull_request;
        if self.policy.approvers.is_none() {
            let commands = pull_request
                .comments
                .iter()
                .filter(|it| it.id > self.state.handled_up_to && commands::words(it).is_some());
            let users: Vec<&Login> = pull_request
                .votes
                .iter()
                .map(|vote| &vote.by)
                .chain(commands.map(|it| &it.by))
                .collect();
            for (index, user) in users.iter().enumerate() {
                if users[..index].contains(user)
                    || self.facts.writers.contains(user)
                    || **user == pull_request.bot
                {
                    continue;
                }
                let unknown = format!(
                    "the forge does not tell whether {user} has write access; set [gate] approvers"
                );
                match forge.has_write_access(user).await? {
                    Some(true) => self.facts.writers.push((*user).clone()),
                    None if !self.run.warnings.contains(&unknown) => {
                        self.run.warnings.push(unknown)
                    }
                    _ => {}
                }
            }
        }
        self.facts.siblings.clear();
        if pull_request.lifecycle != Lifecycle::Open {
            return Ok(());
        }
        for OpenPullRequest { number, head, .. } in forge.open_pull_requests().await? {
            if head == pull_request.head && number != pull_request.number {
                let sibling = forge.pull_request(number).await?;
                let statuses = statuses_of(&sibling, store.load(&sibling).await?);
                self.facts
                    .siblings
                    .extend((statuses.is_some() || !sibling.draft).then_some((number, statuses)));
            }
        }
        Ok(())
    }

    /// The count takes calls, so it is only made when nothing else is in the way of a merge.
    pub(super) async fn count_merges(&mut self) -> Result<(), GateError> {
        let is_open = self.facts.pull_request.lifecycle == Lifecycle::Open;
        if is_open && Evaluation::of(&self.state, &self.facts, self.policy).merges(self.policy) {
            let an_hour_ago =
                self.gate.now.checked_sub(SignedDuration::from_hours(1)).unwrap_or(Timestamp::MIN);
            self.facts.merges_in_the_last_hour = self.gate.forge.merges_since(an_hour_ago).await?;
            // The switch may have been set while it was made.
            self.ask_host().await?;
        }
        Ok(())
    }
}

fn statuses_of(pull_request: &PullRequest, state: Option<GateState>) -> Option<Statuses> {
    state?
        .statuses
        .filter(|it| (&it.head, &it.base_branch) == (&pull_request.head, &pull_request.base_branch))
}
