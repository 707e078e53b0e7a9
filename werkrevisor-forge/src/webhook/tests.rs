use base64::prelude::{BASE64_STANDARD, Engine};
use hmac::{Hmac, KeyInit, Mac};
use serde_json::{Value, json};
use werkrevisor_core::internal::config::ForgeKind::{GitHub, GitLab, Gitea};

use super::*;

const SECRET: &str = "a secret";
const COMMIT: &str = "0123456789012345678901234567890123456789";

type Outcome = Result<Option<Event>, WebhookError>;

fn mac(key: &str, text: &str) -> Vec<u8> {
    let mac = Hmac::<Sha256>::new_from_slice(key.as_bytes()).unwrap();
    mac.chain_update(text).finalize().into_bytes().to_vec()
}

fn proof(kind: ForgeKind, key: &str, body: &str) -> (&'static str, String) {
    let hex = hex::encode(mac(key, body));
    match kind {
        Gitea => ("x-gitea-signature", hex),
        GitHub => ("x-hub-signature-256", format!("sha256={hex}")),
        GitLab => ("x-gitlab-token", key.into()),
    }
}

fn deliver(kind: ForgeKind, secret: &str, headers: &[(&str, String)], body: &str) -> Outcome {
    let header = |name: &str| headers.iter().find(|it| it.0 == name).map(|it| it.1.clone());
    read_delivery(kind, secret, &header, body.as_bytes(), Timestamp::UNIX_EPOCH)
}

fn read(kind: ForgeKind, body: &Value) -> Outcome {
    let body = body.to_string();
    deliver(kind, SECRET, &[proof(kind, SECRET, &body)], &body)
}

fn meaning(kind: ForgeKind, body: &Value) -> String {
    let Some(event) = read(kind, body).unwrap() else { return "nothing".into() };
    assert_eq!(event.repository, "team/shop");
    let about = match event.about {
        About::Head(_) => "head".into(),
        About::PullRequest { number, pushed: Some(_), .. } => format!("{number} pushed"),
        About::PullRequest { number, merge_group: Some(_), .. } => format!("{number} queued"),
        About::PullRequest { number, .. } => number.to_string(),
    };
    format!("{:?} {about}", event.trigger)
}

/// What a real Gitea sent, with most fields left out.
fn from_gitea() -> Value {
    serde_json::from_str(include_str!("gitea-1.25.json")).unwrap()
}

#[test]
fn each_delivery_of_gitea_is_understood() {
    for (name, body) in from_gitea().as_object().unwrap() {
        let expected = match name.as_str() {
            "edited_title" | "edited_ref" => "Change 1",
            "opened" | "pull_request_sync" => "Change 1 pushed",
            "status" => "Event head",
            "create" | "push" | "edited_body" | "issues" | "issue_comment" => "nothing",
            _ => "Event 1",
        };
        assert_eq!(meaning(Gitea, body), expected, "{name}");
    }
}

#[test]
fn only_the_bots_own_gate_status_is_an_echo() {
    let mut status = from_gitea()["status"].clone();
    let is_echo =
        |body: &Value, bot: &str| read(Gitea, body).unwrap().unwrap().is_echo_of(&bot.into());
    assert!(is_echo(&status, "AI-Reviewer") && !is_echo(&status, "another-bot"));
    status["context"] = "ci/build".into();
    assert!(!is_echo(&status, "ai-reviewer"));
}

#[test]
fn the_bots_comments_and_reviews_are_echoes_but_never_its_pushes_and_merges() {
    let (pull, issue) =
        (json!({"number": 7, "head": {"sha": COMMIT}}), json!({"number": 7, "pull_request": {}}));
    let request = |action| json!({"object_kind": "merge_request", "object_attributes": {"iid": 7, "action": action}});
    for (kind, mut body, is_echo) in [
        (Gitea, json!({"action": "edited", "issue": issue, "comment": {}}), true),
        (GitHub, json!({"action": "submitted", "pull_request": pull, "review": {}}), true),
        (Gitea, json!({"action": "synchronized", "pull_request": pull, "review": null}), false),
        (GitHub, json!({"action": "closed", "pull_request": pull}), false),
        (GitLab, json!({"object_kind": "note", "merge_request": {"iid": 7}}), true),
        (GitLab, request("approved"), true),
        (GitLab, request("update"), false),
        (GitLab, request("merge"), false),
    ] {
        (body["sender"], body["repository"]) =
            (json!({"login": "bot"}), json!({"full_name": "a/b"}));
        (body["user"], body["project"]) =
            (json!({"username": "bot"}), json!({"path_with_namespace": "a/b"}));
        let event = read(kind, &body).unwrap().unwrap();
        assert_eq!(
            [event.is_echo_of(&"bot".into()), event.is_echo_of(&"ada".into())],
            [is_echo, false],
            "{body}"
        );
    }
}

#[test]
fn the_end_of_a_run_on_forgejo_is_about_its_commit() {
    let body = json!({"action": "failure", "run": {"commit_sha": COMMIT, "repository": {"full_name": "a/b"}}});
    let event = read(Gitea, &body).unwrap().unwrap();
    assert_eq!(
        (event.repository.as_str(), event.about),
        ("a/b", About::Head(CommitId::new(COMMIT)))
    );
}

#[test]
fn each_delivery_of_github_is_understood() {
    let pull = json!({"number": 7, "head": {"sha": COMMIT}});
    let group =
        json!({"head_ref": "refs/heads/gh-readonly-queue/main/pr-7-abc", "head_sha": COMMIT});
    for (mut body, expected) in [
        (json!({"zen": "Hm.", "hook_id": 1}), "nothing"),
        (json!({"action": "synchronize", "pull_request": pull}), "Change 7 pushed"),
        (json!({"action": "ready_for_review", "pull_request": pull}), "Change 7"),
        (json!({"action": "edited", "pull_request": pull, "changes": {"base": {}}}), "Change 7"),
        (json!({"action": "edited", "pull_request": pull, "review": {}, "changes": {}}), "Event 7"),
        (
            json!({"action": "created", "issue": {"number": 7, "pull_request": {}}, "comment": {}}),
            "Event 7",
        ),
        (json!({"action": "completed", "check_run": {"head_sha": COMMIT}}), "Event head"),
        (json!({"action": "completed", "check_suite": {"head_sha": COMMIT}}), "Event head"),
        (json!({"action": "created", "check_run": {"head_sha": COMMIT}}), "nothing"),
        (json!({"action": "checks_requested", "merge_group": group}), "Event 7 queued"),
        (json!({"action": "destroyed", "merge_group": group}), "nothing"),
    ] {
        body["repository"] = json!({"full_name": "team/shop"});
        assert_eq!(meaning(GitHub, &body), expected, "{body}");
    }
}

#[test]
fn each_delivery_of_gitlab_is_understood() {
    let request = |action: &str| json!({"iid": 7, "action": action, "last_commit": {"id": COMMIT}});
    let mut push = request("update");
    push["oldrev"] = COMMIT.into();
    let pipeline = json!({"iid": 99, "sha": COMMIT});
    for (kind, mut body, expected) in [
        ("merge_request", json!({"object_attributes": request("open")}), "Change 7 pushed"),
        ("merge_request", json!({"object_attributes": push}), "Change 7 pushed"),
        (
            "merge_request",
            json!({"object_attributes": request("update"), "changes": {"draft": {}}}),
            "Change 7",
        ),
        (
            "merge_request",
            json!({"object_attributes": request("update"), "changes": {"labels": {}}}),
            "Event 7",
        ),
        ("merge_request", json!({"object_attributes": request("approved")}), "Event 7"),
        ("note", json!({"merge_request": {"iid": 7, "target_project_id": 1}}), "Event 7"),
        ("note", json!({"issue": {"iid": 7}}), "nothing"),
        (
            "pipeline",
            json!({"object_attributes": pipeline, "merge_request": {"iid": 7}}),
            "Event 7",
        ),
        (
            "pipeline",
            json!({"object_attributes": pipeline, "merge_request": {"iid": 7, "target_project_id": 2}}),
            "Event head",
        ),
        ("build", json!({"sha": COMMIT}), "Event head"),
        ("push", json!({}), "nothing"),
    ] {
        body["object_kind"] = kind.into();
        body["project"] = json!({"id": 1, "path_with_namespace": "team/shop"});
        assert_eq!(meaning(GitLab, &body), expected, "{body}");
    }
}

#[test]
fn nothing_is_read_without_the_secret() {
    for kind in [Gitea, GitHub, GitLab] {
        let (name, right) = proof(kind, SECRET, "{");
        for (secret, headers) in [
            (SECRET, vec![]),
            (SECRET, vec![proof(kind, "another", "{")]),
            (SECRET, vec![(name, String::new())]),
            (SECRET, vec![(name, right[..right.len() - 2].into())]),
            (SECRET, vec![(name, "ä".repeat(32))]),
            ("", vec![proof(kind, "", "{")]),
        ] {
            assert_eq!(deliver(kind, secret, &headers, "{"), Err(WebhookError::Unauthenticated));
        }
        let authentic = deliver(kind, SECRET, &[(name, right)], "{");
        assert!(matches!(authentic, Err(WebhookError::Malformed(_))));
    }
}

#[test]
fn gitlabs_signature_covers_its_id_and_time() {
    let body =
        json!({"object_kind": "build", "sha": COMMIT, "project": {"path_with_namespace": "a/b"}})
            .to_string();
    let secret = format!("whsec_{}", BASE64_STANDARD.encode(SECRET));
    let delivery = |id: &str, signed_id: &str, time: i64| {
        let signature = BASE64_STANDARD.encode(mac(SECRET, &format!("{signed_id}.{time}.{body}")));
        let headers = [
            ("webhook-id", id.into()),
            ("webhook-timestamp", time.to_string()),
            ("webhook-signature", format!("v1,AAAA v1,{signature}")),
        ];
        deliver(GitLab, &secret, &headers, &body).map(|event| event.unwrap().delivery.unwrap())
    };
    assert_eq!(delivery("a", "a", 0).unwrap(), delivery("a", "a", -300).unwrap());
    assert_ne!(delivery("a", "a", 0).unwrap(), delivery("b", "b", 0).unwrap());
    assert!(delivery("b", "a", 0).is_err() && delivery("a", "a", -301).is_err());
}

#[test]
fn a_number_or_commit_that_cannot_be_is_malformed() {
    let repository = json!({"full_name": "a/b"});
    for body in [
        json!({"repository": repository, "pull_request": {"number": u64::MAX}}),
        json!({"repository": repository, "context": "ci", "sha": "main"}),
        json!({"pull_request": {"number": 1}}),
    ] {
        assert!(matches!(read(GitHub, &body), Err(WebhookError::Malformed(_))), "{body}");
    }
}
