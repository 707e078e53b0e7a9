//! Reading the pull request again, and the facts beside it that every plan needs.

use werkrevisor_core::internal::config::Login;

use super::{Driver, Gate, GateError};
use crate::forge::{Action, OpenPullRequest, Parts, PullRequest};
use crate::state::{GateState, Statuses, Write};
use crate::{commands, markers};

impl Driver<'_> {
    pub(super) async fn ask_host(&mut self) -> Result<(), GateError> {
        let mut host = self.gate.store.host_decisions(&self.facts.pull_request).await?;
        host.approvals.retain(|it| Some(&it.by) == self.policy.dashboard_approver.as_ref());
        self.facts.host = host;
        Ok(())
    }

    pub(super) async fn read_all(&mut self) -> Result<(), GateError> {
        self.outdated = Some(Parts::ALL);
        self.read_what_is_outdated().await
    }

    pub(super) async fn read_what_is_outdated(&mut self) -> Result<(), GateError> {
        if let Some(parts) = self.outdated.take() {
            let known = &self.facts.pull_request;
            let now = self.gate.forge.read_again(known, parts).await?;
            let has_moved = now.head != known.head;
            self.facts.pull_request = now;
            self.is_fresh = parts == Parts::ALL;
            if has_moved {
                (self.open, self.facts.lookups.queue) = (None, None);
                self.find_siblings().await?;
            }
            self.ask_for_writers().await?;
            self.notice_unplaced_comments();
        }
        self.observe();
        Ok(())
    }

    pub(super) fn observe(&mut self) {
        // The reason of a command is repeated in the comment.
        let PullRequest { bot, comments, inline_comments, .. } = &mut self.facts.pull_request;
        let replies = inline_comments.iter_mut().flat_map(|it| &mut it.replies);
        for comment in comments.iter_mut().chain(replies).filter(|comment| comment.by != *bot) {
            comment.body = self.gate.reviewer.redact(&comment.body);
        }
        self.state.observe(&self.facts, self.policy);
    }

    /// A client leaves out the comments that the forge cannot place, and each run would try them anew.
    fn notice_unplaced_comments(&mut self) {
        let posted = &self.facts.pull_request.inline_comments;
        let is_missing = |body: &str| {
            posted.iter().all(|it| markers::finding_of(&it.body) != markers::finding_of(body))
        };
        let lacks_one = self.settled.iter().any(|action| {
            matches!(action, Action::PostInline(drafts) if drafts.iter().any(|it| is_missing(&it.body)))
        });
        if lacks_one {
            self.remember_refusal(Write::Inline, "the forge cannot place a comment on its line");
        }
    }

    pub(super) async fn ask_for_writers(&mut self) -> Result<(), GateError> {
        let forge = self.gate.forge;
        let pull_request = &self.facts.pull_request;
        if self.policy.approvers.is_none() {
            let commands = commands::new(&self.state, pull_request).into_iter();
            let users: Vec<&Login> = pull_request
                .votes
                .iter()
                .map(|vote| &vote.by)
                .chain(commands.map(|it| &it.comment.by))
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
        Ok(())
    }

    pub(super) async fn open_pull_requests(&mut self) -> Result<Vec<OpenPullRequest>, GateError> {
        if self.open.is_none() {
            self.open = Some(self.gate.forge.open_pull_requests().await?);
        }
        Ok(self.open.clone().unwrap_or_default())
    }

    /// Asks which other pull requests have this head.
    pub(super) async fn find_siblings(&mut self) -> Result<(), GateError> {
        let Gate { forge, store, .. } = self.gate;
        self.facts.siblings.clear();
        if !self.is_open() {
            return Ok(());
        }
        for OpenPullRequest { number, head, .. } in self.open_pull_requests().await? {
            if head == self.facts.pull_request.head && number != self.facts.pull_request.number {
                let sibling = forge.pull_request(number).await?;
                let statuses = statuses_of(&sibling, store.load(&sibling).await?);
                self.facts
                    .siblings
                    .extend((statuses.is_some() || !sibling.draft).then_some((number, statuses)));
            }
        }
        Ok(())
    }
}

fn statuses_of(pull_request: &PullRequest, state: Option<GateState>) -> Option<Statuses> {
    state?
        .statuses
        .filter(|it| (&it.head, &it.base_branch) == (&pull_request.head, &pull_request.base_branch))
}
