//! A pull request that is stacked on another follows that one's merge to its base branch.
//!
//! The run on either of the two does it, since nothing says which comes first.

use werkrevisor_core::internal::config::Login;

use super::{Driver, GateError};
use crate::forge::{Action, ForgeError, Lifecycle, Parent, PullRequest};
use crate::state::GateState;

impl Driver<'_> {
    pub(super) async fn follow_the_parent(&mut self) -> Result<(), GateError> {
        let own = self.facts.pull_request.clone();
        if !(self.is_open() && self.is_topic(&own.base_branch, &own.author)) {
            return Ok(());
        }
        if let Some(parent) = self.gate.forge.merged_from(&own.base_branch).await?
            && self.is_stacked(&own, &self.state, &parent).await?
        {
            self.retarget(own.number, parent.base_branch).await?;
            self.facts.pull_request = self.gate.forge.pull_request(own.number).await?;
            if self.facts.pull_request.base_branch != own.base_branch {
                self.state.note_former_base(own.base_branch);
            }
        }
        Ok(())
    }

    pub(super) async fn move_the_stack(&mut self) -> Result<(), GateError> {
        let own = &self.facts.pull_request;
        let branch = match &own.head_branch {
            Some(branch) if own.lifecycle == Lifecycle::Merged => branch.clone(),
            _ => return Ok(()),
        };
        if !self.is_topic(&branch, &own.author) {
            return Ok(());
        }
        let mut children = self.open_pull_requests().await?;
        children.retain(|it| it.base_branch == branch);
        for listed in children {
            let Some(parent) = self.gate.forge.merged_from(&branch).await? else { break };
            let child = self.gate.forge.pull_request(listed.number).await?;
            let state = self.gate.store.load(&child).await?.unwrap_or_default();
            if self.is_stacked(&child, &state, &parent).await? {
                self.retarget(child.number, parent.base_branch).await?;
            }
        }
        Ok(())
    }

    /// A branch that lives on, such as `develop`, is no part of a stack: it is protected, has moved
    /// since, or gets pull requests after its merge. And what a human moved back stays.
    async fn is_stacked(
        &self,
        child: &PullRequest,
        state: &GateState,
        parent: &Parent,
    ) -> Result<bool, GateError> {
        let branch = &child.base_branch;
        Ok([&child.author, &parent.author].iter().all(|author| self.is_topic(branch, author))
            && child.base_tip.as_ref() == Some(&parent.head)
            && child.opened_at.is_some_and(|opened| opened <= parent.merged_at)
            && !state.former_bases.contains(branch)
            && !self.gate.forge.is_protected(branch).await?)
    }

    /// Whether `branch` may be one that the bot is to empty, judging by the `author` of a pull request.
    fn is_topic(&self, branch: &str, author: &Login) -> bool {
        let policy = self.policy;
        policy.merge
            && policy.up_to_date
            && policy.authors.iter().flatten().any(|it| it == author)
            && !self.facts.is_guarded(branch, policy)
            && branch != self.facts.pull_request.default_branch
    }

    async fn retarget(&mut self, number: u64, branch: String) -> Result<(), GateError> {
        let action = Action::Retarget(number, branch);
        let done = if self.gate.publish {
            self.gate.forge.apply(&self.facts.pull_request, &action).await
        } else {
            Ok(())
        };
        match done {
            Ok(()) => self.run.actions.push(action),
            Err(ForgeError::Refused(cause)) => self.run.warnings.push(cause),
            Err(error) => return Err(error.into()),
        }
        Ok(())
    }
}
