//! Where a pull request stands, for its author: hidden in the comment, and read from there.
//!
//! Any writer can edit that comment, so this informs and no gate trusts it.

use std::cmp::Reverse;

use base64::prelude::{BASE64_STANDARD_NO_PAD as BASE64, Engine};
use serde::{Deserialize, Serialize};
use werkrevisor_core::internal::config::{GatePolicy, Login};
use werkrevisor_core::internal::render::plain_text;
use werkrevisor_core::{
    CommitId, Finding, FindingSource, Reason, RepoPath, Review, Severity, Side, Verdict,
};

use crate::evaluation::Evaluation;
use crate::facts::Facts;
use crate::forge::{Context, Lifecycle, PullRequest, StatusState};
use crate::markers::MARKER;
use crate::next_step::{Actor, GateBlocker, MergeBlocker, Why};
use crate::state::{GateState, Hold};

/// The number names the format: deflated JSON in Base64, in which no forge finds a mention.
const OPENING: &str = "<!-- werkrevisor:standing 1 ";
const CLOSING: &str = " -->";
/// Of reasons and of findings, since the comment must hold them.
const MAX_LISTED: usize = 30;
const MAX_JSON_BYTES: usize = 1 << 20;
const AWAITS_THE_REVIEW: &str = "wait for the review of the latest commit.";

/// Where a pull request stands. Serialized, it is the report of `status`. Its texts are untrusted.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Standing {
    /// The version of the JSON format.
    pub schema: u32,
    /// Its latest commit.
    pub head: CommitId,
    /// The colour of that commit, once it is reviewed.
    pub verdict: Option<Verdict>,
    /// Whether it is merged.
    pub merged: bool,
    /// Who does what next.
    pub next: Turn,
    /// The worst reasons, hints last.
    pub reasons: Vec<Reason>,
    /// The worst findings, then the earlier ones that still hold it.
    pub findings: Vec<OpenFinding>,
}

/// Who does what next.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Turn {
    /// Who.
    pub actor: Actor,
    /// What, as a plain sentence.
    pub action: String,
}

/// A finding, with the fields of [`Finding`] that a fix needs. An earlier one has few of them.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[allow(missing_docs, reason = "they are those of a finding")]
pub struct OpenFinding {
    pub id: String,
    pub source: Option<FindingSource>,
    pub severity: Option<Severity>,
    pub verdict: Option<Verdict>,
    pub title: String,
    pub evidence: Option<String>,
    pub detail: String,
    pub next: Option<String>,
    pub suggestion: Option<String>,
    pub path: Option<RepoPath>,
    pub side: Option<Side>,
    pub start_line: Option<u32>,
    pub end_line: Option<u32>,
    /// Whether it keeps the pull request from merging until it is fixed.
    pub held: bool,
    /// Whether an approver said that it needs no fix.
    pub dismissed: bool,
}

/// What the comment holds.
#[derive(Serialize, Deserialize)]
struct Published {
    standing: Standing,
    base_branch: String,
    /// The checks that fail as they did on the base, which the author cannot fix.
    inherited: Vec<String>,
}

impl Turn {
    fn new(actor: Actor, action: impl Into<String>) -> Self {
        Self { actor, action: action.into() }
    }
}

impl Standing {
    /// By the comment of `bot`, and by what has happened since that was written.
    pub fn read(pull_request: &PullRequest, bot: &Login) -> Self {
        let PullRequest { head, base_branch, lifecycle, comments, checks, .. } = pull_request;
        let comment = comments.iter().find(|it| it.by == *bot && it.body.starts_with(MARKER));
        let published = comment.and_then(|it| unpack(&it.body));
        let (mut standing, inherited) = published
            .filter(|it| (&it.standing.head, &it.base_branch) == (head, base_branch))
            .map_or_else(|| (Self::unreviewed(head), Vec::new()), |it| (it.standing, it.inherited));
        let failed = checks.iter().find(|it| {
            it.state >= StatusState::Error
                && !Context::is_one(&it.name)
                && !inherited.contains(&it.name)
        });
        // In a CI job, an ERROR fails the gate's own check.
        let is_passing = standing.verdict.is_some_and(|it| it < Verdict::Error);
        if comment.is_none() {
            standing.next.action +=
                &format!(" There is no comment by {bot} yet; if none comes, check bot_login.");
        }
        standing.merged = *lifecycle == Lifecycle::Merged;
        standing.next = match (lifecycle, failed) {
            (Lifecycle::Merged, _) => {
                Turn::new(Actor::Nobody, "it is merged, so there is nothing left to do.")
            }
            (Lifecycle::Closed, _) => Turn::new(Actor::Nobody, "it was closed without a merge."),
            _ if pull_request.is_draft() => {
                Turn::new(Actor::Author, "the author marks this draft as ready for review.")
            }
            (_, Some(check)) if is_passing && standing.next.actor != Actor::Author => Turn::new(
                Actor::Author,
                format!("the author fixes the failed check {}, or runs it again.", check.name),
            ),
            _ => standing.next,
        };
        standing
    }

    /// Whether someone has to act, or nobody ever will.
    pub fn is_settled(&self) -> bool {
        !matches!(self.next.actor, Actor::Bot | Actor::Ci)
    }

    fn unreviewed(head: &CommitId) -> Self {
        Self {
            schema: Review::SCHEMA,
            head: head.clone(),
            verdict: None,
            merged: false,
            next: Turn::new(Actor::Bot, AWAITS_THE_REVIEW),
            reasons: Vec::new(),
            findings: Vec::new(),
        }
    }
}

/// What the comment gets, unless there is no review.
pub(crate) fn marker(
    state: &GateState,
    evaluation: &Evaluation<'_>,
    facts: &Facts,
    policy: &GatePolicy,
) -> String {
    let Some(review) = evaluation.review else { return String::new() };
    let is_approved = evaluation.approved_by.is_some();
    let mut listed =
        Vec::from_iter(review.findings.iter().filter(|it| it.severity != Severity::Info));
    listed.sort_by_key(|finding| Reverse(finding.verdict));
    let found = listed.into_iter().take(MAX_LISTED).map(|finding| {
        let hold = state.holds.iter().find(|hold| hold.id == finding.id);
        OpenFinding {
            held: !is_approved && hold.is_some_and(|hold| hold.is_in_force(facts)),
            dismissed: hold.is_some_and(|hold| hold.dismissed),
            ..finding.into()
        }
    });
    let earlier = evaluation.earlier_holds(state, facts).take(MAX_LISTED).map(OpenFinding::from);
    let findings = Vec::from_iter(found.chain(earlier));
    let standing = Standing {
        verdict: Some(review.verdict),
        next: turn(&findings, evaluation, facts, policy),
        reasons: review.reasons.iter().take(MAX_LISTED).cloned().collect(),
        findings,
        ..Standing::unreviewed(&facts.pull_request.head)
    };
    let update = state.update_to(&standing.head);
    let published = Published {
        inherited: update.map(|it| it.inherited.clone()).unwrap_or_default(),
        base_branch: facts.pull_request.base_branch.clone(),
        standing,
    };
    pack(&serde_json::to_vec(&published).unwrap_or_default())
}

pub(crate) fn pack(json: &[u8]) -> String {
    format!("{OPENING}{}{CLOSING}", BASE64.encode(miniz_oxide::deflate::compress_to_vec(json, 6)))
}

/// The comment calls an approver for a finding, but an author who reads this can fix it first.
fn turn(
    findings: &[OpenFinding],
    evaluation: &Evaluation<'_>,
    facts: &Facts,
    policy: &GatePolicy,
) -> Turn {
    let step = evaluation.next_step(facts, policy);
    let needs_a_fix =
        |it: &OpenFinding| it.held || (it.verdict == Some(Verdict::Orange) && !it.dismissed);
    match step.why {
        // The reader sees these for itself, also when they have ended and the gate has yet to run.
        Why::Merged | Why::Closed | Why::GateClosed(GateBlocker::Draft) => {
            Turn::new(Actor::Bot, AWAITS_THE_REVIEW)
        }
        Why::NotMerging(MergeBlocker::CheckFailed(check)) => {
            Turn::new(Actor::Ci, format!("wait for the check {check} to pass."))
        }
        Why::GateClosed(GateBlocker::Colour(Verdict::Error))
            if evaluation.result.is_some_and(|it| it.retry_at().is_some()) =>
        {
            Turn::new(Actor::Bot, "wait. The review failed, and the bot tries again.")
        }
        Why::GateClosed(
            GateBlocker::Held | GateBlocker::Colour(Verdict::Yellow | Verdict::Orange),
        ) if findings.iter().any(needs_a_fix) => Turn::new(
            Actor::Author,
            "the author fixes the findings and pushes. If one is wrong, an approver can dismiss it or approve.",
        ),
        _ if step.who == Actor::Maintainer => Turn::new(Actor::Approver, plain_text(&step.what)),
        _ => Turn::new(step.who, plain_text(&step.what)),
    }
}

/// Code that the comment quotes may hold the same words, but comes first.
fn unpack(body: &str) -> Option<Published> {
    let deflated = BASE64.decode(body.rsplit_once(OPENING)?.1.split_once(CLOSING)?.0).ok()?;
    let json = miniz_oxide::inflate::decompress_to_vec_with_limit(&deflated, MAX_JSON_BYTES);
    serde_json::from_slice(&json.ok()?).ok()
}

impl From<&Finding> for OpenFinding {
    fn from(finding: &Finding) -> Self {
        let Finding { id, title, evidence, detail, next, suggestion, path, .. } = finding.clone();
        Self {
            id,
            source: Some(finding.source),
            severity: Some(finding.severity),
            verdict: Some(finding.verdict),
            title,
            evidence,
            detail,
            next,
            suggestion,
            path,
            side: Some(finding.side),
            start_line: finding.start_line,
            end_line: finding.end_line,
            ..Self::default()
        }
    }
}

impl From<&Hold> for OpenFinding {
    fn from(hold: &Hold) -> Self {
        let Hold { id, title, detail, path, .. } = hold.clone();
        Self { id, title, detail, path, held: true, ..Self::default() }
    }
}
