//! `werkrevisor protect` on GitHub. The stand-in checks each call against GitHub's description.

use std::sync::{Arc, Mutex};

use serde_json::{Value, json};

use super::GitHub;
use crate::gate::play::{GATE, Play};
use crate::gate::stage::Stage;
use crate::support::{Reply, Run};

#[test]
fn it_makes_one_ruleset_and_says_when_code_owners_are_missing() {
    let play = Play::<GitHub>::new();
    play.name_the_bot();
    let writes = Arc::<Mutex<Vec<(String, Value)>>>::default();
    let shared = writes.clone();
    play.forge.intercept(move |request, _| {
        let mut writes = shared.lock().unwrap();
        request.route().contains("/rulesets").then(|| {
            if request.method != "GET" {
                writes.push((request.method.clone(), request.json.clone()));
            }
            Reply::new(
                200,
                Value::from_iter(writes.first().map(|it| json!({"id": 3, "name": it.1["name"]}))),
            )
        })
    });
    let apply = || {
        let url = format!("{}/acme/shop", play.forge.server.url);
        let mut command = play.machine.command(&["protect", "--apply", "--url", &url]);
        Run::of(command.env("FORGE_TOKEN", play.forge.bot_token()))
    };
    let run = apply();
    assert_eq!(run.exit, 0, "{run:?}");
    play.forge.state().face.code_owners.clear();
    let run = apply();
    assert!(
        run.exit == 1 && run.stdout.contains("CODEOWNERS with the one line: * @bot"),
        "{run:?}"
    );

    let writes = writes.lock().unwrap();
    assert_eq!([&writes[0].0, &writes[1].0], ["POST", "PUT"]);
    let rules = &writes[0].1["rules"];
    assert_eq!(rules[2]["parameters"]["require_code_owner_review"], true);
    assert_eq!(rules[3]["parameters"]["required_status_checks"], json!([{"context": GATE}]));
}
