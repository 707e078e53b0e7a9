//! A forge, its git, a store and a model in memory. The forge protects nothing.

use std::sync::{Arc, Mutex, MutexGuard};

use async_trait::async_trait;
use jiff::{SignedDuration, Timestamp};
use werkrevisor_core::checks::{CheckReport, CheckRule, Evidence, Found};
use werkrevisor_core::internal::config::{HostConfig, Login};
use werkrevisor_core::testing::{
    ChangeBuilder, KeepAll, ScriptedChecks, ScriptedModel, block_on, finding,
};
use werkrevisor_core::{
    CallFailure, CommitId, ModelAnswer, ModelClient, ModelReport, Outcome, ReasonCode, Recheck,
    RecheckState, Recommendation, RepoPath, ReviewRequest, Reviewer, Rule, Severity, Source,
    Subject, Verdict,
};

use crate::forge::{
    Action, Capabilities, CheckResult, Comment, CommitStatus, Compared, Context, Forge, ForgeError,
    Lifecycle, Merge, Mirror, OpenPullRequest, Parent, PullRequest, Push, Queue, Reverted,
    StatusState, Vote, VoteKind,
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
    /// The model has a security concern the first time only.
    Risky,
    /// A lock file alone, with one update.
    Update,
}

/// What the host may change in its config at any time.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Switches {
    /// `dba` must approve.
    pub(crate) reviewer: bool,
    /// [`Patch::OtherGreen`] is YELLOW.
    pub(crate) strict: bool,
    /// The check `ci` is required, and watched on the base.
    pub(crate) ci: bool,
    pub(crate) up_to_date: bool,
}

impl Switches {
    fn config(self) -> String {
        let keys = [
            (self.up_to_date, "up_to_date = true"),
            (self.reviewer, "reviewers = [{ paths = ['*'], users = ['dba'], required = true }]"),
            (self.strict, "[size]\nmax_files = 1"),
        ];
        let keys = Vec::from_iter(keys.iter().filter(|key| key.0).map(|key| key.1)).join("\n");
        let usual = CONFIG.replace("[]", if self.ci { "['ci']" } else { "[]" });
        format!("{usual}dashboard_approver = '{ON_DASHBOARD}'\n{keys}")
    }
}

#[derive(Clone, Default)]
pub(crate) struct Inner {
    pub(crate) pull_request: PullRequest,
    pub(crate) patch: Patch,
    pub(crate) state: Option<GateState>,
    pub(crate) model_is_down: bool,
    /// The patches that the model has answered on.
    pub(crate) reviewed: Vec<Patch>,
    /// Each head and base branch that it has answered on.
    pub(crate) reviewed_heads: Vec<(CommitId, String)>,
    /// The patch and [terms](Self::terms) whose result the comment shows, or has shown for this head.
    pub(crate) shown: Option<(Patch, String)>,
    shown_for: (CommitId, String),
    /// How many writes were tried.
    pub(crate) writes: usize,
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
    /// The result that the dashboard showed last, with its patch and terms.
    pub(crate) page: Option<(String, Patch, String)>,
    pub(crate) git_is_down: bool,
    pub(crate) loses_the_merges_answer: bool,
    pub(crate) switches: Switches,
    pub(crate) now: Timestamp,
    /// The commits of the base, oldest first, each with the result of `ci`.
    pub(crate) base: Vec<Option<CheckResult>>,
    /// The newest of them that the head contains, and the newest that it conflicts with.
    pub(crate) fork: usize,
    pub(crate) conflict: usize,
    /// The commit that the last update made, with its parents.
    update: Option<(CommitId, [CommitId; 2])>,
    /// What the forge answers to a merge and to an update.
    pub(crate) refusal: Option<ForgeError>,
    pub(crate) queue: Option<Queue>,
    pub(crate) is_anyone_ahead: bool,
    /// The merged pull request from the base branch, and whether that branch is protected.
    pub(crate) parent: Option<Parent>,
    pub(crate) is_protected: bool,
    /// When the update is old enough, whether it is yanked, and how often the index was asked.
    pub(crate) too_young_until: Timestamp,
    pub(crate) is_yanked: bool,
    pub(crate) index_is_down: bool,
    pub(crate) lookups: usize,
    last_id: u64,
}

fn base_commit(index: usize) -> CommitId {
    CommitId::new(format!("base {index}"))
}

impl Inner {
    pub(crate) fn next_id(&mut self) -> u64 {
        self.last_id += 1;
        self.now += SignedDuration::from_secs(1);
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
            at: Some(self.now),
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
        self.next_id();
        let (by, at) = (by.into(), self.now);
        let approval = self.page.clone().map(|(result, ..)| DashboardApproval { result, by, at });
        self.host.approvals.extend(approval);
    }

    pub(crate) fn set_check(&mut self, name: &str, state: StatusState, description: String) {
        let checks = &mut self.pull_request.checks;
        checks.retain(|check| check.name != name);
        checks.push(CommitStatus { name: name.into(), state, description, by: Some("bot".into()) });
    }

    pub(crate) fn ci(&self) -> Option<StatusState> {
        self.pull_request.checks.iter().find(|it| it.name == "ci").map(|it| it.state)
    }

    pub(crate) fn move_the_base(&mut self) {
        self.base.push(None);
        self.pull_request.base_tip = Some(base_commit(self.tip()));
    }

    pub(crate) fn report_on_the_base(&mut self, has_passed: bool) {
        self.next_id();
        let tip = self.tip();
        self.base[tip] =
            Some(CheckResult { name: "ci (push)".into(), has_passed, at: Some(self.now) });
    }

    pub(crate) fn tip(&self) -> usize {
        self.base.len() - 1
    }

    /// The base branch, and a `!` if the config finds fault with the patch.
    pub(crate) fn terms(&self, base_branch: &str) -> String {
        let is_faulted = self.switches.strict && self.patch == Patch::OtherGreen;
        format!("{base_branch}{}", if is_faulted { "!" } else { "" })
    }

    fn update(&mut self) {
        let (old, branch) = (self.pull_request.head.clone(), self.pull_request.base_branch.clone());
        self.push(self.patch);
        self.fork = self.tip();
        let new = self.pull_request.head.clone();
        self.pull_request.pushes.push(Push { by: "bot".into(), commit: Some(new.clone()) });
        if self.reviewed_heads.contains(&(old.clone(), branch.clone())) {
            self.reviewed_heads.push((new.clone(), branch));
        }
        self.update = Some((new, [old, base_commit(self.fork)]));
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
        inner.move_the_base();
        Self::of(inner)
    }

    pub(crate) fn of(inner: Inner) -> Self {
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
        let (switches, now) = {
            let inner = self.get();
            (inner.switches, inner.now)
        };
        let config = self.get().config.clone().unwrap_or_else(|| switches.config());
        let host = HostConfig::parse("", &config).unwrap();
        let mut reviewer = Reviewer::new(host, vec![Box::new(ByName)], Arc::new(KeepAll))
            .with_model(Arc::new(self.clone()))
            .with_rule(super::updates::Updates(self.clone()))
            .with_index(Arc::new(super::updates::Updates(self.clone())))
            .with_check_rules([Box::new(self.clone()) as _]);
        if let Some(reports) = self.get().reports.clone() {
            reviewer = reviewer.with_checks(Arc::new(ScriptedChecks::new(reports)));
        }
        let mut gate = Gate::new(&reviewer, self, self, self, now);
        gate.publish = true;
        let (run, mut inner) = (act(gate), self.get());
        if let Some(result) = run.summary.as_ref().and_then(|it| it.result.clone()) {
            inner.page = Some((result, inner.patch, inner.terms(&inner.pull_request.base_branch)));
        }
        run
    }
}

struct ByName;

impl Rule for ByName {
    fn check(&self, subject: &Subject, outcome: &mut Outcome) {
        let strict =
            (subject.config().size.max_files == 1).then_some(("OtherGreen", Verdict::Yellow));
        for (name, verdict) in
            [("Yellow", Verdict::Yellow), ("Red", Verdict::Red)].into_iter().chain(strict)
        {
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
                Patch::Risky => answer.security_concern = Some("It trusts its input.".into()),
                _ => {}
            }
            // It calls all fixed, so only changed lines stand between a hold and its end.
            for earlier in request.earlier {
                let mut recheck = Recheck::default();
                (recheck.id, recheck.state) = (earlier.id.clone(), RecheckState::Fixed);
                answer.earlier.push(recheck);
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
    async fn change(&self, pull_request: &PullRequest) -> Result<Compared, ForgeError> {
        if self.get().git_is_down {
            return Err(ForgeError::Unavailable("git is down".into()));
        }
        let name = format!("{:?}", self.get().patch).replace("Update", "Cargo.lock");
        let (mut change, source) =
            ChangeBuilder::new().added(&name, &format!("{name} code\n")).build();
        change.head = Some(pull_request.head.clone());
        let inner = self.get();
        change.base = Some(base_commit(inner.fork));
        Ok(Compared { change, source, tip: base_commit(inner.tip()) })
    }

    async fn tip(&self, _: &str) -> Result<CommitId, ForgeError> {
        Ok(base_commit(self.get().tip()))
    }

    async fn conflicts(&self, _: &CommitId, _: &CommitId) -> Result<Vec<RepoPath>, ForgeError> {
        let inner = self.get();
        Ok(Vec::from_iter((inner.conflict > inner.fork).then(|| "both.py".into())))
    }

    async fn clean_merge(&self, commit: &CommitId) -> Result<Option<[CommitId; 2]>, ForgeError> {
        Ok(self.get().update.clone().filter(|(made, _)| made == commit).map(|(_, parents)| parents))
    }

    async fn files_at(&self, _: &CommitId) -> Result<Arc<dyn Source>, ForgeError> {
        Ok(ChangeBuilder::new().build().1)
    }

    async fn history(&self, _: &CommitId, last: usize) -> Result<Vec<CommitId>, ForgeError> {
        Ok((0..=self.get().tip()).rev().take(last).map(base_commit).collect())
    }

    async fn reverted_by(
        &self,
        _: &CommitId,
        _: &CommitId,
        _: usize,
    ) -> Result<Option<Reverted>, ForgeError> {
        Ok(None)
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

    async fn is_anyone_ahead(&self, _: &PullRequest) -> Result<Option<bool>, StoreError> {
        Ok(Some(self.get().is_anyone_ahead))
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
            suggestions: crate::forge::Suggestions::None,
            file_pages: crate::forge::FilePages { route: "blob", as_source: "plain", up_to: "-" },
        }
    }

    async fn pull_request(&self, _: u64) -> Result<PullRequest, ForgeError> {
        Ok(self.get().pull_request.clone())
    }

    async fn open_pull_requests(&self) -> Result<Vec<OpenPullRequest>, ForgeError> {
        Ok(Vec::new())
    }

    async fn default_branch(&self) -> Result<String, ForgeError> {
        Ok("main".into())
    }

    async fn has_write_access(&self, _: &Login) -> Result<Option<bool>, ForgeError> {
        Ok(None)
    }

    async fn merged_since(&self, _: Timestamp) -> Result<Vec<(u64, Timestamp)>, ForgeError> {
        Ok(Vec::new())
    }

    async fn merge_of(&self, _: u64) -> Result<Merge, ForgeError> {
        Ok(Merge::default())
    }

    async fn merged_from(&self, _: &str) -> Result<Option<Parent>, ForgeError> {
        Ok(self.get().parent.clone())
    }

    async fn is_protected(&self, _: &str) -> Result<bool, ForgeError> {
        Ok(self.get().is_protected)
    }

    async fn results_on(&self, commit: &CommitId) -> Result<Vec<CheckResult>, ForgeError> {
        let results = self.get().base.clone().into_iter().enumerate();
        Ok(results
            .filter(|(index, _)| base_commit(*index) == *commit)
            .filter_map(|it| it.1)
            .collect())
    }

    async fn queue(&self, _: &PullRequest) -> Result<Queue, ForgeError> {
        Ok(self.get().queue.unwrap_or_default())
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
        inner.writes += 1;
        let head = inner.pull_request.head.clone();
        if let Action::PostComment(body) | Action::EditComment(_, body) = action {
            let place = (known.head.clone(), known.base_branch.clone());
            if body.contains("werkrevisor:result") {
                (inner.shown, inner.shown_for) =
                    (Some((inner.patch, inner.terms(&known.base_branch))), place);
            } else if inner.shown_for != place {
                inner.shown = None;
            }
        }
        match action.clone() {
            Action::Approve | Action::Merge(_) | Action::Update if known.head != head => {
                return Err(ForgeError::HeadMoved);
            }
            Action::SetStatus { commit, context, status } if commit == head => {
                inner.set_check(context.as_str(), status.state, status.description)
            }
            Action::Merge(_) | Action::Update if let Some(refusal) = &inner.refusal => {
                return Err(refusal.clone());
            }
            Action::Merge(_) | Action::LeaveQueue if let Some(queue) = &mut inner.queue => {
                queue.is_in = *action != Action::LeaveQueue
            }
            Action::Update => inner.update(),
            Action::PostComment(body) | Action::Reply(body) => inner.comment("bot", &body),
            Action::EditComment(id, body) => {
                inner.pull_request.comments.iter_mut().find(|it| it.id == id).unwrap().body = body
            }
            Action::PostInline(drafts) => {
                let posted = drafts.into_iter().map(|it| crate::forge::InlineComment {
                    id: 0,
                    thread: None,
                    body: it.body,
                    replies: Vec::new(),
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
            Action::Retarget(_, branch) => inner.pull_request.base_branch = branch,
            Action::LeaveQueue => panic!("{action:?} has no place here"),
        }
        Ok(())
    }
}
