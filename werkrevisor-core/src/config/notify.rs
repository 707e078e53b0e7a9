//! Who is told when a human is needed. It is host-only.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::values::EnvName;
use crate::PathList;

/// One entry of `[[notify]]`.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct Notify {
    /// The name of the variable with the address that notices are posted to.
    pub url_env: EnvName,
    /// What that address expects.
    #[serde(default)]
    pub format: NoticeFormat,
    /// The repositories whose notices it gets, as `owner/name` with `*`. Unset: all.
    pub repositories: Option<PathList>,
}

/// The body of a notice.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum NoticeFormat {
    /// A message for an incoming webhook of Slack or Mattermost.
    #[default]
    Slack,
    /// Its fields, for a program.
    Json,
}
