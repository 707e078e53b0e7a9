//! What the server does with a pull request once it knows of it.

use std::sync::mpsc;

use jiff::{SignedDuration, Timestamp};
use rustix::process::Signal;
use sqlx::{Connection, Executor, SqliteConnection};

use crate::gate::github::GitHub;
use crate::gate::play::{GATE, edited_app};
use crate::gate::stage::{Stage, User};
use crate::harness::{ACCESS_TOKEN, Answer, Delivery, Running, Scene, Setup, wait_until};
use crate::support::{Reply, Server, answer, chat_reply};

fn turns(server: &Running, end: &str) -> f64 {
    server.metric(&format!("turn_duration_seconds_count{{end=\"{end}\"}}")).unwrap_or(0.0)
}

/// Changes the server's rows, so that no test waits for a real back-off or day.
fn age(setup: &Setup, statement: &'static str) {
    let url = format!("sqlite:{}", setup.data_dir().join("werkrevisor.sqlite").display());
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build().unwrap();
    runtime.block_on(async {
        SqliteConnection::connect(&url).await.unwrap().execute(statement).await.unwrap();
    });
}

/// A model that never answers its first request.
fn stalling_once() -> Server {
    Server::start(|request| match request.number {
        0 => Reply::Padding,
        _ => Reply::new(200, chat_reply(request, answer([]))),
    })
}

#[test]
fn a_push_supersedes_the_review_under_way() {
    let (scene, model) = (Scene::<GitHub>::new(), stalling_once());
    let (server, number) = (scene.setup_with_model(&model.url).start(), scene.open_green());
    scene.announce(&server, number);
    wait_until("the model is asked", || model.requests().len() == 1);
    scene.forge.push(User::Author, number, &[("app.py", &(edited_app() + "more = 1\n"))]);
    scene.announce(&server, number);
    scene.wait_for_merge(number);
    assert_eq!((turns(&server, "superseded"), model.requests().len()), (1.0, 2));
}

#[test]
fn the_news_of_an_older_push_supersedes_nothing() {
    let (scene, (go_on, held)) = (Scene::<GitHub>::new(), mpsc::channel());
    scene.script(move || held.recv().ok().map(|()| answer([])));
    let (server, number) = (scene.setup().start(), scene.open_green());
    let late = scene.opened(number);
    scene.forge.push(User::Author, number, &[("app.py", &(edited_app() + "more = 1\n"))]);
    scene.announce(&server, number);
    wait_until("the model is asked", || scene.model.requests().len() == 1);
    let asked = scene.forge.server.requests().len();
    assert_eq!(late.send(&server, "stand-in").status, 202);
    wait_until("the forge is asked for the head", || scene.forge.server.requests().len() > asked);
    go_on.send(()).unwrap();
    scene.wait_for_merge(number);
    assert_eq!((turns(&server, "superseded"), scene.model.requests().len()), (0.0, 1));
}

#[test]
fn a_stopping_server_hands_its_turn_back() {
    let (scene, model) = (Scene::<GitHub>::new(), stalling_once());
    let (setup, number) = (scene.setup_with_model(&model.url), scene.open_green());
    let mut server = setup.start();
    scene.announce(&server, number);
    wait_until("the model is asked", || model.requests().len() == 1);
    server.signal(Signal::TERM);
    assert_eq!(server.exit_code(), Some(0));
    assert!(server.log().contains("HandedBack"));
    let _server = setup.start();
    scene.wait_for_merge(number);
}

#[test]
fn polling_alone_merges_a_fresh_pull_request_but_not_an_idle_one() {
    let scene = Scene::<GitHub>::new();
    let [old, fresh] = [(25, "old.py"), (1, "fresh.py")].map(|(hours, file)| {
        let number = scene.forge.open(User::Author, "main", &[(file, "value = 1\n")]);
        let then = Timestamp::now() - SignedDuration::from_hours(hours);
        scene.forge.state().world.pull_mut(number).opened.at = then;
        number
    });
    let server = scene.setup().server("poll_seconds", "1").start();
    scene.wait_for_merge(fresh);
    wait_until("the old one has its comment", || !scene.forge.bot_comments(old).is_empty());
    scene.touch(&server, old);
    server.wait_until_idle();
    assert!(!scene.forge.is_merged(old));
    assert_eq!(scene.model.requests().len(), 2);
}

#[test]
fn the_server_and_an_embedder_decide_the_same() {
    let scene = Scene::<GitHub>::new();
    let files = [("Dockerfile", "FROM scratch\n"), ("docs/prs/7.md", "It works. It is fast.\n")];
    let (server, number) = (scene.setup().start(), scene.forge.open(User::Author, "main", &files));
    scene.announce(&server, number);
    scene.wait_for_gate(number, "pending");
    server.wait_until_idle();
    let id = server.get("/api/reviews").json()["reviews"][0]["id"].take();
    let record = server.get(&format!("/api/reviews/{}", id.as_str().unwrap())).json();

    let diff =
        files.map(|(path, line)| format!("--- /dev/null\n+++ b/{path}\n@@ -0,0 +1 @@\n+{line}"));
    let review =
        werkrevisor_rules::reviewer(Default::default()).review_diff(diff.concat()).unwrap();
    assert_eq!(review.reasons.len(), 2);
    for key in ["verdict", "kind", "reasons"] {
        assert_eq!(record[key], serde_json::json!(review)[key]);
    }
}

#[test]
fn an_approval_merges_without_a_paid_call_or_a_second_record() {
    let scene = Scene::<GitHub>::new();
    let (setup, number) = (scene.setup(), scene.open_yellow());
    let server = setup.start();
    scene.announce(&server, number);
    server.wait_until_idle();
    let records = || server.metric("reviews_total{verdict=\"YELLOW\"}");
    assert_eq!((scene.model.requests().len(), records()), (1, Some(1.0)));
    scene.touch(&server, number);
    server.wait_until_idle();
    assert_eq!(records(), Some(1.0));

    // As after a kill between the gate's save and the record.
    age(&setup, "DELETE FROM reviews; UPDATE pull_requests SET review = NULL");
    scene.forge.approve(User::Human, number);
    scene.touch(&server, number);
    scene.wait_for_merge(number);
    assert_eq!((scene.model.requests().len(), records()), (1, Some(2.0)));
}

#[test]
fn a_review_that_lacked_money_is_taken_up_under_a_higher_budget() {
    let scene = Scene::<GitHub>::new();
    let setup = scene.setup().config(
        "[repositories.'acme/shop']\nbudget.per_pr_usd = 0\n\
         llm = { input_usd_per_mtok = 1, output_usd_per_mtok = 1 }",
    );
    let (server, number) = (setup.start(), scene.open_green());
    scene.announce(&server, number);
    server.wait_until_idle();
    assert!(scene.model.requests().is_empty() && !scene.forge.is_merged(number));
    drop(server);
    let same_data = format!("'{}'", setup.data_dir().display());
    let _server = scene.setup().server("data_dir", &same_data).start();
    scene.wait_for_merge(number);
}

#[test]
fn failures_end_in_error_on_the_pull_request() {
    let scene = Scene::<GitHub>::new();
    let (setup, number) = (scene.setup(), scene.open_green());
    let server = setup.start();
    std::fs::write(setup.data_dir().join("mirrors"), "no folder").unwrap();
    scene.announce(&server, number);
    wait_until("it is given up", || {
        age(&setup, "UPDATE jobs SET due_at = 0 WHERE lease IS NULL");
        turns(&server, "given_up") == 1.0
    });
    assert_eq!(turns(&server, "retried"), 4.0);
    assert!(scene.comment(number).contains("ERROR") && scene.state(number, GATE) != "success");
}

#[test]
fn a_pull_request_that_does_not_exist_ends_quietly() {
    let scene = Scene::<GitHub>::new();
    let server = scene.setup().start();
    let delivery = Delivery::opened("github", "acme/shop", 99, &"a".repeat(40));
    assert_eq!(delivery.send(&server, "stand-in").status, 202);
    wait_until("its turn is over", || turns(&server, "done") == 1.0);
    assert_eq!(turns(&server, "retried"), 0.0);
    assert!(!server.log().contains("trouble"));
    assert!(scene.forge.state().world.statuses.is_empty());
}

#[test]
fn turns_at_the_same_time_keep_the_hourly_limit() {
    let scene = Scene::<GitHub>::new();
    let server = scene.setup().config("max_merges_per_hour = 1").start();
    let numbers = ["a.py", "b.py", "c.py"]
        .map(|file| scene.forge.open(User::Author, "main", &[(file, "value = 1\n")]));
    numbers.iter().for_each(|number| scene.announce(&server, *number));
    server.wait_until_idle();
    assert_eq!(numbers.iter().filter(|number| scene.forge.is_merged(**number)).count(), 1);
}

#[test]
fn an_event_that_finds_no_review_leads_to_one() {
    let scene = Scene::<GitHub>::new();
    let (server, number) = (scene.setup().start(), scene.open_yellow());
    scene.announce(&server, number);
    server.wait_until_idle();
    // The webhook of this push is lost.
    scene.forge.push(User::Author, number, &[("more.py", "more = 1\n")]);
    for _ in 0..2 {
        scene.touch(&server, number);
        // The queue is empty for a moment between the turn that asks and the one that reviews.
        wait_until("it is reviewed", || scene.model.requests().len() > 1);
        server.wait_until_idle();
        assert_eq!(scene.model.requests().len(), 2);
    }
    assert!(scene.comment(number).contains("YELLOW"));
}

#[test]
fn the_switch_holds_a_merge_whose_last_count_is_under_way() {
    let scene = Scene::<GitHub>::new();
    let (server, number) = (scene.setup().start(), scene.open_green());
    let switch = |stopped: bool| {
        let request = server.request("PUT", "/api/merging").bearer_auth(ACCESS_TOKEN);
        request.body(format!(r#"{{"stopped": {stopped}}}"#))
    };
    let mut stopping = Some(switch(true));
    scene.forge.intercept(move |request, _| {
        if let Some(stopping) = stopping.take_if(|_| request.path.contains("state=closed")) {
            assert_eq!(Answer::to(stopping).status, 200);
        }
        None
    });
    scene.announce(&server, number);
    server.wait_until_idle();
    assert_eq!(server.get("/api/merging").json()["stopped"], true);
    assert!(!scene.forge.is_merged(number));
    assert_eq!(Answer::to(switch(false)).status, 200);
    scene.wait_for_merge(number);
}

#[test]
fn of_two_entries_for_one_repository_only_the_first_works_on_it() {
    let scene = Scene::<GitHub>::new();
    let second = scene.forge.forge_config().replace("stand-in", "second");
    let setup = scene.setup().config(&(second + "webhook_secret_env = 'WEBHOOK_SECRET'"));
    let number = scene.open_green();
    scene.forge.state().world.pull_mut(number).opened.at = Timestamp::now();
    let server = setup.server("poll_seconds", "1").start();
    scene.opened(number).send(&server, "second").assert_refused(403, "an earlier entry");
    scene.wait_for_merge(number);
    server.wait_until_idle();
    assert!(!server.log().contains("second/acme"));
    assert_eq!(scene.model.requests().len(), 1);
}

#[test]
fn a_pull_request_waits_no_longer_once_its_repository_is_gone() {
    let scene = Scene::<GitHub>::new();
    let (setup, number) = (scene.setup(), scene.open_yellow());
    let server = setup.start();
    scene.announce(&server, number);
    server.wait_until_idle();
    let waits = || !server.get("/").text.contains("No pull request needs an approval");
    assert!(waits());
    scene.forge.intercept(|request, _| match request.path.as_str() {
        path if path.contains("/user/repos") => Some(Reply::new(200, "[]")),
        path => path.contains("/repos/").then(|| Reply::new(404, "{}")),
    });
    scene.touch(&server, number);
    wait_until("it is given up", || {
        age(&setup, "UPDATE jobs SET due_at = 0 WHERE lease IS NULL");
        turns(&server, "given_up") == 1.0
    });
    assert!(!waits() && server.get("/").text.contains("give the bot write access"));

    scene.forge.intercept(|_, _| None);
    scene.touch(&server, number);
    wait_until("it waits again", waits);
}
