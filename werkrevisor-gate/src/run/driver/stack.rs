//! A pull request that is stacked on another follows that one's merge to its base branch.
//!
//! The run on either of the two does it, since nothing says which comes first.

use werkrevisor_core::internal::config::Login;

use super::{Driver, GateError};
use crate::forge::{Action, ForgeError, Lifecycle};

impl Driver<'_> {
    pub(super) async fn follow_the_parent(&mut self) -> Result<(), GateError> {
        let own = &self.facts.pull_request;
        if !(self.is_open() && self.is_topic(&own.base_branch, &own.author)) {
            return Ok(());
        }
        let Some(parent) = self.gate.forge.merged_from(&own.base_branch).await? else {
            return Ok(());
        };
        // A branch that has moved on since is no part of a stack.
        let is_spent = own.base_tip.as_ref() == Some(&parent.head);
        if is_spent && self.is_topic(&own.base_branch, &parent.author) {
            self.retarget(own.number, parent.base_branch).await?;
            self.facts.pull_request =
                self.gate.forge.pull_request(self.facts.pull_request.number).await?;
        }
        Ok(())
    }

    pub(super) async fn move_the_stack(&mut self) -> Result<(), GateError> {
        let own = self.facts.pull_request.clone();
        let is_due = own.lifecycle == Lifecycle::Merged;
        let Some(branch) =
            own.head_branch.as_ref().filter(|it| is_due && self.is_topic(it, &own.author))
        else {
            return Ok(());
        };
        for child in self.open_pull_requests().await? {
            if child.base_branch == *branch {
                let child = self.gate.forge.pull_request(child.number).await?;
                if child.base_tip.as_ref() == Some(&own.head)
                    && self.is_topic(branch, &child.author)
                {
                    self.retarget(child.number, own.base_branch.clone()).await?;
                }
            }
        }
        Ok(())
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
