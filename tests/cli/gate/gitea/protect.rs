//! `werkrevisor protect` on a real Gitea.

use serde_json::{Value, json};

use super::Gitea;
use super::instance::{GITEA, OWNER};
use crate::gate::play::{GATE, Play};
use crate::gate::stage::Stage;
use crate::gate::stage::User::{Author, Stranger};
use crate::support::Run;

fn unprotected() -> Play<Gitea> {
    let play = Play::<Gitea>::new();
    play.configure("up_to_date = true");
    play.machine.reconfigure("approvers = ['human'", "approvers = ['human', 'admin'");
    play.forge.send(OWNER, "DELETE", "/branch_protections/main", Value::Null);
    play
}

fn run(play: &Play<Gitea>, args: &[&str]) -> Run {
    let url = format!("{}/{OWNER}/{}", GITEA.url, play.forge.name);
    let mut command = play.machine.command(args);
    command.args(["--url", &url]).env("FORGE_TOKEN", &GITEA.bot_token);
    Run::of(command.env("ADMIN", &GITEA.admin_token))
}

const APPLY: [&str; 4] = ["protect", "--apply", "--token-env", "ADMIN"];

#[test]
#[ignore = "needs Gitea; .ci/run starts one"]
fn afterwards_the_doctor_is_content_and_only_the_gate_leads_to_a_merge() {
    let play = unprotected();
    let complaints = || {
        let report = run(&play, &["doctor", "--format", "json"]).json();
        let checks = report["checks"].as_array().unwrap().iter();
        let of_forge = checks.filter(|it| it["status"] != "ok" && !it["repository"].is_null());
        Vec::from_iter(of_forge.map(|it| it["subject"].clone()))
    };
    let printed = run(&play, &["protect"]);
    assert!(
        printed.stdout.contains("Only these may merge: ai-reviewer, human, admin."),
        "{printed:?}"
    );
    run(&play, &["protect", "--apply"]).assert_refused(&["--token-env"]);
    run(&play, &["protect", "--apply", "--token-env", "FORGE_TOKEN"])
        .assert_refused(&["Only an admin"]);
    assert_eq!(complaints(), ["protection"]);

    for _ in 0..2 {
        let applied = run(&play, &APPLY);
        assert!(applied.exit == 0 && applied.stdout.contains("It is set, and"), "{applied:?}");
    }
    assert_eq!(complaints(), [""; 0]);
    let yellow = play.open_yellow();
    play.forge.set_status(Author, yellow, GATE, "success");
    play.forge.approve(Stranger, yellow);
    assert!(!play.forge.try_merge(yellow) && play.forge.merge_as(OWNER, yellow).is_err());
    let file = json!({"content": "eAo=", "branch": "main"});
    assert_eq!(GITEA.call("author", "POST", &play.forge.route("/contents/x.py"), &file).0, 403);
    play.assert_merges(play.open_green());
}

#[test]
#[ignore = "needs Gitea; .ci/run starts one"]
fn the_rule_of_a_pattern_is_copied_and_stays_as_it_is() {
    let play = unprotected();
    let rule = json!({
        "rule_name": "ma*", "enable_push": true, "require_signed_commits": true,
        "enable_status_check": true, "status_check_contexts": ["ci"],
    });
    let before = play.forge.send(OWNER, "POST", "/branch_protections", rule);
    assert_eq!(run(&play, &APPLY).exit, 0);
    assert_eq!(play.forge.get("/branch_protections/ma*"), before);
    let own = play.forge.get("/branch_protections/main");
    assert_eq!(
        json!([own["status_check_contexts"], own["require_signed_commits"]]),
        json!([["ci", GATE], true])
    );
}
