//! Who the bot is: a user with a token, a job of Actions, or an App.

use reqwest::Method;
use secrecy::SecretString;
use werkrevisor_core::internal::config::{Environment, ForgeAccess, Login};
use werkrevisor_gate::forge::ForgeError;

use super::app::App;
use super::{GitHub, wire};
use crate::http::Credential;
use crate::remote::{secret, token};

/// The account behind the token of every job in a repository.
pub(super) const ACTIONS_BOT: &str = "github-actions[bot]";

pub(super) enum Account {
    Token { token: SecretString, is_in_actions: bool },
    App(Box<App>),
}

impl Account {
    pub(super) fn new(
        access: &ForgeAccess,
        repository: &str,
        env: Environment<'_>,
    ) -> Result<Self, ForgeError> {
        match (access.app_id, &access.app_key_env) {
            (None, None) => Ok(Self::Token {
                token: token(access, "GITHUB_TOKEN", env)?,
                is_in_actions: env("GITHUB_ACTIONS").is_some_and(|value| value == "true"),
            }),
            (Some(id), Some(variable)) => {
                let key = secret(access, variable.as_str(), env)?;
                let app = App::new(id, &key, repository).ok_or_else(|| {
                    ForgeError::Refused(format!(
                        "the variable {} holds no RSA key; put the whole text of the App's .pem file there",
                        variable.as_str()
                    ))
                })?;
                Ok(Self::App(Box::new(app)))
            }
            _ => Err(ForgeError::Refused(format!(
                "to act as an App on {}, set both app_id and app_key_env in [[forges]]",
                access.name
            ))),
        }
    }
}

impl GitHub {
    pub(super) async fn credential(&self) -> Result<Credential, ForgeError> {
        let token = match &self.account {
            Account::Token { token, .. } => token.clone(),
            Account::App(app) => app.token(&self.api).await?,
        };
        Ok(Credential { scheme: "Bearer", token })
    }

    pub(super) async fn bot(&self) -> Result<Login, ForgeError> {
        self.bot.get_or_try_init(|| self.ask_for_login()).await.cloned()
    }

    async fn ask_for_login(&self) -> Result<Login, ForgeError> {
        let is_in_actions = match &self.account {
            Account::Token { is_in_actions, .. } => *is_in_actions,
            Account::App(app) => {
                return Ok(wire::app_login(&app.installation(&self.api).await?.app_slug));
            }
        };
        let response = self.api.send(&self.credential().await?, Method::GET, "/user", None).await?;
        match response.status.as_u16() {
            403 if is_in_actions => Ok(ACTIONS_BOT.into()),
            403 => Err(ForgeError::Refused(format!(
                "the token may not ask whose it is ({}); set bot_login in [[forges]]",
                response.message()
            ))),
            _ => Ok(response.json::<wire::User>()?.login),
        }
    }
}
