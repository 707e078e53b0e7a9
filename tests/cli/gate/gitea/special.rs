//! What is special to Gitea.

use serde_json::{Value, json};

use super::instance::{GITEA, OWNER, login};
use super::proxy::Fault;
use super::{Gitea, is_by};
use crate::gate::library::{connect, fetch, listed, mirrors_in, wait};
use crate::gate::play::{GATE, Play, edited_app};
use crate::gate::stage::Stage;
use crate::gate::stage::User::{Author, Bot, Human, Stranger};
use crate::support::{Reply, Run, finding};

const UNREVIEWED: &[(&str, &str)] = &[("Dockerfile", "FROM unreviewed\n")];

fn finding_at(path: &str, line: u32) -> Value {
    json!({"severity": "high", "title": format!("Wrong at {line}"), "detail": "It is.", "path": path, "start_line": line})
}

fn has_pending_review(forge: &Gitea, number: u64) -> bool {
    forge.reviews(number).iter().any(|review| review["state"] == "PENDING")
}

#[test]
#[ignore = "needs Gitea; .ci/run starts one"]
fn under_the_manuals_protection_no_forged_status_merges_anything() {
    let play = Play::<Gitea>::new();
    let forge = &play.forge;
    play.machine.reconfigure("merge = true", "merge = false");
    let number = play.open_yellow();
    play.assert_waits(number, "pending");
    forge.set_status(Author, number, GATE, "success");
    forge.approve(Stranger, number);
    for user in [login(Author), OWNER] {
        let refusal = forge.merge_as(user, number).unwrap_err();
        assert!(refusal.contains("enough approvals"), "{user}: {refusal}");
    }
    let file = json!({"branch": "main", "content": "eA=="});
    let direct = GITEA.call(login(Author), "POST", &forge.route("/contents/x"), &file);
    assert_eq!(direct.0, 403, "{direct:?}");

    // The bot's approval outlasts a push by a moment. Only the list of who may merge covers that.
    let mergers = [Bot, Human].map(login);
    let rule = json!({"enable_merge_whitelist": true, "merge_whitelist_usernames": mergers});
    forge.send(OWNER, "PATCH", "/branch_protections/main", rule);
    forge.approve(Human, number);
    play.publish(number);
    assert!(forge.bot_approves(number));
    let reviewed = forge.head(number);
    let (unreviewed, _) = forge.commit(&reviewed, UNREVIEWED);
    forge.transfer("push", login(Author), OWNER, &[&format!("{unreviewed}:refs/heads/other")]);
    forge.mark(Author, &unreviewed, GATE, "success");
    forge.move_head(Author, number, &unreviewed);
    let refusal = forge.merge_as(login(Author), number).unwrap_err();
    assert!(refusal.contains("not allowed to merge"), "{refusal}");

    forge.wait_for_push(number, &unreviewed);
    play.machine.reconfigure("merge = false", "merge = true");
    play.assert_waits(number, "pending");
    forge.approve(Human, number);
    play.assert_merges(number);
}

#[test]
#[ignore = "needs Gitea; .ci/run starts one"]
fn what_forgejo_calls_a_skipped_success_has_not_passed_and_a_cancelled_run_is_no_red_base() {
    let play = Play::<Gitea>::new();
    play.machine.reconfigure("required_checks = []", "required_checks = ['ci']");
    let number = play.open_green();
    let report = |commit: String, state: &str, text: &str| {
        let status = json!({"context": "ci", "state": state, "description": text});
        play.forge.send(super::instance::OWNER, "POST", &format!("/statuses/{commit}"), status);
    };
    report(play.forge.tip("main"), "failure", "Has been cancelled");
    report(play.forge.head(number), "success", "Has been skipped");
    assert!(play.publish(number).stdout.contains("wait for the check"));
    report(play.forge.head(number), "success", "Successful in 1s");
    play.assert_merges(number);
}

#[test]
#[ignore = "needs Gitea; .ci/run starts one"]
fn a_retarget_does_not_hide_who_pushed_before() {
    let play = Play::<Gitea>::new();
    let number = play.forge.open(Author, "release", &[("a.py", "size = 1\n")]);
    play.forge.push(Stranger, number, &[("b.py", "size = 1\n")]);
    play.forge.retarget(number, "main");
    play.assert_waits(number, "success");
    assert!(play.comment(number).contains("`stranger` pushed to it"), "{}", play.comment(number));
}

#[test]
#[ignore = "needs Gitea; .ci/run starts one"]
fn a_forced_push_does_not_hide_who_pushed_before() {
    let play = Play::<Gitea>::new();
    let forge = &play.forge;
    let number = play.open_yellow();
    let first = forge.head(number);
    forge.push(Human, number, UNREVIEWED);
    let (rewritten, _) = forge.commit(&first, UNREVIEWED);
    forge.move_head(Author, number, &rewritten);
    forge.wait_for_push(number, &rewritten);
    assert!(!forge.list(&format!("/issues/{number}/timeline")).iter().any(|it| is_by(it, Human)));

    play.assert_waits(number, "pending");
    forge.approve(Human, number);
    play.assert_waits(number, "pending");
}

#[test]
#[ignore = "needs Gitea; .ci/run starts one"]
fn a_push_that_races_the_approval_leaves_none() {
    let play = Play::<Gitea>::new();
    let (number, forge) = (play.open_green(), play.forge.clone());
    let push = Box::new(move || forge.push(Author, number, UNREVIEWED));
    play.forge.proxy.once("POST", "/reviews", Fault::Before(push));
    play.assert_waits(number, "pending");
    assert!(play.forge.proxy.all_faults_struck());
}

#[test]
#[ignore = "needs Gitea; .ci/run starts one"]
fn what_lies_behind_the_first_page_counts() {
    let play = Play::<Gitea>::new();
    let forge = &play.forge;
    let number = play.open_green();
    let head = forge.head(number);
    for index in 0..110 {
        forge.mark(Author, &head, &format!("ci/{index}"), "success");
        if index == 54 {
            forge.mark(Author, &head, "ci/3", "failure");
        }
    }
    for _ in 0..51 {
        forge.comment(Stranger, number, "Hm.");
        let review = json!({"event": "COMMENT", "body": "Hm."});
        forge.send(login(Stranger), "POST", &format!("/pulls/{number}/reviews"), review);
    }
    play.publish(number);
    assert!(play.comment(number).contains("failed check `ci/3`"), "{}", play.comment(number));

    forge.mark(Author, &head, "ci/3", "skipped");
    forge.request_changes(Human, number);
    play.publish(number);
    assert!(play.comment(number).contains("request for changes"), "{}", play.comment(number));
    forge.approve(Human, number);
    play.assert_merges(number);
}

#[test]
#[ignore = "needs Gitea; .ci/run starts one"]
fn one_bad_anchor_costs_no_other_and_a_leftover_review_is_not_published() {
    // To git this name is a malformed pattern, and Gitea answers a comment on it with 500.
    let odd = ":(odd)name.py";
    let play = Play::<Gitea>::new();
    let forge = &play.forge;
    let number = forge.open(Author, "main", &[("app.py", &edited_app()), (odd, "x = 1\n")]);
    let leftover = json!({"body": "Old.", "comments": [{"path": "app.py", "new_position": 1, "body": "Old."}]});
    forge.send(login(Bot), "POST", &format!("/pulls/{number}/reviews"), leftover);
    assert!(has_pending_review(forge, number));

    play.model_reports(vec![
        finding_at("app.py", 40),
        finding_at(odd, 1),
        finding_at("app.py", 42),
    ]);
    play.assert_waits(number, "pending");
    play.assert_waits(number, "pending");
    let mut lines: Vec<_> = forge.inline_comments(number).into_iter().map(|it| it.1).collect();
    lines.sort_unstable();
    assert_eq!(lines, [40, 42]);
    assert!(!has_pending_review(forge, number) && play.comment(number).contains(odd));
    forge.approve(Human, number);
    play.assert_merges(number);
}

#[test]
#[ignore = "needs Gitea; .ci/run starts one"]
fn a_lost_answer_posts_nothing_twice_and_a_rate_limit_is_waited_out() {
    let play = Play::<Gitea>::new();
    let forge = &play.forge;
    play.model_reports(vec![finding("high", "Off by one")]);
    let number = play.open_green();
    forge.proxy.once("POST", "/comments", Fault::LostAnswer);
    forge.proxy.once("POST", "/reviews", Fault::LostAnswer);
    for _ in 0..2 {
        let run = Run::of(&mut play.command(number, &["--publish"]));
        assert_eq!(run.exit, 3, "{run:?}");
    }
    play.assert_waits(number, "pending");
    assert_eq!((forge.bot_comments(number).len(), forge.inline_comments(number).len()), (1, 1));

    forge.approve(Human, number);
    let limited = Reply::new(429, "").with_header("retry-after", "1");
    forge.proxy.once("POST", "/reviews", Fault::Answer(limited));
    forge.proxy.once("POST", "/merge", Fault::LostAnswer);
    play.assert_merges(number);
    assert!(forge.proxy.all_faults_struck() && play.comment(number).contains("Merged"));
}

#[test]
#[ignore = "needs Gitea; .ci/run starts one"]
fn a_blocked_merge_shows_giteas_words_and_is_never_scheduled() {
    let play = Play::<Gitea>::new();
    let forge = &play.forge;
    let rule = json!({"enable_status_check": true, "status_check_contexts": [GATE, "ci/build"]});
    forge.send(OWNER, "PATCH", "/branch_protections/main", rule);
    let style = json!({"has_pull_requests": true, "default_merge_style": "squash"});
    forge.send(OWNER, "PATCH", "", style);
    let number = play.open_green();
    play.publish(number);
    let comment = play.comment(number);
    assert!(comment.contains("Not all required status checks successful"), "{comment}");
    let route = forge.route(&format!("/pulls/{number}/merge"));
    assert_eq!(GITEA.call(OWNER, "DELETE", &route, &Value::Null).0, 404);

    forge.set_status(Author, number, "ci/build", "success");
    play.assert_merges(number);
    assert_eq!(forge.get("/git/commits/main")["parents"].as_array().unwrap().len(), 1);
}

#[test]
#[ignore = "needs Gitea; .ci/run starts one"]
fn without_approvers_only_a_bot_that_is_an_admin_learns_who_may_approve() {
    let play = Play::<Gitea>::new();
    let forge = &play.forge;
    play.machine.reconfigure("approve = true\nmerge = true", "").reconfigure("approvers =", "#");
    let number = play.open_yellow();
    play.assert_waits(number, "pending");
    forge.approve(Human, number);
    play.assert_waits(number, "pending");

    let path = format!("/collaborators/{}", login(Bot));
    forge.send(OWNER, "PUT", &path, json!({"permission": "admin"}));
    forge.approve(Human, number);
    play.assert_waits(number, "success");
}

#[test]
#[ignore = "needs Gitea; .ci/run starts one"]
fn a_repository_is_listed_while_the_bot_can_write_to_it() {
    let forge = Gitea::new(&[("a", "a")]);
    let name = format!("{OWNER}/{}", forge.name);
    let list = || listed(&*forge, &format!("repositories = ['{name}']"), None);
    assert_eq!(list(), [name.as_str()]);
    forge.send(OWNER, "PATCH", "", json!({"archived": true}));
    assert!(list().is_empty());
    forge.send(OWNER, "PATCH", "", json!({"archived": false}));
    forge.send(
        OWNER,
        "PUT",
        &format!("/collaborators/{}", login(Bot)),
        json!({"permission": "read"}),
    );
    assert!(list().is_empty());
}

#[test]
#[ignore = "needs Gitea; .ci/run starts one"]
fn git_fetches_only_when_the_head_or_the_base_has_moved() {
    let (forge, dir) = (Gitea::new(&[("a", "a")]), tempfile::tempdir().unwrap());
    let number = forge.open(Author, "main", &[("b", "b")]);
    let connection = connect(&*forge, dir.path());
    fetch(&connection, number);
    // Only a fetch makes this file anew.
    let lock = mirrors_in(dir.path())[0].join("werkrevisor.lock");
    let fetches = || {
        let _ = std::fs::remove_file(&lock);
        fetch(&connection, number);
        lock.exists()
    };
    assert!(!fetches());
    forge.push(Author, number, &[("c", "c")]);
    assert!(fetches() && !fetches());
    forge.send(OWNER, "DELETE", "/branch_protections/release", Value::Null);
    let moved = forge.commit_on("release", &[("d", "d")]);
    forge.retarget(number, "release");
    fetches();
    forge.transfer("push", OWNER, OWNER, &[&format!("{moved}:refs/heads/release")]);
    assert!(fetches());
    let open = wait(connection.forge.open_pull_requests()).unwrap();
    assert_eq!((&*open[0].base_branch, &*open[0].title), ("release", "Change things"));
}
