use async_trait::async_trait;
use base64::prelude::{BASE64_STANDARD_NO_PAD as BASE64, Engine};
use hmac::{Hmac, KeyInit, Mac};
use sha2::Sha256;
use werkrevisor_core::internal::config::{EnvName, Environment};
use werkrevisor_gate::forge::PullRequest;
use werkrevisor_gate::{GateState, GateStore, StoreError};

use crate::address::Hosted;

/// The number names the format: the signature, then the deflated JSON, both in Base64.
const OPENING: &str = "<!-- werkrevisor:state 1 ";
const CLOSING: &str = " -->";
const MIN_KEY_CHARS: usize = 16;

/// The state at the end of the gate's comment, for CI jobs, which keep nothing.
///
/// Any writer can edit that comment, so the state is signed together with its pull request.
pub struct SignedStore {
    keyed: Hmac<Sha256>,
}

impl SignedStore {
    /// The store for `repository`, with the key in `variable`.
    pub fn new(
        variable: &EnvName,
        repository: &Hosted,
        env: Environment<'_>,
    ) -> Result<Self, StoreError> {
        let key = env(variable.as_str()).unwrap_or_default();
        let key = Some(key.trim()).filter(|key| key.len() >= MIN_KEY_CHARS);
        let mut keyed = key.and_then(|key| Hmac::<Sha256>::new_from_slice(key.as_bytes()).ok()).ok_or_else(|| {
            StoreError(format!(
                "the variable {} is not set or has fewer than {MIN_KEY_CHARS} characters; `openssl rand -hex 32` makes a key",
                variable.as_str()
            ))
        })?;
        keyed.update(repository.key().as_bytes());
        Ok(Self { keyed })
    }

    fn mac(&self, pull_request: &PullRequest, packed: &str) -> Hmac<Sha256> {
        self.keyed.clone().chain_update(format!(" {} {packed}", pull_request.number))
    }

    fn open(&self, pull_request: &PullRequest, body: &str) -> Option<GateState> {
        let (signature, packed) =
            body.rsplit_once(OPENING)?.1.split_once(CLOSING)?.0.split_once(' ')?;
        self.mac(pull_request, packed).verify_slice(&BASE64.decode(signature).ok()?).ok()?;
        serde_json::from_slice(
            &miniz_oxide::inflate::decompress_to_vec(&BASE64.decode(packed).ok()?).ok()?,
        )
        .ok()
    }
}

#[async_trait]
impl GateStore for SignedStore {
    async fn load(&self, pull_request: &PullRequest) -> Result<Option<GateState>, StoreError> {
        // Only the first comment with a state counts, as the gate keeps only that one current.
        let mut own = pull_request
            .comments
            .iter()
            .filter(|it| it.by == pull_request.bot && it.body.contains(OPENING));
        Ok(own.next().and_then(|comment| self.open(pull_request, &comment.body)))
    }

    /// The state is kept when the comment is written.
    async fn save(&self, _: &PullRequest, _: &GateState) -> Result<(), StoreError> {
        Ok(())
    }

    fn attachment(&self, pull_request: &PullRequest, state: &GateState) -> String {
        let json = serde_json::to_vec(state).unwrap_or_default();
        let packed = BASE64.encode(miniz_oxide::deflate::compress_to_vec(&json, 9));
        let signature = BASE64.encode(self.mac(pull_request, &packed).finalize().into_bytes());
        format!("{OPENING}{signature} {packed}{CLOSING}")
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn store(repository: &str, key: &'static str) -> Result<SignedStore, StoreError> {
        let hosted = Hosted::at(&format!("https://github.com/{repository}"), &[]).unwrap();
        SignedStore::new(&EnvName::try_from("KEY".to_owned()).unwrap(), &hosted, &|_| {
            Some(key.into())
        })
    }

    #[test]
    fn a_state_opens_only_unchanged_under_its_key_in_its_pull_request() {
        const KEY: &str = "sixteen letters!";
        let (own, mut pull_request) = (store("a/b", KEY).unwrap(), PullRequest::default());
        let text = own.attachment(&pull_request, &GateState::default());
        assert_eq!(
            store("A/B", KEY).unwrap().open(&pull_request, &text),
            Some(GateState::default())
        );
        assert_eq!(own.open(&pull_request, &text.replace(CLOSING, "AAAA -->")), None);
        assert_eq!(store("a/c", KEY).unwrap().open(&pull_request, &text), None);
        assert_eq!(store("a/b", "sixteen others!!").unwrap().open(&pull_request, &text), None);
        pull_request.number = 1;
        assert_eq!(own.open(&pull_request, &text), None);
        assert!(store("a/b", "short").is_err());
    }
}
