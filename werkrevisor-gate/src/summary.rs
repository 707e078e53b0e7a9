//! Where a pull request stands after a run, for a frontend that shows many.

use serde::{Deserialize, Serialize};
use werkrevisor_core::internal::config::{GatePolicy, Login};
use werkrevisor_core::internal::render::plain_text;
use werkrevisor_core::{CommitId, Verdict};

use crate::evaluation::Evaluation;
use crate::facts::Facts;
use crate::forge::Lifecycle;
use crate::next_step::{Actor, GateBlocker, NextStep, Why};
use crate::state::{Command, Decided, Decision, GateState};

/// Where a pull request stands. Its texts have passed the redactor, and are still untrusted.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Summary {
    /// Its title.
    pub title: String,
    /// Its page.
    pub url: String,
    /// Who opened it.
    pub author: Login,
    /// Its latest commit.
    pub head: CommitId,
    /// The branch that it goes into.
    pub base_branch: String,
    /// Who merged it, if the forge tells.
    pub merged_by: Option<Login>,
    /// Whom or what it waits for.
    pub stage: Stage,
    /// The colour of the review that holds for this head, if there is one.
    pub verdict: Option<Verdict>,
    /// Names that review, for a [`DashboardApproval`](crate::DashboardApproval). A review that was given up has no name.
    #[serde(rename = "ruling")]
    pub result: Option<String>,
    /// The digest of the version and the config that made that review.
    pub config: Option<String>,
    /// The titles of what holds it, beside the findings of that review.
    pub earlier_holds: Vec<String>,
    /// The one thing between it and its merge, as plain text.
    pub next_step: String,
    /// Whether the budget kept that review from being complete.
    pub lacks_budget: bool,
    /// What humans decided about it.
    pub decisions: Vec<Decision>,
}

/// Whom or what a pull request waits for.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Stage {
    /// Its review.
    #[default]
    Unreviewed,
    /// Its author: it is a draft, RED, has a failed check or a request for changes.
    AwaitsAuthor,
    /// An approval: the gate is closed without one, or the bot merges only after one.
    AwaitsApproval,
    /// A maintainer who merges or clears the way, such as of a review that was given up.
    AwaitsMaintainer,
    /// A check, the hourly limit, the host's switch or the next run. No human needs to look.
    AwaitsMachine,
    /// Nothing: were approving and merging switched on, the bot would have merged it.
    WouldMerge,
    /// The bot merged it, and no human had approved it.
    MergedAlone,
    /// The bot merged it after a human's approval.
    MergedApproved,
    /// Someone else merged it.
    MergedByHand,
    /// It was closed without a merge.
    Closed,
}

impl Stage {
    /// Whether the pull request is merged or closed.
    pub fn has_ended(self) -> bool {
        matches!(self, Self::MergedAlone | Self::MergedApproved | Self::MergedByHand | Self::Closed)
    }
}

pub(crate) fn summarize(
    state: &GateState,
    facts: &Facts,
    policy: &GatePolicy,
    redact: &dyn Fn(&str) -> String,
) -> Summary {
    let (evaluation, pull_request) = (Evaluation::of(state, facts, policy), &facts.pull_request);
    let next_step = evaluation.next_step(facts, policy);
    let commands = state.log.iter().filter_map(|handled| {
        let what = match handled.outcome.clone().ok()? {
            Command::Help | Command::Review => return None,
            Command::Dismiss { finding, reason } => Decided::Dismissed { finding, reason },
            Command::Lift { reason } => Decided::Lifted { reason },
        };
        Some(Decision { by: handled.by.clone(), what, at: handled.at })
    });
    Summary {
        title: redact(&pull_request.title),
        url: redact(&pull_request.url),
        author: pull_request.author.clone(),
        head: pull_request.head.clone(),
        base_branch: pull_request.base_branch.clone(),
        merged_by: pull_request.merged_by.clone(),
        stage: match pull_request.lifecycle {
            Lifecycle::Open => stage_while_open(&next_step),
            Lifecycle::Closed => Stage::Closed,
            Lifecycle::Merged if !state.bot_has_merged(pull_request) => Stage::MergedByHand,
            Lifecycle::Merged if state.approvals.is_empty() => Stage::MergedAlone,
            Lifecycle::Merged => Stage::MergedApproved,
        },
        verdict: evaluation.review.map(|review| review.verdict),
        result: evaluation.result.map(|result| result.name()),
        config: evaluation.result.map(|result| result.config.clone()),
        earlier_holds: evaluation.earlier_holds(state, facts).map(|it| it.title.clone()).collect(),
        next_step: redact(&plain_text(&next_step.what)),
        lacks_budget: evaluation.result.is_some_and(|result| result.lacks_budget()),
        decisions: commands.chain(evaluation.approvals).collect(),
    }
}

fn stage_while_open(next_step: &NextStep) -> Stage {
    match next_step.who {
        _ if next_step.why == Why::GateClosed(GateBlocker::Unreviewed) => Stage::Unreviewed,
        Actor::Author => Stage::AwaitsAuthor,
        Actor::Approver => Stage::AwaitsApproval,
        Actor::Maintainer => Stage::AwaitsMaintainer,
        Actor::Ci | Actor::Bot => Stage::AwaitsMachine,
        Actor::Nobody => Stage::WouldMerge,
    }
}
