//! What the server finds out about its own merges, and whom it tells.

use serde_json::{Value, json};

use crate::gate::github::GitHub;
use crate::gate::stage::{Stage, User};
use crate::harness::{ACCESS_TOKEN, Answer, Running, Scene, Setup, wait_until};
use crate::support::numbered_lines;

const NOTIFY: &str = "[[notify]]\nurl_env = 'CHAT'\nformat = 'json'";

fn logged(server: &Running, number: u64) -> Value {
    let log = server.get("/api/merges").json();
    let entry = log["merges"].as_array().unwrap().iter().find(|it| it["pull_request"] == number);
    entry.cloned().unwrap_or_default()
}

#[test]
fn the_log_says_who_approved_what_and_when_under_which_config_and_model() {
    let scene = Scene::<GitHub>::new();
    let tables = "[repositories.'acme/*'.gate]\naudit_percent = 1\n[repositories.'stand-in:acme/*'.gate]\naudit_percent = 100";
    let server = scene.setup().config(tables).server("public_url", "'https://gate.test/'").start();
    let (green, yellow) = (scene.open_green(), scene.open_yellow());
    scene.announce(&server, green);
    scene.announce(&server, yellow);
    scene.wait_for_gate(yellow, "pending");
    server.wait_until_idle();
    scene.forge.approve(User::Human, yellow);
    scene.touch(&server, yellow);
    wait_until("both are logged", || {
        [green, yellow].iter().all(|it| !logged(&server, *it).is_null())
    });

    let [alone, approved] = [green, yellow].map(|number| logged(&server, number));
    assert_eq!(
        [&alone["way"], &alone["audit"], &alone["verdict"]],
        ["merged_alone", "open", "GREEN"]
    );
    assert_eq!(json!([approved["way"], approved["audit"]]), json!(["merged_approved", null]));
    assert_eq!(
        [&approved["head"], &approved["commit"]],
        [&scene.forge.head(yellow), &scene.forge.tip("main")]
    );
    let at = scene.forge.state().world.pull(yellow).votes[0].stamp.at;
    assert_eq!(approved["decisions"], json!([{"by": "human", "decided": "approved", "at": at}]));
    assert!(approved["model"] == "stand-in-1" && approved["config"].is_string(), "{approved}");
    assert!(
        approved["settings"].as_array().unwrap().contains(&json!("gate.audit_percent = 100.0"))
    );
    let review = format!("/reviews/{}", approved["review"].as_str().unwrap());
    assert!(scene.comment(yellow).contains(&format!("(<https://gate.test{review}>)")));
    assert_eq!(server.get(&review).status, 200);
}

#[test]
fn a_merge_that_turns_the_base_red_and_is_reverted_is_counted_and_told_once() {
    let scene = Scene::<GitHub>::new();
    scene.forge.mark(User::Stranger, &scene.forge.tip("main"), "nightly", "success");
    let setup = scene
        .setup()
        .config("base_checks = ['nightly']")
        .config(NOTIFY)
        .server("poll_seconds", "1");
    let (server, number) = (setup.start(), scene.open_green());
    scene.announce(&server, number);
    scene.wait_for_merge(number);
    scene.chat.refuse(1);
    scene.forge.mark(User::Stranger, &scene.forge.tip("main"), "nightly", "failure");
    let held = scene.open_adding("a.py");
    scene.announce(&server, held);
    wait_until("the brake is told", || scene.chat.events() == ["merging_stopped"]);
    wait_until("the merge is blamed", || logged(&server, number)["broke_base"] == true);

    drop(server);
    scene.forge.push_to("main", &[("app.py", &numbered_lines(100))]);
    let server = setup.start();
    wait_until("the revert is seen", || {
        logged(&server, number)["reverted_by"] == scene.forge.tip("main")
    });
    for _ in 0..2 {
        let stopping = server.request("PUT", "/api/merging").body(r#"{"stopped": true}"#);
        assert_eq!(Answer::to(stopping.bearer_auth(ACCESS_TOKEN)).status, 200);
    }
    scene.announce(&server, scene.open_yellow());
    wait_until("a human is called", || scene.chat.events().contains(&"needs_human".into()));
    assert_eq!(
        scene.chat.events(),
        ["merging_stopped", "reverted", "merging_stopped", "needs_human"]
    );
    assert!(server.get("/").text.contains("1 reverted, 1 turned the base branch red"));
    assert!(!server.log().contains(&scene.chat.server.url));
}

#[test]
fn a_receiver_without_an_address_keeps_the_server_from_starting() {
    let run = Setup::new().config(NOTIFY).refusal();
    assert!(run.exit == 2 && run.stderr.contains("CHAT holds no address"), "{run:?}");
}
