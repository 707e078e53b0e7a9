//! Finding the pull request from the environment of a CI job.

use serde_json::Value;
use werkrevisor_core::CommitId;
use werkrevisor_core::internal::config::{BaseUrl, Environment, ForgeAccess, ForgeKind};
use werkrevisor_gate::Trigger;
use werkrevisor_gate::forge::{Forge, ForgeError};

use crate::address::Hosted;

/// The CI job that this process runs in.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Job {
    /// The job's own forge, with the usual token.
    access: ForgeAccess,
    repository_url: String,
    about: About,
    /// Why it runs.
    pub trigger: Trigger,
    /// The names under which the job itself shows among the checks.
    pub own_checks: Vec<String>,
    /// The commit of a merge queue that the job runs for.
    pub merge_group: Option<CommitId>,
}

#[derive(Clone, Debug, PartialEq)]
enum About {
    PullRequest(u64),
    /// The events of checks name a commit, and no pull request from a fork.
    Head(CommitId),
    /// A schedule, which stands in for all that a server does by itself.
    All,
    /// A push, after which the next in line may be due.
    Line,
    Nothing,
}

impl Job {
    /// The job of GitHub Actions, Gitea or Forgejo Actions or GitLab CI that `env` tells of.
    pub fn detect(env: Environment<'_>) -> Option<Self> {
        let var = |name: &str| env(name).filter(|value| !value.is_empty());
        let payload = |name: &str| {
            let json = var(name).and_then(|path| std::fs::read(path).ok());
            json.and_then(|json| serde_json::from_slice::<Value>(&json).ok()).unwrap_or_default()
        };
        if var("GITLAB_CI").is_some() {
            Self::of_gitlab(&var, &payload("TRIGGER_PAYLOAD"))
        } else {
            Self::of_actions(&var, &payload("GITHUB_EVENT_PATH"))
        }
    }

    fn of_actions(var: &dyn Fn(&str) -> Option<String>, event: &Value) -> Option<Self> {
        let url = BaseUrl::try_from(var("GITHUB_SERVER_URL")?).ok()?;
        let repository_url = format!("{url}/{}", var("GITHUB_REPOSITORY")?);
        let is_gitea = var("GITEA_ACTIONS").or_else(|| var("FORGEJO_ACTIONS")).is_some();
        let mut access =
            ForgeAccess::usual(if is_gitea { ForgeKind::Gitea } else { ForgeKind::GitHub }, url);
        if !is_gitea {
            access.api_url = var("GITHUB_API_URL").and_then(|url| url.try_into().ok());
        }

        let text = |pointer: &str| event.pointer(pointer).and_then(Value::as_str);
        let issue = &event["issue"];
        let commented =
            if issue["pull_request"].is_null() { None } else { issue["number"].as_u64() };
        // A job for `merge_group` itself runs the workflow of the queue's commit, which the pull
        // request can change. One that follows it through `workflow_run` does not.
        let (queue_branch, queue_commit) = match text("/workflow_run/event") {
            Some("merge_group") => ("/workflow_run/head_branch", "/workflow_run/head_sha"),
            _ => ("/merge_group/head_ref", "/merge_group/head_sha"),
        };
        let number = (event["pull_request"]["number"].as_u64().or(commented))
            .or_else(|| number_in_queue(text(queue_branch)?))
            .or_else(|| number_after(&var("GITHUB_REF")?, "refs/pull/"));
        let head =
            ["/check_run/head_sha", "/check_suite/head_sha", "/workflow_run/head_sha", "/sha"]
                .into_iter()
                .find_map(text);
        let name = var("GITHUB_EVENT_NAME").unwrap_or_default();
        let is_change =
            matches!(&*name, "pull_request" | "pull_request_target" | "workflow_dispatch")
                && !matches!(
                    text("/action"),
                    Some("labeled" | "unlabeled" | "label_updated" | "label_cleared" | "reviewed")
                );
        let job = var("GITHUB_JOB");
        let with_workflow = var("GITHUB_WORKFLOW")
            .zip(job.as_ref())
            .map(|(workflow, job)| format!("{workflow} / {job}"));
        Some(Self {
            access,
            repository_url,
            about: match (&*name, number) {
                ("schedule", None) => About::All,
                ("push", None) => About::Line,
                _ => About::of(number, head),
            },
            trigger: if is_change { Trigger::Change } else { Trigger::Event },
            own_checks: job.into_iter().chain(with_workflow).collect(),
            merge_group: text(queue_commit).map(CommitId::new),
        })
    }

    /// A merge request's own pipeline, or one that a webhook triggered in another project.
    fn of_gitlab(var: &dyn Fn(&str) -> Option<String>, hook: &Value) -> Option<Self> {
        let access = ForgeAccess::usual(ForgeKind::GitLab, var("CI_SERVER_URL")?.try_into().ok()?);
        if let Some((repository_url, number)) =
            var("CI_MERGE_REQUEST_PROJECT_URL").zip(var("CI_MERGE_REQUEST_IID"))
        {
            let (about, own_checks) =
                (About::of(number.parse().ok(), None), Vec::from_iter(var("CI_JOB_NAME")));
            return Some(Self {
                access,
                repository_url,
                about,
                trigger: Trigger::Change,
                own_checks,
                merge_group: None,
            });
        }
        let attributes = &hook["object_attributes"];
        let is_merge_request = hook["object_kind"] == "merge_request";
        let number =
            if is_merge_request { &attributes["iid"] } else { &hook["merge_request"]["iid"] };
        let is_change = is_merge_request
            && matches!(attributes["action"].as_str(), Some("open" | "reopen" | "update"));
        Some(Self {
            access,
            repository_url: hook["project"]["web_url"]
                .as_str()
                .map(str::to_owned)
                .or_else(|| var("CI_PROJECT_URL"))?,
            about: match var("CI_PIPELINE_SOURCE").as_deref() {
                Some("schedule") => About::All,
                _ => About::of(number.as_u64(), attributes["sha"].as_str()),
            },
            trigger: if is_change { Trigger::Change } else { Trigger::Event },
            own_checks: Vec::new(),
            merge_group: None,
        })
    }

    /// `forges`, and the job's own unless one of them is that.
    pub fn with_own_forge(&self, forges: &[ForgeAccess]) -> Vec<ForgeAccess> {
        let is_named = forges.iter().any(|access| access.url == self.access.url);
        forges.iter().chain((!is_named).then_some(&self.access)).cloned().collect()
    }

    /// The repository that the job is about, on one of `forges`.
    pub fn repository(&self, forges: &[ForgeAccess]) -> Result<Hosted, ForgeError> {
        Hosted::at(&self.repository_url, forges)
    }

    /// Whether a schedule has started it.
    pub fn is_scheduled(&self) -> bool {
        self.about == About::All
    }

    /// The numbers of the pull requests that the job is about, lowest first. An event may be about none.
    pub async fn pull_requests(
        &self,
        forge: &dyn Forge,
        has_line: bool,
    ) -> Result<Vec<u64>, ForgeError> {
        let head = match &self.about {
            About::PullRequest(number) => return Ok(vec![*number]),
            About::Head(commit) => Some(commit),
            About::All => None,
            About::Line if has_line => None,
            About::Line | About::Nothing => return Ok(Vec::new()),
        };
        let mut open = forge.open_pull_requests().await?;
        open.retain(|it| head.is_none_or(|head| it.head == *head));
        open.sort_by_key(|it| it.number);
        Ok(open.into_iter().map(|it| it.number).collect())
    }
}

/// The pull request that a branch of GitHub's merge queue is for.
pub(crate) fn number_in_queue(branch: &str) -> Option<u64> {
    number_after(branch, "/pr-")
}

fn number_after(name: &str, prefix: &str) -> Option<u64> {
    name.rsplit_once(prefix)?.1.split(['/', '-']).next()?.parse().ok()
}

impl About {
    fn of(number: Option<u64>, head: Option<&str>) -> Self {
        number
            .map(Self::PullRequest)
            .or(head.map(|head| Self::Head(CommitId::new(head))))
            .unwrap_or(Self::Nothing)
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn vars<'a>(pairs: &'a [(&str, &str)]) -> impl Fn(&str) -> Option<String> + 'a {
        |name| pairs.iter().find(|(key, _)| *key == name).map(|(_, value)| (*value).to_owned())
    }

    #[test]
    fn each_event_of_actions_names_its_pull_request_and_whether_it_may_pay() {
        let head = || About::Head(CommitId::new("abc"));
        let queue = json!({"merge_group": {"head_ref": "refs/heads/gh-readonly-queue/main/pr-7-abc", "head_sha": "def"}});
        for (name, event, about, trigger) in [
            (
                "pull_request_target",
                json!({"pull_request": {"number": 7}}),
                About::PullRequest(7),
                Trigger::Change,
            ),
            (
                "pull_request_target",
                json!({"action": "unlabeled", "pull_request": {"number": 7}}),
                About::PullRequest(7),
                Trigger::Event,
            ),
            (
                "pull_request_review",
                json!({"pull_request": {"number": 7}}),
                About::PullRequest(7),
                Trigger::Event,
            ),
            (
                "issue_comment",
                json!({"issue": {"number": 7, "pull_request": {}}}),
                About::PullRequest(7),
                Trigger::Event,
            ),
            ("issue_comment", json!({"issue": {"number": 7}}), About::Nothing, Trigger::Event),
            ("workflow_run", json!({"workflow_run": {"head_sha": "abc"}}), head(), Trigger::Event),
            ("status", json!({"sha": "abc"}), head(), Trigger::Event),
            ("merge_group", queue, About::PullRequest(7), Trigger::Event),
        ] {
            let env = [
                ("GITHUB_SERVER_URL", "https://git.test"),
                ("GITHUB_REPOSITORY", "a/b"),
                ("GITHUB_EVENT_NAME", name),
            ];
            let job = Job::of_actions(&vars(&env), &event).unwrap();
            assert_eq!(
                (&job.about, job.trigger, job.merge_group.is_some()),
                (&about, trigger, name == "merge_group"),
                "{event}"
            );
            assert_eq!(
                job.repository(&job.with_own_forge(&[])).unwrap().access.kind,
                ForgeKind::GitHub
            );
        }
    }

    #[test]
    fn a_gitea_job_is_known_by_its_workflow_and_its_name() {
        let env = [
            ("GITEA_ACTIONS", "true"),
            ("GITHUB_SERVER_URL", "https://git.test/"),
            ("GITHUB_REPOSITORY", "a/b"),
            ("GITHUB_REF", "refs/pull/7/head"),
            ("GITHUB_WORKFLOW", "Review"),
            ("GITHUB_JOB", "gate"),
        ];
        let job = Job::of_actions(&vars(&env), &Value::Null).unwrap();
        assert_eq!((job.access.kind, job.about), (ForgeKind::Gitea, About::PullRequest(7)));
        assert_eq!(job.own_checks, ["gate", "Review / gate"]);
    }

    #[test]
    fn a_triggered_gitlab_pipeline_reads_the_hook_but_sends_no_token_where_that_says() {
        let job = |project: &str, kind: &str, action: &str| {
            let hook = json!({
                "object_kind": kind, "project": {"web_url": project},
                "object_attributes": {"iid": 7, "action": action}, "merge_request": {"iid": 8},
            });
            Job::of_gitlab(&vars(&[("CI_SERVER_URL", "https://git.test")]), &hook).unwrap()
        };
        let outcome = |job: Job| (job.about, job.trigger);
        assert_eq!(
            outcome(job("https://git.test/a/b", "merge_request", "update")),
            (About::PullRequest(7), Trigger::Change)
        );
        assert_eq!(
            outcome(job("https://git.test/a/b", "merge_request", "approved")),
            (About::PullRequest(7), Trigger::Event)
        );
        assert_eq!(
            outcome(job("https://git.test/a/b", "note", "update")),
            (About::PullRequest(8), Trigger::Event)
        );
        let foreign = job("https://elsewhere.test/a/b", "note", "");
        assert!(foreign.repository(&foreign.with_own_forge(&[])).is_err());
    }
}
