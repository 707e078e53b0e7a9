//! Deliveries of the forges' webhooks. An event only means "look at this pull request".

mod github;
mod gitlab;
mod signature;

use jiff::Timestamp;
use serde::de::DeserializeOwned;
use sha2::{Digest, Sha256};
use werkrevisor_core::CommitId;
use werkrevisor_core::internal::config::{ForgeKind, Login};
use werkrevisor_gate::Trigger;

use crate::mirror::is_commit_id;

/// Why a delivery is turned away.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum WebhookError {
    /// Its signature or token is missing, wrong or too old.
    #[error("the signature or token does not fit; check the webhook's secret and the clock")]
    Unauthenticated,
    /// It is authentic, but cannot be read. The text repeats nothing of the body.
    #[error("{0}")]
    Malformed(String),
}

/// Verifies a delivery, and then reads what it asks for: nothing, if it is of no interest.
///
/// `header` looks up a name in lower case. The headers that name the event are not signed, so the
/// body alone decides.
pub fn read_delivery(
    kind: ForgeKind,
    secret: &str,
    header: &dyn Fn(&str) -> Option<String>,
    body: &[u8],
    now: Timestamp,
) -> Result<Option<Event>, WebhookError> {
    let id =
        signature::verify(kind, secret, header, body, now).ok_or(WebhookError::Unauthenticated)?;
    let event = match kind {
        ForgeKind::Gitea | ForgeKind::GitHub => parse::<github::Payload>(body)?.event(),
        ForgeKind::GitLab => parse::<gitlab::Payload>(body)?.event(),
    };
    let Some(event) = event else { return Ok(None) };
    if event.repository.is_empty() || !event.about.is_possible() {
        let message = "the delivery names no repository, or a number or commit that cannot be";
        return Err(WebhookError::Malformed(message.into()));
    }
    let digest = Sha256::new().chain_update(Sha256::digest(id)).chain_update(body).finalize();
    Ok(Some(Event { delivery: Some(hex::encode(digest)), ..event }))
}

fn parse<T: DeserializeOwned>(body: &[u8]) -> Result<T, WebhookError> {
    serde_json::from_slice(body).map_err(|error| {
        WebhookError::Malformed(format!(
            "the body is not this forge's JSON (line {}, column {}); set the webhook's content type to application/json",
            error.line(),
            error.column()
        ))
    })
}

/// What a delivery asks for.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Event {
    /// The same for each replay of the delivery. None if no webhook brought the event.
    pub delivery: Option<String>,
    /// `owner/name`, or GitLab's longer path.
    pub repository: String,
    /// What to look at.
    pub about: About,
    /// Whether the change itself may be new.
    pub trigger: Trigger,
    /// Who wrote the comment, review or status of the gate that it tells of. Never for a push or a merge.
    written_by: Option<Login>,
}

impl Event {
    /// An event that no webhook brought.
    pub fn new(repository: impl Into<String>, about: About, trigger: Trigger) -> Self {
        Self { delivery: None, repository: repository.into(), about, trigger, written_by: None }
    }

    /// Whether it only tells of what the gate itself has written, and so needs no run.
    ///
    /// Only the account can show that: any writer can set a status of the same name and text.
    pub fn is_echo_of(&self, bot: &Login) -> bool {
        self.written_by.as_ref() == Some(bot)
    }
}

/// What an event is about.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum About {
    /// One pull request.
    PullRequest {
        /// Its number.
        number: u64,
        /// Its head, where it was just opened or pushed to. That is a hint, and may be outdated.
        pushed: Option<CommitId>,
        /// The commit of a merge queue that needs its statuses.
        merge_group: Option<CommitId>,
    },
    /// The pull requests with this head.
    Head(CommitId),
}

impl About {
    fn number(number: u64) -> Self {
        Self::PullRequest { number, pushed: None, merge_group: None }
    }

    fn is_possible(&self) -> bool {
        match self {
            Self::PullRequest { number, pushed, merge_group } => {
                i64::try_from(*number).is_ok_and(|number| number > 0)
                    && pushed.iter().chain(merge_group).all(is_commit_id)
            }
            Self::Head(commit) => is_commit_id(commit),
        }
    }
}

#[cfg(test)]
mod tests;
