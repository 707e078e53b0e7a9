//! Guards, methods, queues and stacks.

use jiff::Timestamp;
use serde_json::json;
use werkrevisor_core::internal::config::MergeMethod;
use werkrevisor_gate::forge::Action;
use werkrevisor_gate::forge::ForgeError;

use super::GitHub;
use super::client::{Client, assert_refused, open_the_gate, stage};
use crate::gate::play::{GATE, Play};
use crate::gate::stage::Stage;
use crate::gate::stage::User::{Author, Bot, Human};
use crate::gate::world::{Face, REPOSITORY};
use crate::support::{Reply, Run};

const MERGE: Action = Action::Merge(None);

#[test]
fn an_approval_that_a_push_overtakes_does_not_stay() {
    let stage = stage();
    let client = Client::of(&stage);
    let old = client.read();
    let mut before = Some(Reply::new(200, stage.pull_json(1)));
    stage.push(Author, 1, &[]);
    assert_eq!(client.wait(client.forge.apply(&old, &Action::Approve)), Err(ForgeError::HeadMoved));
    assert_eq!(stage.bot_writes(), 0);

    // The first look at the head still sees the old one.
    stage.intercept(move |_, _| before.take());
    assert_eq!(client.wait(client.forge.apply(&old, &Action::Approve)), Err(ForgeError::HeadMoved));
    assert!(stage.state().world.pull(1).votes.len() == 1 && !stage.bot_approves(1));
}

#[test]
fn a_blocked_or_retargeted_merge_is_refused_with_the_cause() {
    let stage = stage();
    let client = Client::of(&stage);
    assert_refused(client.apply(MERGE), "A required status has not passed");
    open_the_gate(&stage, 1);
    let decided = client.read();
    stage.retarget(1, "release");
    assert_eq!(client.wait(client.forge.apply(&decided, &MERGE)), Err(ForgeError::HeadMoved));
    assert!(!stage.is_merged(1));
}

#[test]
fn without_a_method_the_first_that_the_repository_and_its_rules_allow_is_used() {
    let stage = stage();
    open_the_gate(&stage, 1);
    stage.state().face.merge_methods = vec!["merge", "rebase"];
    stage.state().face.rules.push(json!({ "type": "required_linear_history" }));
    let client = Client::of(&stage);
    assert_refused(client.apply(Action::Merge(Some(MergeMethod::Squash))), "not allowed");
    client.apply(MERGE).unwrap();
    assert_eq!(stage.server.requests().last().unwrap().json["merge_method"], "rebase");
}

#[test]
fn a_merge_whose_answer_is_lost_is_known_to_have_happened() {
    let stage = stage();
    open_the_gate(&stage, 1);
    let mut is_first = true;
    stage.intercept(move |request, forge| {
        (super::Api::is_merge(request) && std::mem::take(&mut is_first)).then(|| {
            forge();
            Reply::HangUp
        })
    });
    assert_eq!((Client::of(&stage).apply(MERGE), stage.is_merged(1)), (Ok(()), true));
}

#[test]
fn a_queue_is_joined_with_the_head_as_guard_whether_a_rule_tells_of_it_or_not() {
    for rules in [vec![json!({ "type": "merge_queue" })], vec![]] {
        let stage = stage();
        stage.state().face.queue = Some(Vec::new());
        stage.state().face.rules = rules;
        let client = Client::of(&stage);
        assert_refused(client.apply(MERGE), "A required status has not passed");

        open_the_gate(&stage, 1);
        let pusher = stage.clone();
        stage.before_merge(Box::new(move || {
            pusher.push(Author, 1, &[]);
            open_the_gate(&pusher, 1);
        }));
        assert_eq!(client.apply(MERGE), Err(ForgeError::HeadMoved));
        assert_eq!(stage.state().face.queue, Some(vec![]));

        // A request is under way already, and then it is in the queue already.
        let head = stage.head(1);
        stage.state().face.background_merge = Some((head, true));
        assert_eq!([client.apply(MERGE), client.apply(MERGE)], [Ok(()), Ok(())]);
        assert_eq!(stage.state().face.queue, Some(vec![1]));
    }
}

#[test]
fn the_commit_of_a_queue_gets_the_gates_status_from_a_job_that_follows_its_event() {
    let play = Play::<GitHub>::new();
    play.forge.state().face.queue = Some(Vec::new());
    let number = play.open_green();
    play.publish(number);
    assert_eq!(play.forge.state().face.queue, Some(vec![number]));

    let head = play.forge.head(number);
    let commit = play.forge.state().world.git.commit(Some(&head), &[]);
    let branch = format!("gh-readonly-queue/main/pr-{number}-{head}");
    let run = json!({ "event": "merge_group", "head_branch": branch, "head_sha": commit });
    play.machine.write("../event.json", json!({ "workflow_run": run }).to_string());
    let run = Run::of(play.machine.command(&["review", "--publish"]).envs([
        ("FORGE_TOKEN", &*play.forge.bot_token()),
        ("GITHUB_SERVER_URL", &play.forge.server.url),
        ("GITHUB_REPOSITORY", REPOSITORY),
        ("GITHUB_EVENT_NAME", "workflow_run"),
        ("GITHUB_EVENT_PATH", "../event.json"),
    ]));
    let state = play.forge.state().world.status(&commit, GATE).map(|it| it.state.clone());
    assert_eq!(state.as_deref(), Some("success"), "{run:?}");
}

#[test]
fn the_bot_leaves_the_queue_for_a_hold_label_and_never_undoes_anothers_removal() {
    let play = Play::<GitHub>::new();
    play.forge.state().face.queue = Some(Vec::new());
    let number = play.open_green();
    let is_in_after_a_run = || {
        let run = play.publish(number);
        assert_eq!(run.stderr, "");
        play.forge.state().face.queue == Some(vec![number])
    };
    assert!(is_in_after_a_run());
    play.forge.add_label(number, "do-not-merge");
    assert!(!is_in_after_a_run());
    play.forge.state().world.pull_mut(number).labels.clear();
    assert!(is_in_after_a_run());

    play.forge.state().face.dequeue(Human, number);
    assert!(!is_in_after_a_run() && play.comment(number).contains("taken out of the merge queue"));
    play.forge.comment(Human, number, "/werkrevisor review");
    assert!(is_in_after_a_run());
}

#[test]
fn only_the_lowest_pull_request_of_a_stack_is_merged() {
    let stage = stage();
    open_the_gate(&stage, 1);
    stage.state().face.stack_base = Some("release");
    assert_refused(Client::of(&stage).apply(MERGE), "below this one in its stack");
    stage.state().face.stack_base = Some("main");
    assert_eq!((Client::of(&stage).apply(MERGE), stage.is_merged(1)), (Ok(()), true));
}

#[test]
fn only_the_bots_merges_since_the_time_count_and_older_pages_are_not_read() {
    let stage = stage();
    stage.state().face.page_size = 1;
    stage.state().world.is_protected = false;
    let mut since = Timestamp::MAX;
    for (index, by) in [Bot, Bot, Bot, Author, Bot].into_iter().enumerate() {
        let number = stage.open(Author, "main", &[]);
        let world = &mut stage.state().world;
        if index == 2 {
            since = world.stamp().at;
        }
        world.merge(by, number).unwrap();
    }
    let client = Client::of(&stage);
    let merged = client.wait(client.forge.merged_since(since)).unwrap().into_iter();
    let by_the_bot =
        merged.map(|(number, _)| client.wait(client.forge.merge_of(number)).unwrap().is_by_the_bot);
    assert_eq!(Vec::from_iter(by_the_bot), [true, false, true]);
    assert_eq!(stage.server.requests().iter().filter(|it| it.path.contains("closed")).count(), 4);
}
