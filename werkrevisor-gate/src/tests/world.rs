//! A forge, its git, a store and a model in memory. The forge protects nothing.

use std::sync::{Arc, Mutex, MutexGuard};

use async_trait::async_trait;
use jiff::Timestamp;
use werkrevisor_core::checks::{CheckReport, CheckRule, Evidence, Found};
use werkrevisor_core::internal::config::{HostConfig, Login};
use werkrevisor_core::testing::{
    ChangeBuilder, KeepAll, ScriptedChecks, ScriptedModel, block_on, finding,
};
use werkrevisor_core::{
    CallFailure, Change, CommitId, ModelAnswer, ModelClient, ModelReport, Outcome, ReasonCode,
    Recommendation, ReviewRequest, Reviewer, Rule, Severity, Source, Subject, Verdict,
};

use crate::forge::{
    Action, Capabilities, Comment, CommitStatus, Context, Forge, ForgeError, Lifecycle, Mirror,
    OpenPullRequest, PullRequest, StatusState, Vote, VoteKind,
};
use crate::{
    DashboardApproval, Gate, GateRun, GateState, GateStore, HostDecisions, StoreError, Trigger,
};

pub(crate) const CONFIG: &str = "[gate]\napprove = true\nmerge = true\nrequired_checks = []\n\
                      authors = ['agent']\napprovers = ['human', 'agent']\n";

/// The author, who can approve on the dashboard all the same.
pub(crate) const ON_DASHBOARD: &str = "agent";

/// What a head holds: one file, named after what the review finds in it.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) enum Patch {
    #[default]
    Green,
    OtherGreen,
    Yellow,
    Red,
    /// The model reports a medium finding the first time only.
    Flawed,
    /// The model advises changes the first time only.
    Doubted,
}

#[derive(Default)]
pub(crate) struct Inner {
    pub(crate) pull_request: PullRequest,
    pub(crate) patch: Patch,
    pub(crate) state: Option<GateState>,
    pub(crate) model_is_down: bool,
    /// The patches that the model has answered on.
    pub(crate) reviewed: Vec<Patch>,
    /// Each head and base branch that it has answered on.
    pub(crate) reviewed_heads: Vec<(CommitId, String)>,
    /// The patch and base branch whose result the comment shows.
    pub(crate) shown: Option<(Patch, String)>,
    /// How many more writes succeed.
    pub(crate) writes_left: Option<usize>,
    /// What is pushed just before the next merge arrives.
    pub(crate) racing_push: Option<Patch>,
    /// What the checks return, if there are any, and what the rules find in that.
    pub(crate) reports: Option<Vec<CheckReport>>,
    pub(crate) found: Vec<Found>,
    pub(crate) host: HostDecisions,
    /// What replaces the usual `[gate]`.
    pub(crate) config: Option<String>,
    /// The result that the dashboard showed last, with its patch and base branch.
    pub(crate) page: Option<(String, Patch, String)>,
    pub(crate) git_is_down: bool,
    pub(crate) loses_the_merges_answer: bool,
    last_id: u64,
}

impl Inner {
    pub(crate) fn next_id(&mut self) -> u64 {
        self.last_id += 1;
        self.last_id
    }

    pub(crate) fn push(&mut self, patch: Patch) {
        (self.patch, self.pull_request.head) = (patch, CommitId::new(self.next_id().to_string()));
        self.pull_request.checks.clear();
    }

    pub(crate) fn vote(&mut self, by: &str, kind: VoteKind) -> u64 {
        let vote = Vote {
            id: self.next_id(),
            by: by.into(),
            kind,
            commit: Some(self.pull_request.head.clone()),
        };
        self.pull_request.votes.push(vote);
        self.last_id
    }

    pub(crate) fn comment(&mut self, by: &str, body: &str) {
        let comment =
            Comment { id: self.next_id(), by: by.into(), body: body.into(), edited: false };
        self.pull_request.comments.push(comment);
    }

    pub(crate) fn approve_on_dashboard(&mut self, by: &str) {
        let approval =
            self.page.clone().map(|(result, ..)| DashboardApproval { result, by: by.into() });
        self.host.approvals.extend(approval);
    }

    pub(crate) fn gate_is_open(&self) -> bool {
        self.pull_request
            .checks
            .iter()
            .any(|it| it.name == Context::Gate.as_str() && it.state == StatusState::Success)
    }
}

#[derive(Clone)]
pub(crate) struct World(Arc<Mutex<Inner>>);

impl World {
    pub(crate) fn new(patch: Patch) -> Self {
        let (base_branch, default_branch) = ("main".to_owned(), "main".to_owned());
        let pull_request = PullRequest {
            author: "agent".into(),
            bot: "bot".into(),
            base_branch,
            default_branch,
            ..PullRequest::default()
        };
        let mut inner = Inner { pull_request, ..Inner::default() };
        inner.push(patch);
        Self(Arc::new(Mutex::new(inner)))
    }

    pub(crate) fn get(&self) -> MutexGuard<'_, Inner> {
        self.0.lock().unwrap()
    }

    pub(crate) fn run(&self) -> GateRun {
        self.run_for(Trigger::Change)
    }

    pub(crate) fn run_for(&self, trigger: Trigger) -> GateRun {
        fn sendable<T: Send>(future: T) -> T {
            future
        }
        self.with_gate(|mut gate| {
            gate.trigger = trigger;
            block_on(sendable(gate.run(0)))
        })
    }

    pub(crate) fn give_up(&self, cause: &str) -> GateRun {
        self.with_gate(|gate| block_on(gate.give_up(0, cause)))
    }

    fn with_gate(&self, act: impl FnOnce(Gate<'_>) -> GateRun) -> GateRun {
        let usual = || format!("{CONFIG}dashboard_approver = '{ON_DASHBOARD}'");
        let host = HostConfig::parse("", &self.get().config.clone().unwrap_or_else(usual)).unwrap();
        let mut reviewer = Reviewer::new(host, vec![Box::new(ByName)], Arc::new(KeepAll))
            .with_model(Arc::new(self.clone()))
            .with_check_rules([Box::new(self.clone()) as _]);
        if let Some(reports) = self.get().reports.clone() {
            reviewer = reviewer.with_checks(Arc::new(ScriptedChecks::new(reports)));
        }
        let mut gate = Gate::new(&reviewer, self, self, self, Timestamp::UNIX_EPOCH);
        gate.publish = true;
        let (run, mut inner) = (act(gate), self.get());
        if let Some(result) = run.summary.as_ref().and_then(|it| it.result.clone()) {
            inner.page = Some((result, inner.patch, inner.pull_request.base_branch.clone()));
        }
        run
    }
}

struct ByName;

impl Rule for ByName {
    fn check(&self, subject: &Subject, outcome: &mut Outcome) {
        for (name, verdict) in [("Yellow", Verdict::Yellow), ("Red", Verdict::Red)] {
            let is_there = subject.files().any(|file| file.path.as_str() == name);
            outcome.extend(is_there.then(|| ReasonCode::new("named", verdict, "").reason(name)));
        }
    }
}

impl CheckRule for World {
    fn check(&self, _: Evidence<'_>) -> Vec<Found> {
        self.get().found.clone()
    }
}

#[async_trait]
impl ModelClient for World {
    async fn review(&self, request: &ReviewRequest<'_>) -> ModelReport {
        let answer = {
            let mut inner = self.get();
            let (patch, mut answer) = (inner.patch, ModelAnswer::default());
            match patch {
                _ if inner.reviewed.contains(&patch) => {}
                Patch::Flawed => {
                    answer.findings.push(finding(Severity::Medium, "Bug", "Flawed", 1))
                }
                Patch::Doubted => answer.recommendation = Recommendation::ChangesRequired,
                _ => {}
            }
            if inner.model_is_down {
                Err(CallFailure::Failed("down".into()))
            } else {
                let head =
                    (inner.pull_request.head.clone(), inner.pull_request.base_branch.clone());
                inner.reviewed.push(patch);
                inner.reviewed_heads.push(head);
                Ok(answer)
            }
        };
        ScriptedModel::new(answer).review(request).await
    }
}

#[async_trait]
impl Mirror for World {
    async fn change(
        &self,
        pull_request: &PullRequest,
    ) -> Result<(Change, Arc<dyn Source>), ForgeError> {
        if self.get().git_is_down {
            return Err(ForgeError::Unavailable("git is down".into()));
        }
        let name = format!("{:?}", self.get().patch);
        let (mut change, source) =
            ChangeBuilder::new().added(&name, &format!("{name} code\n")).build();
        change.head = Some(pull_request.head.clone());
        Ok((change, source))
    }
}

/// Through JSON, as every real store.
#[async_trait]
impl GateStore for World {
    async fn load(&self, _: &PullRequest) -> Result<Option<GateState>, StoreError> {
        Ok(serde_json::from_str(&serde_json::to_string(&self.get().state).unwrap()).unwrap())
    }

    async fn host_decisions(&self, _: &PullRequest) -> Result<HostDecisions, StoreError> {
        Ok(self.get().host.clone())
    }

    async fn save(&self, _: &PullRequest, state: &GateState) -> Result<(), StoreError> {
        self.get().state = Some(state.clone());
        Ok(())
    }
}

#[async_trait]
impl Forge for World {
    fn capabilities(&self) -> Capabilities {
        Capabilities {
            has_error_status: true,
            has_warning_status: true,
            requires_every_status: false,
            can_approve_twice: true,
        }
    }

    async fn pull_request(&self, _: u64) -> Result<PullRequest, ForgeError> {
        Ok(self.get().pull_request.clone())
    }

    async fn open_pull_requests(&self) -> Result<Vec<OpenPullRequest>, ForgeError> {
        Ok(Vec::new())
    }

    async fn has_write_access(&self, _: &Login) -> Result<Option<bool>, ForgeError> {
        Ok(None)
    }

    async fn merges_since(&self, _: Timestamp) -> Result<u32, ForgeError> {
        Ok(0)
    }

    async fn apply(&self, known: &PullRequest, action: &Action) -> Result<(), ForgeError> {
        let mut inner = self.get();
        if let Some(left) = inner.writes_left {
            inner.writes_left =
                Some(left.checked_sub(1).ok_or(ForgeError::Unavailable("down".into()))?);
        }
        if let Some(patch) = inner.racing_push.take_if(|_| matches!(action, Action::Merge(_))) {
            inner.push(patch);
        }
        let head = inner.pull_request.head.clone();
        if let Action::PostComment(body) | Action::EditComment(_, body) = action {
            inner.shown = body
                .contains("werkrevisor:result")
                .then(|| (inner.patch, known.base_branch.clone()));
        }
        match action.clone() {
            Action::Approve | Action::Merge(_) if known.head != head => {
                return Err(ForgeError::HeadMoved);
            }
            Action::SetStatus { commit, context, status } if commit == head => {
                let (name, checks) = (context.as_str().to_owned(), &mut inner.pull_request.checks);
                checks.retain(|check| check.name != name);
                checks.push(CommitStatus {
                    name,
                    state: status.state,
                    description: status.description,
                    by: Some("bot".into()),
                });
            }
            Action::PostComment(body) | Action::Reply(body) => inner.comment("bot", &body),
            Action::EditComment(id, body) => {
                inner.pull_request.comments.iter_mut().find(|it| it.id == id).unwrap().body = body
            }
            Action::PostInline(drafts) => {
                let posted = drafts.into_iter().map(|it| crate::forge::InlineComment {
                    id: 0,
                    thread: None,
                    body: it.body,
                });
                inner.pull_request.inline_comments.extend(posted);
            }
            Action::ResolveInline(old, body) => {
                inner.pull_request.inline_comments.iter_mut().find(|it| **it == old).unwrap().body =
                    body
            }
            Action::Approve => drop(inner.vote("bot", VoteKind::Approval)),
            Action::WithdrawApproval(id) => inner.pull_request.votes.retain(|vote| vote.id != id),
            Action::Merge(_) => {
                inner.pull_request.lifecycle = Lifecycle::Merged;
                inner.pull_request.merged_by = Some("bot".into());
                if inner.loses_the_merges_answer {
                    return Err(ForgeError::Unavailable("no answer".into()));
                }
            }
            Action::SetStatus { .. } | Action::DeleteComment(_) | Action::RequestReview(_) => {}
        }
        Ok(())
    }
}
