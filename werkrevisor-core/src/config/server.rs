//! The section of the server. It is host-only.

use core::net::{Ipv4Addr, SocketAddr};
use std::num::NonZeroU32;
use std::path::PathBuf;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::values::{BaseUrl, EnvName, positive};

/// `[server]`
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct Serving {
    /// The address and the port to listen on.
    pub listen: SocketAddr,
    /// The address at which people reach the dashboard, for links in comments and notices.
    pub public_url: Option<BaseUrl>,
    /// The folder for the SQLite file and the git mirrors. Unset: in the user's data folder.
    pub data_dir: Option<PathBuf>,
    /// The name of the variable with the URL of a PostgreSQL database, which replaces SQLite.
    pub database_url_env: Option<EnvName>,
    /// The name of the variable with the token for the dashboard and the API. It is needed beyond loopback.
    pub access_token_env: Option<EnvName>,
    /// The name of the variable with a second token, which can only deliver usage records.
    pub usage_token_env: Option<EnvName>,
    /// How many pull requests are worked on at once.
    pub workers: NonZeroU32,
    /// How often the forges are asked for what webhooks missed. With 0 they never are.
    pub poll_seconds: u32,
    /// How many days reviews, cached answers and ended pull requests are kept.
    pub keep_days: NonZeroU32,
    /// How many reviews are kept.
    pub max_reviews: NonZeroU32,
    /// How large the git mirrors may be together.
    pub max_mirrors_mib: NonZeroU32,
}

impl Default for Serving {
    fn default() -> Self {
        Self {
            listen: (Ipv4Addr::LOCALHOST, 8080).into(),
            public_url: None,
            data_dir: None,
            database_url_env: None,
            access_token_env: None,
            usage_token_env: None,
            workers: positive(4),
            poll_seconds: 60,
            keep_days: positive(400),
            max_reviews: positive(200_000),
            max_mirrors_mib: positive(20_480),
        }
    }
}
