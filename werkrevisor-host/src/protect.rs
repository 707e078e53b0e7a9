//! The branch protection of one repository.

use serde::Serialize;
use werkrevisor_core::Review;
use werkrevisor_core::internal::config::EnvName;
use werkrevisor_forge::{BranchProtection, Hosted, Receipts};
use werkrevisor_gate::forge::ForgeError;

use crate::{Host, environment, folders};

/// What `protect` has found or done. Serialized, it is the JSON report.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Protected {
    /// The version of the JSON format.
    pub schema: u32,
    /// `owner/name`
    pub repository: String,
    /// Whether it was set.
    pub applied: bool,
    /// Each branch that the bot merges into.
    pub branches: Vec<BranchProtection>,
}

pub(crate) fn receipts() -> Receipts {
    Receipts(folders::state_dir().map(|dir| dir.join("protected-1")))
}

impl Host {
    /// The protection that the repository at `url` needs. With `apply` it is set, with the token in `admin`.
    #[doc(hidden)]
    pub async fn protect(
        &self,
        url: &str,
        admin: Option<&EnvName>,
        apply: bool,
    ) -> Result<Protected, ForgeError> {
        let hosted = Hosted::at(url, self.layers().forges())?;
        let host = self.for_repository(Some(&hosted.scope()));
        let (gate, receipts) = (&host.config().gate, apply.then(receipts));
        if !gate.approve {
            (self.warn)(
                "[gate] approve is off, and a protection that waits for the bot's approval then blocks every merge; switch it on",
            );
        }
        let branches =
            werkrevisor_forge::protect(&hosted, gate, admin, receipts.as_ref(), &environment)
                .await?;
        Ok(Protected {
            schema: Review::SCHEMA,
            repository: hosted.repository,
            applied: apply,
            branches,
        })
    }
}
