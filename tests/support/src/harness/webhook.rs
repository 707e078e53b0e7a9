//! Deliveries of webhooks, signed as each forge signs them.

use aws_lc_rs::hmac;
use serde_json::{Value, json};

use super::{Answer, Running, WEBHOOK_SECRET};

#[derive(Clone)]
pub struct Delivery {
    /// `gitea`, `github` or `gitlab`.
    pub kind: &'static str,
    pub event: &'static str,
    pub id: String,
    pub secret: &'static str,
    pub body: String,
}

impl Delivery {
    /// Tells that a pull request was opened.
    pub fn opened(kind: &'static str, repository: &str, number: u64, head: &str) -> Self {
        Self::about(kind, ["opened", "open"], repository, number, head)
    }

    /// Tells that something else than its commits changed.
    pub fn touched(kind: &'static str, repository: &str, number: u64, head: &str) -> Self {
        let action = if kind == "gitea" { "label_updated" } else { "labeled" };
        Self::about(kind, [action, "approved"], repository, number, head)
    }

    fn about(
        kind: &'static str,
        [action, on_gitlab]: [&str; 2],
        repository: &str,
        number: u64,
        head: &str,
    ) -> Self {
        let id = format!("{:032x}", fastrand::u128(..));
        let (event, mut body): (_, Value) = if kind == "gitlab" {
            let request = json!({"iid": number, "action": on_gitlab, "last_commit": {"id": head}});
            let body = json!({
                "object_kind": "merge_request", "object_attributes": request,
                "project": {"path_with_namespace": repository},
            });
            ("Merge Request Hook", body)
        } else {
            let body = json!({
                "action": action, "number": number, "repository": {"full_name": repository},
                "pull_request": {"number": number, "head": {"sha": head}},
            });
            ("pull_request", body)
        };
        // No two real events have the same body.
        body["nonce"] = json!(id);
        Self { kind, event, id, secret: WEBHOOK_SECRET, body: body.to_string() }
    }

    pub fn headers(&self) -> [(&'static str, String); 3] {
        let key = hmac::Key::new(hmac::HMAC_SHA256, self.secret.as_bytes());
        let tag = hmac::sign(&key, self.body.as_bytes());
        let hex = hex::encode(tag);
        let (event, id, proof) = match self.kind {
            "gitea" => ("x-gitea-event", "x-gitea-delivery", ("x-gitea-signature", hex)),
            "gitlab" => {
                ("x-gitlab-event", "idempotency-key", ("x-gitlab-token", self.secret.into()))
            }
            _ => (
                "x-github-event",
                "x-github-delivery",
                ("x-hub-signature-256", format!("sha256={hex}")),
            ),
        };
        [(event, self.event.into()), (id, self.id.clone()), proof]
    }

    /// A request to the forge that the config calls `name`.
    pub fn request(&self, server: &Running, name: &str) -> reqwest::blocking::RequestBuilder {
        let request = server.request("POST", &format!("/webhooks/{name}"));
        let request = request.header("content-type", "application/json").body(self.body.clone());
        self.headers().into_iter().fold(request, |it, (name, value)| it.header(name, value))
    }

    #[track_caller]
    pub fn send(&self, server: &Running, name: &str) -> Answer {
        Answer::to(self.request(server, name))
    }
}
