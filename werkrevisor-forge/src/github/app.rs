//! Signing in as a GitHub App.

use aws_lc_rs::rand::SystemRandom;
use aws_lc_rs::signature::{RSA_PKCS1_SHA256, RsaKeyPair};
use base64::prelude::{BASE64_STANDARD, BASE64_URL_SAFE_NO_PAD, Engine};
use jiff::{SignedDuration, Timestamp};
use reqwest::{Method, StatusCode};
use secrecy::{ExposeSecret, SecretString};
use serde_json::{Value, json};
use tokio::sync::{Mutex, OnceCell};
use werkrevisor_gate::forge::ForgeError;

use super::{repo_path, wire};
use crate::http::{Api, Credential, Response};

/// A token must outlast a call with all its waits, or a fetch.
const LEAST_LIFE: SignedDuration = SignedDuration::from_mins(10);

pub(super) struct App {
    pub(super) id: u64,
    key: RsaKeyPair,
    /// The forge's name, where the App only lists.
    repository: String,
    installation: OnceCell<wire::Installation>,
    /// With the time that it ends.
    token: Mutex<Option<(SecretString, Timestamp)>>,
}

impl App {
    /// `None` unless `pem` is an RSA key, in PKCS #1 as GitHub gives it or in PKCS #8.
    pub(super) fn new(id: u64, pem: &SecretString, repository: &str) -> Option<Self> {
        // Stores for secrets often turn line breaks into spaces or into `\n`.
        let text = pem.expose_secret().split("-----").nth(2)?.replace("\\n", "");
        let der = BASE64_STANDARD.decode(text.split_whitespace().collect::<String>()).ok()?;
        Some(Self {
            id,
            key: RsaKeyPair::from_der(&der).or_else(|_| RsaKeyPair::from_pkcs8(&der)).ok()?,
            repository: repository.to_owned(),
            installation: OnceCell::new(),
            token: Mutex::new(None),
        })
    }

    pub(super) async fn installation(&self, api: &Api) -> Result<&wire::Installation, ForgeError> {
        let ask = || async {
            let path = format!("{}/installation", repo_path(&self.repository));
            self.send(api, Method::GET, &path, None).await?.json()
        };
        self.installation.get_or_try_init(ask).await
    }

    /// A token for this repository alone. Concurrent calls wait for one renewal.
    pub(super) async fn token(&self, api: &Api) -> Result<SecretString, ForgeError> {
        let mut held = self.token.lock().await;
        if let Some((token, end)) = &*held
            && end.duration_since(Timestamp::now()) > LEAST_LIFE
        {
            return Ok(token.clone());
        }
        let path = format!("/app/installations/{}/access_tokens", self.installation(api).await?.id);
        let scope = json!({ "repositories": [self.repository.rsplit('/').next()] });
        let new: wire::AccessToken =
            self.send(api, Method::POST, &path, Some(&scope)).await?.json()?;
        Ok(held.insert((new.token.into(), new.expires_at)).0.clone())
    }

    pub(super) async fn installations(
        &self,
        api: &Api,
    ) -> Result<Vec<wire::Installation>, ForgeError> {
        let credential = Credential { scheme: "Bearer", token: self.jwt()? };
        api.list(&credential, "/app/installations?per_page=100", |page: Vec<_>| page).await
    }

    /// A token that sees all repositories of an installation, and can do nothing to them.
    pub(super) async fn credential_for_listing(
        &self,
        api: &Api,
        installation: &wire::Installation,
    ) -> Result<Credential, ForgeError> {
        let path = format!("/app/installations/{}/access_tokens", installation.id);
        let scope = json!({ "permissions": { "metadata": "read" } });
        let new: wire::AccessToken =
            self.send(api, Method::POST, &path, Some(&scope)).await?.json()?;
        Ok(Credential { scheme: "Bearer", token: new.token.into() })
    }

    async fn send(
        &self,
        api: &Api,
        method: Method,
        path: &str,
        body: Option<&Value>,
    ) -> Result<Response, ForgeError> {
        let credential = Credential { scheme: "Bearer", token: self.jwt()? };
        let response = api.send(&credential, method, path, body).await?;
        let way_out = match response.status {
            StatusCode::UNAUTHORIZED => "check app_id, the App's key and this machine's clock",
            StatusCode::NOT_FOUND => "install the App on that repository",
            _ => return Ok(response),
        };
        Err(ForgeError::Refused(format!(
            "the App {} cannot sign in to {} ({}); {way_out}",
            self.id,
            self.repository,
            response.message()
        )))
    }

    /// GitHub allows ten minutes. A minute at each end is left for a clock that is off.
    fn jwt(&self) -> Result<SecretString, ForgeError> {
        let now = Timestamp::now().as_second();
        let header = json!({ "alg": "RS256", "typ": "JWT" });
        let claims = json!({ "iss": self.id, "iat": now - 60, "exp": now + 540 });
        let signed =
            [header, claims].map(|part| BASE64_URL_SAFE_NO_PAD.encode(part.to_string())).join(".");
        let mut signature = vec![0; self.key.public_modulus_len()];
        self.key
            .sign(&RSA_PKCS1_SHA256, &SystemRandom::new(), signed.as_bytes(), &mut signature)
            .map_err(|_| ForgeError::Refused("the App's key cannot sign; make a new one".into()))?;
        Ok(format!("{signed}.{}", BASE64_URL_SAFE_NO_PAD.encode(signature)).into())
    }
}
