//! The repositories that the bot can write to.

use werkrevisor_core::internal::config::{Environment, ForgeAccess};
use werkrevisor_gate::forge::ForgeError;

use super::account::Account;
use super::{api, wire};
use crate::http::Credential;

pub(crate) async fn writable_repositories(
    access: &ForgeAccess,
    env: Environment<'_>,
) -> Result<Vec<String>, ForgeError> {
    let api = api(access)?;
    let writable = match Account::new(access, &access.name, env)? {
        Account::Token { token, .. } => {
            let credential = Credential { scheme: "Bearer", token };
            let mut all: Vec<wire::Repository> =
                api.list(&credential, "/user/repos?per_page=100", |page: Vec<_>| page).await?;
            all.retain(|it| it.permissions.as_ref().is_some_and(|may| may.push));
            all
        }
        // The rights of an App are its installation's; those on each repository say nothing.
        Account::App(app) => {
            let mut all = Vec::new();
            for installation in app.installations(&api).await? {
                let writes =
                    installation.permissions.get("pull_requests").is_some_and(|it| it != "read");
                if writes && installation.suspended_at.is_none() {
                    let credential = app.credential_for_listing(&api, &installation).await?;
                    let path = "/installation/repositories?per_page=100";
                    all.extend(
                        api.list(&credential, path, |page: wire::InstalledOn| page.repositories)
                            .await?,
                    );
                }
            }
            all
        }
    };
    Ok(writable.into_iter().filter(|it| !it.archived).map(|it| it.full_name).collect())
}
