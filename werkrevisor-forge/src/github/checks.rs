//! Statuses and check runs. On GitHub neither replaces the other, nor does one App's run another's.

use std::collections::HashMap;

use futures_util::future::try_join;
use werkrevisor_gate::forge::{CommitStatus, ForgeError, StatusState};

use super::{GitHub, is_hidden, wire};
use crate::checks::Run;
use crate::http::encoded;

/// The workflow and the event of each check suite of Actions.
type Workflows = HashMap<u64, String>;

impl GitHub {
    /// The combined status would be shorter, but does not tell who set each one.
    pub(super) async fn runs_on(&self, commit: &str, filter: &str) -> Result<Vec<Run>, ForgeError> {
        let (path, mut runs) = (format!("/commits/{}", encoded(commit)), Vec::new());
        let (statuses, ()) = try_join(
            self.list(&format!("{path}/statuses")),
            self.each_page(&format!("{}{path}/check-runs", self.repo), filter, |page| {
                runs.extend(page.json::<wire::CheckRuns>()?.check_runs);
                Ok(true)
            }),
        )
        .await?;
        let mut suites = HashMap::new();
        let has_namesakes = runs.iter().any(|run| {
            *suites.entry((run.app(), run.name.to_lowercase())).or_insert(run.suite())
                != run.suite()
        });
        let workflows =
            if has_namesakes { self.workflows(commit).await? } else { Workflows::new() };
        let runs = runs.into_iter().map(|run| of_run(run, &workflows));
        Ok(statuses.into_iter().map(of_status).chain(runs).collect())
    }

    /// Without the right to read them, each suite stands alone, so no run ends another's failure.
    async fn workflows(&self, commit: &str) -> Result<Workflows, ForgeError> {
        let mut workflows = Workflows::new();
        let filter = format!("&head_sha={}", encoded(commit));
        self.each_page(&format!("{}/actions/runs", self.repo), &filter, |page| {
            if !is_hidden(page) {
                let runs = page.json::<wire::WorkflowRuns>()?.workflow_runs.into_iter();
                workflows.extend(runs.filter_map(|it| {
                    Some((it.check_suite_id?, format!("workflow {} {}", it.workflow_id, it.event)))
                }));
            }
            Ok(true)
        })
        .await?;
        Ok(workflows)
    }
}

fn of_status(status: wire::Status) -> Run {
    let state = match status.state.as_str() {
        "success" => StatusState::Success,
        "pending" => StatusState::Pending,
        "error" => StatusState::Error,
        _ => StatusState::Failure,
    };
    let (description, by) =
        (status.description.unwrap_or_default(), status.creator.map(|user| user.login));
    Run {
        key: format!("{}\0", status.context.to_lowercase()),
        id: status.id,
        check: CommitStatus { name: status.context, state, description, by },
        was_cancelled: false,
        ended_at: status.created_at,
    }
}

fn of_run(run: wire::CheckRun, workflows: &Workflows) -> Run {
    let state = match run.conclusion.as_deref() {
        _ if run.status != "completed" => StatusState::Pending,
        Some("success") => StatusState::Success,
        Some("neutral" | "skipped") => StatusState::Neutral,
        _ => StatusState::Failure,
    };
    let (by, suite) = (run.app().map(wire::app_login), run.suite().unwrap_or_default());
    let source = workflows.get(&suite).cloned().unwrap_or_else(|| format!("suite {suite}"));
    Run {
        key: format!("{}\0{} {source}", run.name.to_lowercase(), run.app().unwrap_or_default()),
        id: run.id,
        check: CommitStatus {
            name: run.name,
            state,
            description: run.output.title.unwrap_or_default(),
            by,
        },
        was_cancelled: matches!(run.conclusion.as_deref(), Some("cancelled" | "stale")),
        ended_at: run.completed_at,
    }
}
