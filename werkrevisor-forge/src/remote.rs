//! What each forge's client brings beside the gate's port.

use async_trait::async_trait;
use reqwest::Method;
use secrecy::SecretString;
use serde_json::Value;
use werkrevisor_core::CommitId;
use werkrevisor_core::internal::config::{Environment, ForgeAccess, GatePolicy, Login};
use werkrevisor_gate::forge::{Forge, ForgeError};

/// A repository on a forge.
#[async_trait]
pub(crate) trait Remote: Forge {
    /// How git reaches it now. A token may be short-lived, so this is asked before each fetch.
    async fn git_access(&self) -> Result<GitAccess, ForgeError>;

    /// The ref of the base repository that holds the head of a pull request, from a fork too.
    fn head_ref(&self, number: u64) -> String {
        format!("refs/pull/{number}/head")
    }

    /// The latest commits of `branch`, newest first, for a caller without a mirror.
    async fn recent_commits(&self, branch: &str) -> Result<Vec<CommitId>, ForgeError>;

    /// The bot's rights, and how `branch`, or else the default branch, is protected.
    async fn safeguards(&self, branch: Option<&str>) -> Result<Safeguards, ForgeError>;

    /// The account that the token belongs to.
    async fn account(&self) -> Result<Login, ForgeError>;

    /// Whether there is an account of this name, as far as the token may see.
    async fn has_account(&self, login: &Login) -> Result<bool, ForgeError>;

    /// What it takes to protect a branch. Nothing is written yet.
    async fn protection_for(&self, wanted: &Wanted<'_>) -> Result<Protection, ForgeError>;

    /// Makes one of those calls.
    async fn change_setting(&self, call: &Call) -> Result<(), ForgeError>;
}

/// What keeps an author from getting round the gate. `None` is what the bot may not ask.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(crate) struct Safeguards {
    pub(crate) bot: Login,
    pub(crate) branch: String,
    pub(crate) bot_can_write: Option<bool>,
    pub(crate) bot_is_admin: Option<bool>,
    /// The rights that the token lacks or does not need, by the forge's names, where it tells.
    pub(crate) missing_scopes: Vec<String>,
    pub(crate) needless_scopes: Vec<String>,
    /// A merge needs `ai-review/gate`.
    pub(crate) gate_required: Option<bool>,
    /// A merge needs something that only the bot can give, for the current head.
    pub(crate) only_bot_opens: Option<bool>,
    /// How to get to that on this forge, in one sentence.
    pub(crate) advice: &'static str,
    /// The forge merges through a queue or train, which tests what the branch will become.
    pub(crate) has_queue: bool,
    /// A merge needs a head that contains the branch's tip.
    pub(crate) tip_required: Option<bool>,
}

/// Whom a protection is to trust.
pub(crate) struct Wanted<'a> {
    pub(crate) branch: &'a str,
    pub(crate) bot: &'a Login,
    pub(crate) app_id: Option<u64>,
    pub(crate) gate: &'a GatePolicy,
}

/// The protection of one branch, in the forge's words and in its calls.
#[derive(Default)]
pub(crate) struct Protection {
    pub(crate) settings: Vec<String>,
    /// What no call can set.
    pub(crate) by_hand: Vec<String>,
    pub(crate) calls: Vec<Call>,
}

/// A writing call, below the repository's path.
pub(crate) struct Call {
    pub(crate) method: Method,
    pub(crate) path: String,
    pub(crate) body: Value,
}

/// An address, and the two halves of the basic authentication for it.
pub(crate) struct GitAccess {
    pub(crate) url: String,
    pub(crate) user: &'static str,
    pub(crate) password: SecretString,
}

/// The secret in `variable`, which `access` names or takes for granted.
pub(crate) fn secret(
    access: &ForgeAccess,
    variable: &str,
    env: Environment<'_>,
) -> Result<SecretString, ForgeError> {
    match env(variable).unwrap_or_default().trim() {
        "" => Err(ForgeError::Refused(format!(
            "the variable {variable} is not set; put the token or key for {} there",
            access.name
        ))),
        value => Ok(value.into()),
    }
}

/// The bot's token, from the variable that `access` names or else from the `usual` one.
pub(crate) fn token(
    access: &ForgeAccess,
    usual: &str,
    env: Environment<'_>,
) -> Result<SecretString, ForgeError> {
    secret(access, access.token_env.as_ref().map_or(usual, |name| name.as_str()), env)
}
