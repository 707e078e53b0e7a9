//! Paging, limits, lost answers, and what GitHub's lists mean.

use std::collections::BTreeSet;

use jiff::Timestamp;
use serde_json::{Value, json};
use werkrevisor_gate::forge::Action;
use werkrevisor_gate::forge::Context;
use werkrevisor_gate::forge::ForgeError;
use werkrevisor_gate::forge::PullRequest;
use werkrevisor_gate::forge::Status;
use werkrevisor_gate::forge::StatusState;
use werkrevisor_gate::forge::VoteKind;

use super::app::{self, App};
use super::client::{Client, app_config, assert_refused, on_line, open_the_gate, stage};
use super::{Account, GitHub, openapi};
use crate::gate::play::Play;
use crate::gate::stage::Stage;
use crate::gate::stage::User::{Author, Bot, Human, Stranger};
use crate::support::{Reply, Request, finding};

fn check_run(id: u64, name: &str, app: &str, conclusion: Option<&str>) -> Value {
    json!({
        "id": id, "name": name, "conclusion": conclusion, "output": { "title": null },
        "status": if conclusion.is_some() { "completed" } else { "queued" }, "app": { "slug": app },
    })
}

/// A job `test` of Actions, in a suite of its own.
fn job(suite: u64, conclusion: &str) -> Value {
    let mut run = check_run(suite, "test", "github-actions", Some(conclusion));
    run["check_suite"] = json!({ "id": suite });
    run
}

fn workflow_run(suite: u64, workflow: u64, event: &str) -> Value {
    json!({ "check_suite_id": suite, "workflow_id": workflow, "event": event })
}

#[test]
fn a_job_that_passes_ends_the_failure_of_its_own_workflow_and_of_no_other() {
    for (second, merges) in [
        (None, false),
        (Some((8, "push")), false),
        (Some((7, "pull_request")), false),
        (Some((7, "push")), true),
    ] {
        let play = Play::<GitHub>::new();
        play.machine.reconfigure("required_checks = []", "required_checks = ['test']");
        play.forge.state().face.check_runs = vec![job(1, "failure"), job(2, "success")];
        play.forge.state().face.workflow_runs = second.map(|(workflow, event)| {
            vec![workflow_run(1, 7, "push"), workflow_run(2, workflow, event)]
        });
        let number = play.open_green();
        play.publish(number);
        assert_eq!(play.forge.is_merged(number), merges, "{second:?}");
    }
}

#[test]
fn reading_again_what_has_not_changed_counts_against_no_limit() {
    let stage = stage();
    let client = Client::of(&stage);
    let (first, counted) = (client.read(), stage.state().face.counted);
    assert_eq!((client.read(), stage.state().face.counted), (first, counted));
    stage.comment(Human, 1, "News.");
    assert_eq!((client.read().comments.len(), stage.state().face.counted), (1, counted + 1));
}

fn pushers(pull_request: &PullRequest) -> BTreeSet<&str> {
    pull_request.pushes.iter().map(|push| push.by.as_str()).collect()
}

#[test]
fn every_page_of_every_list_is_read() {
    let stage = stage();
    let client = Client::of(&stage);
    for (index, user) in [Human, Stranger, Stranger].into_iter().enumerate() {
        stage.push(user, 1, &[]);
        stage.approve(user, 1);
        stage.comment(user, 1, "Hm.");
        stage.open(user, "main", &[]);
        let run = check_run(index as u64, &format!("run {index}"), "ci", None);
        stage.state().face.check_runs.push(run);
    }
    ["a", "b", "c"].iter().for_each(|name| stage.set_status(Author, 1, name, "success"));
    client.apply(Action::PostInline([39, 40, 41].map(on_line).into())).unwrap();

    let whole = client.read();
    let sizes = [whole.votes.len(), whole.comments.len(), whole.inline_comments.len()];
    assert_eq!((sizes, whole.checks.len(), pushers(&whole).len()), ([2, 3, 3], 6, 3));
    stage.state().face.page_size = 1;
    assert_eq!(client.read(), whole);
    assert_eq!(client.wait(client.forge.open_pull_requests()).unwrap().len(), 4);
}

#[test]
fn only_a_users_last_vote_stands_and_a_dismissal_revives_no_earlier_one() {
    let stage = stage();
    stage.approve(Human, 1);
    stage.request_changes(Human, 1);
    stage.request_changes(Stranger, 1);
    stage.approve(Stranger, 1);
    stage.state().world.withdraw(1, |vote| vote.by == Human && !vote.approves);
    let voted_for = stage.head(1);
    stage.push(Author, 1, &[]);
    let votes = Client::of(&stage).read().votes;
    let [vote] = &votes[..] else { panic!("{votes:?}") };
    assert_eq!((vote.by.as_str(), vote.kind), ("stranger", VoteKind::Approval));
    assert_eq!(vote.commit.as_ref().unwrap().as_str(), voted_for);
}

#[test]
fn a_rerun_replaces_a_check_but_another_source_cannot_hide_its_failure() {
    let stage = stage();
    stage.state().face.check_runs = vec![
        check_run(1, "flaky", "ci", Some("failure")),
        check_run(2, "flaky", "ci", Some("success")),
        check_run(3, "test", "ci", Some("timed_out")),
        check_run(4, "test", "other", Some("success")),
        check_run(5, "docs", "ci", Some("skipped")),
        check_run(6, "slow", "ci", None),
    ];
    for (context, state) in [("test", "success"), ("LINT", "failure"), ("lint", "success")] {
        stage.set_status(Author, 1, context, state);
    }
    let checks = Client::of(&stage).read().checks.into_iter();
    let checks: Vec<_> =
        checks.map(|it| format!("{} {:?} {}", it.name, it.state, it.by.unwrap())).collect();
    assert_eq!(
        checks.join(", "),
        "docs Neutral ci[bot], flaky Success ci[bot], lint Success author, \
         slow Pending ci[bot], test Success author, test Failure ci[bot], test Success other[bot]"
    );
}

#[test]
fn pushers_come_from_the_activity_that_shaped_the_pull_request() {
    let stage = stage();
    let earlier = |kind: &str, login: &str| {
        json!({
            "activity_type": kind, "after": "0".repeat(40),
            "timestamp": "2020-01-01T00:00:00Z", "actor": { "login": login },
        })
    };
    stage.push(Stranger, 1, &[]);
    stage.state().face.earlier_activity = vec![earlier("push", "long-ago")];
    assert_eq!(pushers(&Client::of(&stage).read()), ["author", "stranger"].into());

    // A forced push may have rewritten what was pushed before it.
    let mut forced = earlier("force_push", "author");
    forced["after"] = stage.head(1).into();
    stage.state().face.earlier_activity = vec![
        forced,
        earlier("branch_creation", "human"),
        earlier("branch_deletion", "long-ago"),
        earlier("push", "long-ago"),
    ];
    assert_eq!(pushers(&Client::of(&stage).read()), ["author", "human", "stranger"].into());
}

#[test]
fn in_a_fork_that_the_bot_cannot_see_commits_and_forced_pushes_name_the_pushers() {
    let stage = GitHub::new(&[]);
    stage.open_from_fork(Author, &[]);
    stage.push(Stranger, 1, &[]);
    stage.add_label(1, "by-the-human");
    assert_eq!(pushers(&Client::of(&stage).read()), ["author", "stranger"].into());
    let forced = json!([{ "event": "head_ref_force_pushed", "actor": { "login": "human" } }]);
    stage.intercept(move |it, _| it.route().ends_with("/events").then(|| Reply::new(200, &forced)));
    assert_eq!(pushers(&Client::of(&stage).read()), ["author", "human", "stranger"].into());
}

#[test]
fn one_bad_anchor_costs_no_other_comment() {
    let stage = stage();
    Client::of(&stage).apply(Action::PostInline([40, 90, 42].map(on_line).into())).unwrap();
    let lines: Vec<_> = stage.inline_comments(1).into_iter().map(|(_, line, _)| line).collect();
    assert_eq!(lines, [40, 42]);
}

#[test]
fn nothing_is_posted_twice_after_a_lost_answer() {
    let stage = stage();
    stage.intercept(|request, forge| {
        let reply = forge();
        Some(if request.method == "POST" { Reply::HangUp } else { reply })
    });
    let client = Client::of(&stage);
    let inline = Action::PostInline(vec![on_line(40)]);
    for action in [Action::PostComment("Once.".into()), inline, Action::Approve] {
        assert!(matches!(client.apply(action), Err(ForgeError::Unavailable(_))));
    }
    let read = client.read();
    assert_eq!([read.comments.len(), read.inline_comments.len(), read.votes.len()], [1; 3]);
}

#[test]
fn what_is_gone_already_is_no_error_to_take_away() {
    let stage = stage();
    stage.approve(Bot, 1);
    let (comment, client) = (stage.comment(Bot, 1, "Surplus."), Client::of(&stage));
    let vote = client.read().votes[0].id;
    for _ in 0..2 {
        client.apply(Action::DeleteComment(comment)).unwrap();
        client.apply(Action::WithdrawApproval(vote)).unwrap();
    }
    assert!(stage.bot_comments(1).is_empty() && !stage.bot_approves(1));
}

#[test]
fn a_short_rate_limit_is_waited_out_and_a_long_one_is_never_taken_for_a_lack_of_rights() {
    let stage = stage();
    let limit = || Reply::new(403, json!({ "message": "API rate limit exceeded" }));
    let mut is_first = true;
    stage.intercept(move |request, _| {
        let is_limited = request.method == "POST" && std::mem::take(&mut is_first);
        is_limited.then(|| limit().with_header("retry-after", "0"))
    });
    let client = Client::of(&stage);
    client.apply(Action::PostComment("Once.".into())).unwrap();
    assert_eq!((stage.bot_writes(), stage.bot_comments(1).len()), (2, 1));

    let reset = (Timestamp::now().as_second() + 3000).to_string();
    stage.intercept(move |request, _| {
        ["/activity", "/permission"].iter().any(|end| request.route().ends_with(end)).then(|| {
            limit()
                .with_header("x-ratelimit-remaining", "0")
                .with_header("x-ratelimit-reset", &reset)
        })
    });
    let access = client.wait(client.forge.has_write_access(&"human".into()));
    let calls = stage.server.requests().len();
    // The pause is that of the account, and so holds for the client of another repository too.
    for error in [access.unwrap_err(), Client::of(&stage).try_read().unwrap_err()] {
        assert!(matches!(error, ForgeError::RateLimited(_)), "{error}");
    }
    assert_eq!(stage.server.requests().len(), calls);
}

#[test]
fn write_access_is_told_apart_from_reading_and_from_not_being_allowed_to_ask() {
    let stage = stage();
    let client = Client::of(&stage);
    let writes = |login: &str| client.wait(client.forge.has_write_access(&login.into())).unwrap();
    assert_eq!(["human", "reader", "nobody"].map(writes), [true, false, false].map(Some));
    stage.intercept(|_, _| Some(Reply::new(403, "")));
    assert_eq!(writes("human"), None);
}

#[test]
fn a_review_with_very_many_long_findings_fits_the_limits() {
    let play = Play::<GitHub>::new();
    play.configure("state_key_env = 'STATE_KEY'");
    let long = |index: usize| {
        let mut finding = finding("high", &format!("Fault {index} 💥 {}", "of a kind ".repeat(30)));
        finding["detail"] =
            (0..900).map(|word| format!("w{} ", word * index)).collect::<String>().into();
        finding
    };
    play.model_reports((1..=60).map(long).collect());
    let number = play.open_green();
    play.assert_waits(number, "pending");
    let writes = play.forge.bot_writes();
    play.assert_waits(number, "pending");
    assert!(play.comment(number).contains("ORANGE") && play.forge.bot_writes() == writes);
    let too_long = Action::PostComment("x".repeat(65_537));
    assert_refused(Client::of(&play.forge).apply(too_long), "too long");
}

/// The stand-in panics on any call or answer that does not fit the description.
#[test]
#[ignore = "needs GitHub's OpenAPI description; .ci/run fetches it"]
fn every_kind_of_call_fits_the_openapi_description_and_a_wrong_one_does_not() {
    assert!(std::env::var_os("GITHUB_OPENAPI").is_some(), "set GITHUB_OPENAPI");
    let stage = stage();
    make_every_kind_of_call(&stage);
    let requests = stage.server.requests();
    let called: BTreeSet<_> =
        requests.iter().map(|it| openapi::operation_of(it).unwrap().0).collect();
    assert_eq!(called.len(), 33, "{called:#?}");

    let review = requests.iter().find(|it| it.json["event"] == "COMMENT").unwrap();
    let list = requests.iter().find(|it| it.route().ends_with("/activity")).unwrap();
    let fault = |request: &Request, damage: &dyn Fn(&mut Request)| {
        let mut request = request.clone();
        assert_eq!(openapi::fault_of_request(&request), None);
        damage(&mut request);
        openapi::fault_of_request(&request).unwrap_or_default()
    };
    for (fault, part) in [
        (fault(review, &|it| it.path += "z"), "no such operation"),
        (fault(review, &|it| it.method = "DELETE".into()), "no such operation"),
        (fault(review, &|it| it.json["event"] = "APPROVED".into()), "/event"),
        (fault(review, &|it| it.json["comments"][0]["line"] = "40".into()), "/comments/0/line"),
        (fault(review, &|it| it.json["comments"][0] = json!({ "body": "x" })), "path"),
        (fault(review, &|it| it.json["comments"][0]["new_line"] = 40.into()), "no field new_line"),
        (fault(list, &|it| it.path += "&page=2"), "no parameter page"),
        (fault(list, &|it| it.path += "&direction=up"), "direction"),
    ] {
        assert!(fault.contains(part), "{fault} lacks {part}");
    }
    for answer in [json!([{ "actor": "bot" }]), json!([{ "pusher": null }]), json!({})] {
        assert!(openapi::fault_of_answer(list, 200, &answer).is_some(), "{answer}");
    }
}

fn make_every_kind_of_call(stage: &GitHub) {
    stage.state().face.check_runs = vec![job(1, "success"), job(2, "success")];
    stage.state().face.workflow_runs = Some(vec![workflow_run(1, 1, "push")]);
    let client = Client::of(stage);
    client.wait(client.forge.results_on(&client.read().head)).unwrap();
    let status = Status { state: StatusState::Pending, description: "Wait".into() };
    let apply = |actions: Vec<Action>| actions.into_iter().for_each(|it| client.apply(it).unwrap());
    apply(vec![
        Action::SetStatus { commit: client.read().head, context: Context::Gate, status },
        Action::PostComment("One.".into()),
        Action::PostInline([40, 90].map(on_line).into()),
        Action::RequestReview("human".into()),
        Action::Approve,
    ]);
    let read = client.read();
    apply(vec![
        Action::EditComment(read.comments[0].id, "Two.".into()),
        Action::DeleteComment(read.comments[0].id),
        Action::ResolveInline(read.inline_comments[0].clone(), "Resolved.".into()),
        Action::WithdrawApproval(read.votes[0].id),
        Action::WithdrawApproval(read.votes[0].id),
    ]);
    apply(vec![Action::Update, Action::Retarget(1, "main".into())]);
    open_the_gate(stage, 1);
    stage.state().face.queue = Some(Vec::new());
    apply(vec![Action::Merge(None)]);
    stage.state().face.queue = None;
    apply(vec![Action::Merge(None)]);
    client.wait(client.forge.merged_since(Timestamp::UNIX_EPOCH)).unwrap();
    client.wait(client.forge.merged_from("topic/1")).unwrap();
    client.wait(client.forge.has_write_access(&"human".into())).unwrap();

    let fork = stage.open_from_fork(Author, &[]);
    stage.add_label(fork, "label");
    stage.state().face.account = Account::App(App::new());
    let app = Client::with(stage, &app_config(), &[("APP_KEY", &app::pem_files()[0])]).unwrap();
    app.wait(app.forge.pull_request(fork)).unwrap();
}
