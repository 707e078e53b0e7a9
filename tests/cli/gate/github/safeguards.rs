//! What `doctor` makes of rights, rulesets and classic protections.

use serde_json::json;

use super::app::{self, App};
use super::client::app_config;
use super::{Account, GitHub, status_rule};
use crate::gate::play::{GATE, Play};
use crate::gate::stage::Stage;
use crate::support::{Reply, Run};

/// Asserts that the check of `subject` has `status`, and `part` in its message.
#[track_caller]
fn assert_doctor(play: &Play<GitHub>, subject: &str, status: &str, part: &str) {
    let url = play.forge.url(1);
    let run = Run::of(play.machine.command(&["doctor", "--format", "json", "--url", &url]).envs([
        ("FORGE_TOKEN", &*play.forge.bot_token()),
        ("APP_KEY", &app::pem_files()[0]),
        ("GITHUB_ACTIONS", "true"),
    ]));
    let report = run.json();
    let check = report["checks"].as_array().unwrap().iter().find(|it| it["subject"] == subject);
    let check = check.unwrap_or_else(|| panic!("{run:?}"));
    assert!(check["status"] == status && check["message"].to_string().contains(part), "{check}");
}

#[test]
fn a_user_alone_opens_a_branch_as_the_only_code_owner_whose_approval_ends_with_a_push() {
    let play = Play::<GitHub>::new();
    assert_doctor(&play, "protection", "ok", "nothing merges into main without the bot");
    play.forge.state().face.code_owners = "* @bot @author\n".into();
    assert_doctor(&play, "protection", "failed", "CODEOWNERS");
    play.forge.state().face.code_owners = "* @bot\n".into();
    play.forge.state().face.rules[0]["parameters"]["dismiss_stale_reviews_on_push"] = false.into();
    assert_doctor(&play, "protection", "failed", "a writer can forge");

    play.forge.state().face.protection = json!({ "enabled": true });
    assert_doctor(&play, "protection", "warning", "may not read all");
    play.forge.state().world.is_protected = false;
    assert_doctor(&play, "protection", "failed", "does not require ai-review/gate");
}

#[test]
fn an_app_alone_opens_a_branch_as_the_source_of_the_status() {
    let play = Play::<GitHub>::new();
    play.forge.state().face.account = Account::App(App::new());
    play.machine.reconfigure("token_env = 'FORGE_TOKEN'", &app_config());
    for (source, status) in [(app::ID, "ok"), (1, "failed")] {
        let rule = status_rule(json!({ "context": GATE, "integration_id": source }));
        play.forge.state().face.rules = vec![rule];
        assert_doctor(&play, "protection", status, "main");
    }
    for (level, status) in [("everyone", "ok"), ("off", "failed")] {
        let checks = [json!({ "context": GATE, "app_id": app::ID })];
        let required = json!({ "enforcement_level": level, "checks": checks });
        play.forge.state().face.protection =
            json!({ "enabled": true, "required_status_checks": required });
        assert_doctor(&play, "protection", status, "main");
    }
}

#[test]
fn the_token_of_actions_guards_nothing() {
    let play = Play::<GitHub>::new();
    play.forge.state().face.account = Account::Installation("github-actions");
    assert_doctor(&play, "protection", "failed", "Every workflow acts as");
    assert_doctor(&play, "token", "warning", "does not tell the rights");
}

#[test]
fn missing_and_needless_rights_are_named() {
    let play = Play::<GitHub>::new();
    for (scopes, status, part) in [
        ("repo", "ok", "bot has write access"),
        ("repo, admin:org", "warning", "does not need admin:org"),
        ("gist", "failed", "lacks repo"),
    ] {
        play.forge.state().face.scopes = scopes;
        assert_doctor(&play, "token", status, part);
    }
    play.machine.reconfigure("token_env = 'FORGE_TOKEN'", &app_config());
    for (name, level, status, part) in [
        ("contents", Some("read"), "ok", "review-gate[bot] has write access"),
        ("checks", Some("write"), "warning", "does not need checks:write"),
        ("checks", None, "failed", "lacks checks:read"),
        ("statuses", Some("read"), "failed", "may not write"),
    ] {
        let mut app = App::new();
        match level {
            Some(level) => app.permissions[name] = level.into(),
            None => drop(app.permissions.as_object_mut().unwrap().remove(name)),
        }
        play.forge.state().face.account = Account::App(app);
        assert_doctor(&play, "token", status, part);
    }
}

#[test]
fn a_token_that_cannot_read_check_runs_fails_and_an_app_with_webhooks_needs_to_read_issues() {
    let play = Play::<GitHub>::new();
    play.forge.intercept(|it, _| it.route().ends_with("/check-runs").then(|| Reply::new(403, "")));
    assert_doctor(&play, "token", "failed", "read check runs");

    play.forge.state().face.account = Account::App(App::new());
    play.forge.state().face.rules.push(json!({ "type": "merge_queue" }));
    play.machine.reconfigure(
        "token_env = 'FORGE_TOKEN'",
        &(app_config() + "webhook_secret_env = 'SECRET'"),
    );
    assert_doctor(&play, "token", "failed", "issues:read, merge_queues:read");
}
