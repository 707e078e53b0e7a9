//! What was written for the first release, and what that stored, still works.

use std::fs;
use std::path::{Path, PathBuf};

use base64::prelude::{BASE64_STANDARD_NO_PAD as BASE64, Engine};
use serde_json::{Value, json};
use werkrevisor_core::internal::config::{EnvName, HostConfig};
use werkrevisor_forge::{FileStore, Hosted, SignedStore};
use werkrevisor_gate::GateStore;
use werkrevisor_gate::forge::{Comment, PullRequest};
use werkrevisor_host::UsageRecord;

use crate::support::{Project, answer, model_answering};

/// Both kinds of state are bound to the address of their repository. Nothing calls it.
const GITEA: &str = "http://127.0.0.1:57663";

fn released(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../tests/released").join(path)
}

fn read(path: &str) -> String {
    fs::read_to_string(released(path)).unwrap()
}

/// Fields may have been added to `now`, but none is lost or changed.
#[track_caller]
fn assert_whole(then: &Value, now: &Value, at: &str) {
    match (then, now) {
        (Value::Object(fields), _) => {
            fields.iter().for_each(|(key, it)| assert_whole(it, &now[key], &format!("{at}.{key}")));
        }
        (Value::Array(then), Value::Array(now)) if then.len() == now.len() => {
            then.iter().zip(now).for_each(|(then, now)| assert_whole(then, now, at));
        }
        _ => assert_eq!(then, now, "{at}"),
    }
}

fn repository() -> Hosted {
    let forge = format!("[[forges]]\nname = 'gitea'\nkind = 'gitea'\nurl = '{GITEA}'");
    let host = HostConfig::parse("host", &forge).unwrap();
    Hosted::at(&format!("{GITEA}/team/old"), host.forges()).unwrap()
}

fn load(store: &dyn GateStore, pull_request: &PullRequest) -> Value {
    let runtime = tokio::runtime::Builder::new_current_thread().build().unwrap();
    json!(runtime.block_on(store.load(pull_request)).unwrap().unwrap())
}

#[test]
fn each_released_config_means_what_it_meant() {
    let project = Project::with_change(&[]);
    for name in ["hsadmin-ng", "local-model", "openrouter", "repository", "server"] {
        let file = released(&format!("config/{name}.toml"));
        let run =
            |args: &[&str]| project.run(&[args, &["--config", file.to_str().unwrap()]].concat());
        let [then, now] = [read(&format!("config/{name}.shown")), run(&["config", "show"]).stdout];
        assert_whole(&toml::from_str(&then).unwrap(), &toml::from_str(&now).unwrap(), name);
        assert_eq!(run(&["review", "--rules-only", "--format", "json"]).verdict(), "GREEN");
    }
    for name in ["hsadmin-ng", "repository"] {
        let config = read(&format!("config/{name}.toml"));
        let review = Project::with_change(&[(".werkrevisor.toml", &config)]).review();
        assert_eq!(review.json()["reasons"], json!([]), "{name}");
    }
}

#[test]
fn released_usage_records_open_whole() {
    let records = read("usage.jsonl");
    assert_eq!(records.lines().count(), 4);
    for line in records.lines() {
        let record: UsageRecord = serde_json::from_str(line).unwrap();
        assert_whole(&serde_json::from_str(line).unwrap(), &json!(record), "record");
    }
}

#[test]
fn a_released_state_file_opens_whole() {
    let store = FileStore::new(&released(""), &repository());
    let now = load(&store, &PullRequest { number: 1, ..PullRequest::default() });
    let then = serde_json::from_str(&read("gate-1/old-add82e43331a5f80/1.json")).unwrap();
    assert_whole(&then, &now, "state");
    assert_eq!(now["lifts"][0]["by"], "maintainer");
}

#[test]
fn a_released_signed_comment_opens_whole() {
    let variable = EnvName::try_from("KEY".to_owned()).unwrap();
    let key = |_: &str| Some("the key of the released comment".into());
    let store = SignedStore::new(&variable, &repository(), &key).unwrap();
    let (body, mut pull_request) =
        (read("comment.md"), PullRequest { number: 2, ..PullRequest::default() });
    let packed = BASE64.decode(body.split_whitespace().nth_back(1).unwrap()).unwrap();
    let then = miniz_oxide::inflate::decompress_to_vec(&packed).unwrap();
    pull_request.comments.push(Comment { id: 1, by: pull_request.bot.clone(), body, edited: true });
    let now = load(&store, &pull_request);
    assert_whole(&serde_json::from_slice(&then).unwrap(), &now, "state");
    assert_eq!(now["holds"][0]["title"], "A discount above 100% makes the total negative");
}

#[test]
fn a_released_answer_in_the_cache_is_a_review() {
    let (project, model) = (Project::with_change(&[]), model_answering(&answer([])));
    project.use_model(&model, "").reconfigure("cache.enabled = false", "");
    assert_eq!(project.review().verdict(), "GREEN");
    // An entry is named after its prompt, which may change.
    for entry in fs::read_dir(project.home().join(".cache/werkrevisor/answers-1")).unwrap() {
        fs::copy(released("answer.json"), entry.unwrap().path()).unwrap();
    }
    assert_eq!((&*project.review().verdict(), model.requests().len()), ("ORANGE", 1));
}
