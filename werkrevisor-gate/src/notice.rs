//! What humans are told, and the port that tells them.

use async_trait::async_trait;
use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use werkrevisor_core::internal::text;
use werkrevisor_core::{CommitId, Verdict};

use crate::brake::RedBase;

/// One thing that needs a human. Its texts have passed the redactor, and are still untrusted.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Notice {
    /// Within a repository, it is the same for as long as the state is.
    pub id: String,
    /// What has happened.
    pub event: Occasion,
    /// The pull request that it is about.
    pub pull_request: Option<u64>,
    /// That one's title.
    pub title: Option<String>,
    /// That one's colour.
    pub verdict: Option<Verdict>,
    /// Why, and what to do, as plain text.
    pub reason: String,
    /// Where to look.
    pub url: Option<String>,
}

/// What a notice is about.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Occasion {
    /// A pull request waits for an approver or a maintainer.
    NeedsHuman,
    /// The base is red, or the switch is set.
    MergingStopped,
    /// A merge of the bot was taken back.
    Reverted,
}

/// One receiver of a repository's notices.
#[async_trait]
pub trait Notifier: Send + Sync {
    /// Tells it from the others, in every run.
    fn name(&self) -> &str;

    /// Whether it drops a notice whose id it has had. Else the gate asks the other pull requests.
    fn drops_repeats(&self) -> bool;

    /// Hands the notice over, or tells why not. A later run tries again.
    async fn send(&self, notice: &Notice) -> Result<(), String>;
}

impl Notice {
    pub(crate) fn new(
        event: Occasion,
        state: &[&str],
        reason: String,
        url: Option<String>,
    ) -> Self {
        let id = format!("{:.16}", text::digest(state));
        Self { id, event, pull_request: None, title: None, verdict: None, reason, url }
    }

    /// That the host's switch has been set `since` then.
    pub fn of_the_switch(since: Timestamp, dashboard: Option<String>) -> Self {
        let reason = "Someone has stopped all merging. It goes on once someone presses \
                      \"Resume merging\" on the dashboard.";
        Self::new(
            Occasion::MergingStopped,
            &["switch", &since.to_string()],
            reason.into(),
            dashboard,
        )
    }

    /// `repository` is the address to which `/commit/ID` is appended.
    pub(crate) fn of_red_base(
        branch: &str,
        red: &RedBase,
        repository: Option<&str>,
    ) -> Option<Self> {
        let (check, commit) = red.failures.first()?;
        let reason = format!(
            "The check {check} failed on {branch}, at commit {}. The bot merges into {branch} again once that check passes.",
            commit.short()
        );
        let spell = red.last_pass.as_ref().map_or("long ago", CommitId::as_str);
        let url = repository.map(|url| format!("{url}/commit/{commit}"));
        Some(Self::new(Occasion::MergingStopped, &["red", branch, spell], reason, url))
    }

    /// That the commit `by` takes back the bot's merge of a pull request.
    pub fn of_revert(number: u64, title: String, url: String, by: &CommitId) -> Self {
        let reason = format!("The bot merged this, and commit {} reverts it.", by.short());
        let notice =
            Self::new(Occasion::Reverted, &["revert", &number.to_string()], reason, Some(url));
        Self { pull_request: Some(number), title: Some(title), ..notice }
    }
}
