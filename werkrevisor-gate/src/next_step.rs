//! The one thing between a pull request and its merge: who acts next, what they do, and why.
//!
//! The comment, the statuses, the dashboard and the terminal all take their words from here.

use std::fmt;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use werkrevisor_core::internal::config::Login;
use werkrevisor_core::internal::render::{code_span, inert_markdown};
use werkrevisor_core::{CommitId, RepoPath, Verdict};

const MAX_NAMED_PATHS: usize = 5;

/// Who acts next on a pull request.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Actor {
    /// Its author.
    Author,
    /// Someone whose approval counts.
    Approver,
    /// Someone who merges by hand or clears the way.
    Maintainer,
    /// A check that has not ended.
    Ci,
    /// The bot, now or in a later run.
    Bot,
    /// Nobody: it has ended, or the bot would merge it if that were switched on.
    Nobody,
}

/// What has to happen next. It displays as a sentence in Markdown.
#[derive(Clone, Debug, PartialEq)]
pub struct NextStep {
    /// Who acts.
    pub who: Actor,
    pub(crate) what: String,
    pub(crate) why: Why,
}

impl fmt::Display for NextStep {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.what)
    }
}

/// Why a step is the next one.
#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Why {
    Merged,
    Closed,
    GateClosed(GateBlocker),
    NotMerging(MergeBlocker),
    Merging,
    ApprovingIsOff,
    MergingIsOff,
}

/// What keeps the gate's status from passing.
#[derive(Clone, Debug, PartialEq)]
pub(crate) enum GateBlocker {
    Draft,
    /// No result is fresh, or a new one is being made.
    Unreviewed,
    /// The review of this head was given up.
    Abandoned,
    Red,
    /// YELLOW, ORANGE or ERROR.
    Colour(Verdict),
    /// Only the rules ran, because the author is none of the `authors`.
    Restricted,
    Held,
    /// One of these must approve. If all of an entry are involved there are none, and an approver stands in.
    RequiredReviewers(Vec<Login>),
    /// Another pull request with this head has a worse result.
    Sibling(u64),
    /// The forge does not let the bot set its statuses, for this cause.
    StatusRefused(String),
    /// The head's pipeline has no job, such as this required one. The gate's statuses would let it pass.
    EmptyPipeline(Option<String>),
}

/// Why the bot does not merge through an open gate.
#[derive(Clone, Debug, PartialEq)]
pub(crate) enum MergeBlocker {
    Manual(Manual),
    ChangesRequested(Login),
    HoldLabel(String),
    /// With the base, in these paths.
    Conflict(Vec<RepoPath>),
    CheckFailed(String),
    CheckAwaited(String),
    /// It is in the forge's merge queue.
    Queued,
    /// Someone else took it out of there.
    Dequeued,
    Refused(String),
    RedBase {
        check: String,
        commit: CommitId,
    },
    /// The forge does not update it, for this cause.
    NotUpdated(String),
    /// The forge is about to update it.
    Updating,
    /// It needs an update, and a lower number comes first.
    InLine,
    /// By the host's switch.
    Stopped,
    /// Another run is merging.
    Locked,
    /// Until this time.
    HourlyLimit(Timestamp),
    /// It is due for its update.
    Behind,
    /// The forge has not decided yet.
    Busy,
    /// This has to be looked up first.
    Unknown(Lookup),
}

/// A fact that is only looked up when a merge depends on it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Lookup {
    Base,
    Conflicts,
    UpdatedWith,
    Queue,
    BaseResults,
    Revert,
    Line,
    Lock,
    Limit,
}

/// Why the bot leaves a pull request to a human, although the gate is open.
#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Manual {
    NoModelReviewed,
    OwnPullRequest,
    OtherAuthor,
    OtherPusher(Login),
    OtherBranch,
    /// The head had been idle for a day when the host first saw it.
    IdleHead,
}

impl GateBlocker {
    /// What the gate's status says.
    pub(crate) fn status(&self) -> &'static str {
        match self {
            Self::Draft => "waiting until this draft is marked as ready",
            Self::Unreviewed | Self::Sibling(_) => "waiting for the review",
            Self::Abandoned => "the review kept failing; it needs another try",
            Self::Red => "blocked until it is fixed, or an approver lifts it",
            Self::Colour(_) | Self::Restricted => "waiting for an approver",
            Self::Held => "held until an approver has looked",
            Self::RequiredReviewers(_) => "waiting for a required reviewer",
            Self::StatusRefused(_) => "the bot may not set this status",
            Self::EmptyPipeline(_) => "waiting for a pipeline that has a job",
        }
    }

    fn step(&self, who: &str) -> (Actor, String) {
        use Actor::{Approver, Author, Bot, Ci, Maintainer};
        match self {
            Self::Draft => (Author, "the author marks this as ready.".into()),
            Self::Unreviewed => (Bot, "wait for the review. If none is running, an approver starts one with `/werkrevisor review`.".into()),
            Self::Abandoned => (Maintainer, "once the cause is fixed, an approver retries with `/werkrevisor review`, or the author pushes.".into()),
            Self::Red => (Author, format!("the author fixes what is RED in a new commit, or {who} comments `/werkrevisor lift <reason>`.")),
            Self::Colour(Verdict::Error) => (Approver, format!("{who} retries with `/werkrevisor review`, or reviews the change alone and approves.")),
            Self::Colour(Verdict::Orange) => (Approver, format!("{who} checks the findings and approves, or the author fixes them.")),
            Self::Colour(_) => (Approver, format!("{who} looks at the reasons and approves.")),
            Self::Restricted => (Approver, format!("{who} approves, or asks for the model's review with `/werkrevisor review`.")),
            Self::Held => (Approver, format!("{who} checks the open findings below, and approves or comments `/werkrevisor dismiss <id> <reason>`.")),
            Self::RequiredReviewers(users) if users.is_empty() => (Approver, format!("{who} approves in place of the required reviewers, who opened or pushed to this.")),
            Self::RequiredReviewers(users) => (Approver, format!("{} approves, as required for the changed paths.", one_of(users))),
            Self::Sibling(number) => (Maintainer, format!("pull request {number} has the same latest commit, so its worse result counts here too. Get it approved, or close it.")),
            Self::StatusRefused(cause) => (Maintainer, format!("a maintainer lets the bot set statuses on this commit, and comments `/werkrevisor review`. Until then it neither approves nor merges: {}", inert_markdown(cause))),
            Self::EmptyPipeline(Some(check)) => (Ci, format!("wait for the check {} to pass. The pipeline has no job so far; if it was skipped, the author starts one.", code_span(check))),
            Self::EmptyPipeline(None) => (Author, "the author starts a pipeline, since this one has no job. If there is no CI, set `[gate] required_checks = []`.".into()),
        }
    }
}

impl MergeBlocker {
    fn step(&self, audience: &Audience) -> (Actor, String) {
        use Actor::{Approver, Author, Bot, Ci, Maintainer};
        match self {
            Self::Manual(why) => {
                let actor = if audience.approval_leads_to_merge { Approver } else { Maintainer };
                let step = if audience.is_approved {
                    "a maintainer merges".into()
                } else {
                    format!("{} approves or merges", audience.approvers())
                };
                (actor, format!("{step}. The bot does not merge this by itself, because {why}."))
            }
            Self::ChangesRequested(user) => (Author, format!("the author does what {} asked in a request for changes. Then that reviewer approves or withdraws it.", name(user))),
            Self::HoldLabel(label) => (Maintainer, format!("a maintainer removes the label {}.", code_span(label))),
            Self::CheckFailed(check) => (Author, format!("the author fixes the failed check {}, or runs it again.", code_span(check))),
            Self::CheckAwaited(check) => (Ci, format!("wait for the check {} to pass.", code_span(check))),
            Self::Stopped => (Bot, "all merging is stopped. The bot goes on once someone presses \"Resume merging\" on the dashboard.".into()),
            Self::HourlyLimit(_) => (Bot, "wait. The bot has reached its limit of merges per hour, and merges this when there is room again.".into()),
            Self::Refused(cause) => (Maintainer, format!("a maintainer looks why the forge refused the merge: {}", inert_markdown(cause))),
            Self::Conflict(paths) => {
                let named = Vec::from_iter(paths.iter().take(MAX_NAMED_PATHS).map(|it| code_span(it.as_str())));
                let more = if paths.len() > MAX_NAMED_PATHS { " and more" } else { "" };
                (Author, format!("the author resolves the conflict with the base branch in {}{more}.", named.join(", ")))
            }
            Self::RedBase { check, commit } => (Maintainer, format!("a maintainer fixes the base branch, where the check {} failed on {}. Merging then resumes by itself. Until then this merges only if it is up to date and passes that check, is an exact revert, or gets a new approval.", code_span(check), code_span(commit.short()))),
            Self::Queued => (Bot, "wait for the forge's merge queue.".into()),
            Self::Dequeued => (Maintainer, "a maintainer looks why this was taken out of the merge queue. The bot puts it back after a new commit or `/werkrevisor review`.".into()),
            Self::NotUpdated(cause) => (Author, format!("the author updates this with the base branch. The forge did not: {}", inert_markdown(cause))),
            Self::InLine => (Bot, "wait. This is in line: the bot updates older pull requests with the base branch first.".into()),
            Self::Behind if !audience.bot_merges => (Author, "the author updates this with the base branch.".into()),
            Self::Behind | Self::Updating => (Bot, "wait. The bot updates this with the base branch, and merges it once its checks pass.".into()),
            Self::Locked | Self::Busy | Self::Unknown(_) => (Bot, "the bot merges this in a moment.".into()),
        }
    }
}

impl fmt::Display for Manual {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::NoModelReviewed => "no model reviewed this",
            Self::OwnPullRequest => "the bot itself opened this",
            Self::OtherAuthor => "the author is not listed in `[gate] authors`",
            Self::OtherPusher(user) => return write!(f, "{} pushed to it", name(user)),
            Self::OtherBranch => "the base branch is not listed in `[gate] branches`",
            Self::IdleHead => "this had not changed for over a day when the bot first saw it, and may be abandoned",
        })
    }
}

/// Who can take a step, and what the bot would then do.
pub(crate) struct Audience {
    /// The approvers who are not involved. Without a list, any writer is one.
    pub(crate) approvers: Option<Vec<Login>>,
    /// Who would clear the step by approving on the dashboard.
    pub(crate) dashboard_approver: Option<Login>,
    pub(crate) is_approved: bool,
    pub(crate) approval_leads_to_merge: bool,
    pub(crate) bot_approves: bool,
    pub(crate) bot_merges: bool,
    pub(crate) bot_retries: bool,
}

impl Audience {
    fn approvers(&self) -> String {
        match self.approvers.as_deref() {
            None => "someone with write access who did not push to it".into(),
            Some([]) => {
                "a new approver (everyone in `[gate] approvers` opened or pushed to this)".into()
            }
            Some(users) => one_of(users),
        }
    }

    /// In shadow mode, what the bot `would` do.
    fn shadow(&self, would: &str) -> String {
        match (self.bot_merges, self.bot_approves) {
            (true, _) => String::new(),
            (false, true) => format!(" With `[gate] merge` on, the bot {would}."),
            (false, false) => format!(
                " With `[gate] approve` and `merge` on, the bot would have approved and {would}."
            ),
        }
    }
}

impl NextStep {
    pub(crate) fn new(why: Why, audience: &Audience) -> Self {
        let approvers = audience.approvers();
        let (who, mut what) = match &why {
            Why::Merged => (Actor::Nobody, "it is merged, so there is nothing left to do.".into()),
            Why::Closed => (
                Actor::Nobody,
                "it was closed without a merge, so there is nothing left to do.".into(),
            ),
            Why::GateClosed(blocker) => {
                let (who, what) = blocker.step(&approvers);
                (
                    who,
                    what + if audience.bot_retries {
                        " The bot also tries again by itself."
                    } else {
                        ""
                    },
                )
            }
            Why::NotMerging(blocker @ MergeBlocker::Manual(_)) => blocker.step(audience),
            Why::NotMerging(blocker) => {
                let (who, what) = blocker.step(audience);
                (who, what + &audience.shadow("would then merge"))
            }
            Why::Merging => (Actor::Bot, "the bot merges this now.".into()),
            Why::ApprovingIsOff => (
                if audience.approval_leads_to_merge { Actor::Approver } else { Actor::Nobody },
                format!(
                    "{approvers} approves. With `[gate] approve` on, the bot would have approved and merged."
                ),
            ),
            Why::MergingIsOff => (
                Actor::Nobody,
                format!("a maintainer merges.{}", audience.shadow("would have merged")),
            ),
        };
        if let Some(user) = &audience.dashboard_approver
            && !matches!(why, Why::Merged | Why::Closed)
        {
            what += &format!(" {} can approve on the dashboard.", name(user));
        }
        Self { who, what, why }
    }
}

pub(crate) fn name(user: &Login) -> String {
    code_span(user.as_str())
}

fn one_of(users: &[Login]) -> String {
    match users {
        [only] => name(only),
        _ => format!("one of {}", users.iter().take(10).map(name).collect::<Vec<_>>().join(", ")),
    }
}
