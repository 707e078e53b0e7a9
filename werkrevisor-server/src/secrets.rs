//! The secrets that the config names for the server itself.

use std::collections::HashMap;

use secrecy::{ExposeSecret, SecretString};
use werkrevisor_core::internal::config::{EnvName, HostConfig};
use werkrevisor_host::environment;

use crate::failure::Failure;

/// Anyone who reaches the server can try to guess a token, so it must be hopeless.
const MIN_TOKEN_CHARS: usize = 16;

pub(crate) struct Secrets {
    pub(crate) access_token: Option<SecretString>,
    pub(crate) usage_token: Option<SecretString>,
    pub(crate) database_url: Option<SecretString>,
    /// By the name of the forge.
    pub(crate) webhooks: HashMap<String, SecretString>,
}

impl Secrets {
    /// Reads them, and refuses what would leave the server open.
    pub(crate) fn read(host: &HostConfig) -> Result<Self, Failure> {
        let serving = &host.config().server;
        if serving.access_token_env.is_none() && !serving.listen.ip().to_canonical().is_loopback() {
            return Err(Failure::Usage(format!(
                "{} reaches beyond loopback, which needs an access token; set [server] access_token_env, or listen on 127.0.0.1",
                serving.listen
            )));
        }
        let access_token = token("[server] access_token_env", &serving.access_token_env)?;
        let usage_token = token("[server] usage_token_env", &serving.usage_token_env)?;
        if let (Some(access), Some(usage)) = (&access_token, &usage_token)
            && access.expose_secret() == usage.expose_secret()
        {
            return Err(Failure::Usage(
                "the usage token equals the access token, and would open everything; give it a value of its own".into(),
            ));
        }
        let mut webhooks = HashMap::new();
        for forge in host.forges() {
            let secret = token("[[forges]] webhook_secret_env", &forge.webhook_secret_env)?;
            webhooks.extend(secret.map(|secret| (forge.name.clone(), secret)));
        }
        let database_url = serving.database_url_env.as_ref();
        let database_url = database_url.map(|name| value("[server] database_url_env", name));
        Ok(Self { access_token, usage_token, database_url: database_url.transpose()?, webhooks })
    }

    pub(crate) fn all(&self) -> Vec<SecretString> {
        let single = [&self.access_token, &self.usage_token, &self.database_url];
        single.into_iter().flatten().chain(self.webhooks.values()).cloned().collect()
    }
}

fn value(key: &str, name: &EnvName) -> Result<SecretString, Failure> {
    let name = name.as_str();
    match environment(name).as_deref().map(str::trim) {
        None | Some("") => {
            Err(Failure::Usage(format!("{name} is not set; set it, or remove {key}")))
        }
        Some(value) => Ok(value.into()),
    }
}

fn token(key: &str, name: &Option<EnvName>) -> Result<Option<SecretString>, Failure> {
    let Some(name) = name else { return Ok(None) };
    let token = value(key, name)?;
    if token.expose_secret().chars().count() < MIN_TOKEN_CHARS {
        return Err(Failure::Usage(format!(
            "{} is too short to be safe; give it at least {MIN_TOKEN_CHARS} characters, as `openssl rand -hex 32` does",
            name.as_str()
        )));
    }
    Ok(Some(token))
}
