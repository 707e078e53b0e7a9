//! Looking up what a merge depends on, one fact at a time and only as far as it matters.

use jiff::{SignedDuration, Timestamp};
use werkrevisor_core::CommitId;

use super::{Driver, Gate, GateError};
use crate::brake::{LOOK_BACK, RedBase, Search};
use crate::facts::Base;
use crate::forge::{Reverted, StatusState};
use crate::next_step::{Lookup, MergeBlocker};
use crate::state::{ReviewResult, later};
use crate::waiting;

const HOUR: SignedDuration = SignedDuration::from_hours(1);

impl Driver<'_> {
    pub(super) async fn look_up(&mut self) -> Result<(), GateError> {
        if !self.is_open() {
            return Ok(());
        }
        // It must be known also when the gate has closed, so that the bot can leave the queue.
        let was_queued =
            self.state.queued.as_ref().is_some_and(|it| it.head == self.facts.pull_request.head);
        if was_queued && self.facts.lookups.queue.is_none() {
            self.find(Lookup::Queue).await?;
        }
        loop {
            let evaluation = self.evaluate();
            match (evaluation.gate_blocker, evaluation.merge_blocker) {
                (None, Some(MergeBlocker::Unknown(lookup))) => self.find(lookup).await?,
                _ => return Ok(()),
            }
        }
    }

    async fn find(&mut self, lookup: Lookup) -> Result<(), GateError> {
        let Gate { forge, mirror, store, .. } = self.gate;
        let (head, tip) = (self.facts.pull_request.head.clone(), self.base().tip.clone());
        match lookup {
            Lookup::Base => {
                self.fetch().await?;
                self.state.forget_refusals(&self.facts, self.policy);
            }
            Lookup::Conflicts => {
                let paths = mirror.conflicts(&tip, &head).await?;
                let redacted =
                    paths.iter().map(|it| self.gate.reviewer.redact(it.as_str()).as_str().into());
                self.base().conflicts = Some(redacted.collect());
            }
            Lookup::UpdatedWith => {
                let brought_in =
                    self.facts.fetched.as_ref().and_then(|it| it.revision.merge_base.as_ref());
                self.base().updated_with =
                    Some(forge.results_on(brought_in.unwrap_or(&tip)).await?);
            }
            Lookup::BaseResults => drop(self.red_base().await?),
            Lookup::Revert => drop(self.reverted().await?),
            Lookup::Queue => {
                self.facts.lookups.queue = Some(forge.queue(&self.facts.pull_request).await?)
            }
            Lookup::Line => self.facts.lookups.is_first = Some(!self.is_anyone_ahead().await?),
            Lookup::Lock => {
                self.facts.lookups.has_lock =
                    Some(!self.gate.publish || store.reserve_merging().await?);
                self.facts.lookups.limit = None;
            }
            Lookup::Limit => self.facts.lookups.limit = Some(self.limit().await?),
        }
        Ok(())
    }

    fn base(&mut self) -> &mut Base {
        self.facts.lookups.base.get_or_insert_default()
    }

    async fn red_base(&mut self) -> Result<Option<RedBase>, GateError> {
        if let Some(known) = &self.base().red {
            return Ok(known.clone());
        }
        let mut search = Search::new(self.policy.checks_of_the_base());
        if !search.is_over() {
            for commit in self.gate.mirror.history(&self.base().tip, LOOK_BACK).await? {
                let results = self.gate.forge.results_on(&commit).await?;
                search.visit(commit, &results);
                if search.is_over() {
                    break;
                }
            }
        }
        Ok(self.base().red.insert(search.outcome()).clone())
    }

    async fn reverted(&mut self) -> Result<Option<Reverted>, GateError> {
        if let Some(known) = &self.base().reverted {
            return Ok(known.clone());
        }
        let (head, mirror) = (self.facts.pull_request.head.clone(), self.gate.mirror);
        let reverted = mirror.reverted_by(&head, &self.base().tip, LOOK_BACK).await?;
        Ok(self.base().reverted.insert(reverted).clone())
    }

    /// Whether the base is red, and the head takes back exactly what the bot merged on its own since
    /// it was last green. Any other revert can remove a security fix.
    pub(super) async fn is_rescue(&mut self) -> Result<bool, GateError> {
        let Some(reverted) = self.reverted().await? else { return Ok(false) };
        let Some(red) = self.red_base().await? else { return Ok(false) };
        if !reverted.commits.iter().all(|commit| red.suspects.contains(commit)) {
            return Ok(false);
        }
        let mut unexplained = reverted.commits.clone();
        // The clocks of git and the forge may differ.
        for (number, _) in self.gate.forge.merged_since(later(reverted.since, -HOUR)).await? {
            let commit = self.gate.forge.merge_of(number).await?.commit;
            let Some(commit) = commit.filter(|it| unexplained.contains(it)) else { continue };
            let Some(result) = self.merged_alone(number).await? else { return Ok(false) };
            // A rebase brings several commits, and the forge names only the newest.
            let is_all = result.revision.has_content_of(&reverted.change);
            unexplained.retain(|it: &CommitId| !is_all && *it != commit);
        }
        Ok(unexplained.is_empty())
    }

    /// The result on which the bot merged that pull request, if no human had approved it.
    async fn merged_alone(&self, number: u64) -> Result<Option<ReviewResult>, GateError> {
        let merged = self.gate.forge.pull_request(number).await?;
        let state = self.gate.store.load(&merged).await?;
        Ok(state
            .filter(|it| it.bot_has_merged(&merged) && it.approvals.is_empty())
            .and_then(|it| it.result))
    }

    /// Until when the hourly limit is reached. Who merged takes calls, and seldom matters.
    async fn limit(&self) -> Result<Option<Timestamp>, GateError> {
        let (forge, most) = (self.gate.forge, self.policy.max_merges_per_hour as usize);
        let mut merged = forge.merged_since(later(self.gate.now, -HOUR)).await?;
        if merged.len() < most {
            return Ok(None);
        }
        merged.sort_by_key(|(_, at)| std::cmp::Reverse(*at));
        let (mut count, mut oldest) = (0, self.gate.now);
        for (number, at) in merged {
            if count < most && forge.merge_of(number).await?.is_by_the_bot {
                (count, oldest) = (count + 1, at);
            }
        }
        Ok((count >= most).then(|| later(oldest, HOUR)))
    }

    async fn is_anyone_ahead(&mut self) -> Result<bool, GateError> {
        if let Some(known) = self.gate.store.is_anyone_ahead(&self.facts.pull_request).await? {
            return Ok(known);
        }
        let mut lower = self.open_pull_requests().await?;
        let own = &self.facts.pull_request;
        lower.retain(|it| it.number < own.number && it.base_branch == own.base_branch && !it.draft);
        lower.sort_by_key(|it| it.number);
        for listed in lower {
            let mut other = Driver::of(self.gate, listed.number).await?;
            other.open.clone_from(&self.open);
            if Box::pin(other.is_in_line()).await? {
                return Ok(true);
            }
        }
        Ok(false)
    }

    /// Decides as its own run would, and writes nothing.
    async fn is_in_line(&mut self) -> Result<bool, GateError> {
        let was_open =
            self.state.statuses.as_ref().is_some_and(|it| it.gate.state == StatusState::Success);
        if !self.is_open() || !(was_open || self.state.update.is_some()) {
            return Ok(false);
        }
        self.ask_for_writers().await?;
        self.find_siblings().await?;
        self.fetch().await?;
        self.state.forget_refusals(&self.facts, self.policy);
        let lookups = &mut self.facts.lookups;
        (lookups.is_first, lookups.has_lock) = (Some(false), Some(false));
        self.look_up().await?;
        Ok(waiting::is_in_line(&self.evaluate(), &self.state, &self.facts, self.policy))
    }
}
