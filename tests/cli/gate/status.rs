//! `werkrevisor status`, on every forge.

use std::sync::atomic::{AtomicBool, Ordering};
use std::thread;
use std::time::Duration;

use serde_json::{Value, json};

use super::holds::model_says;
use super::play::{Play, edited_app};
use super::stage::Stage;
use super::stage::User::{Author, Human, Stranger};
use crate::support::{Run, finding};

fn status<S: Stage>(play: &Play<S>, number: u64, args: &[&str]) -> Run {
    let mut command = play.machine.command(&["status", "--pr", &play.forge.url(number)]);
    Run::of(command.args(args).env("FORGE_TOKEN", play.forge.author_token()))
}

/// Lets the other thread end, also after a failure.
struct Ending<'a>(&'a AtomicBool);

impl Drop for Ending<'_> {
    fn drop(&mut self) {
        self.0.store(true, Ordering::Relaxed);
    }
}

pub(crate) fn an_agent_that_acts_only_on_the_status_gets_from_orange_to_the_merge<S: Stage>() {
    let play = Play::<S>::new();
    play.name_the_bot();
    let mut found = finding("high", "Off by one");
    found["suggestion"] = json!("the last item counts too");
    play.model_reports(vec![found]);
    let (number, has_ended) = (play.open_green(), AtomicBool::new(false));
    let mut seen = Vec::new();
    thread::scope(|scope| {
        scope.spawn(|| {
            while !has_ended.load(Ordering::Relaxed) {
                Run::of(&mut play.command(number, &["--publish"]));
                thread::sleep(Duration::from_millis(300));
            }
        });
        let _ending = Ending(&has_ended);
        for _ in 0..2 {
            let standing = status(&play, number, &["--wait", "120", "--format", "json"]).json();
            seen.push(json!([standing["verdict"], standing["next"]["actor"], standing["merged"]]));
            if standing["next"]["actor"] == "author" {
                let held = &standing["findings"][0];
                model_says(
                    &play,
                    &[held["id"].as_str().unwrap().into()],
                    json!({"state": "fixed"}),
                );
                let mut lines = Vec::from_iter(edited_app().lines().map(str::to_owned));
                let line = held["start_line"].as_u64().unwrap() as usize;
                lines[line - 1] = held["suggestion"].as_str().unwrap().into();
                let path = held["path"].as_str().unwrap();
                play.forge.push(Author, number, &[(path, &(lines.join("\n") + "\n"))]);
            }
        }
    });
    assert_eq!(json!(seen), json!([["ORANGE", "author", false], ["GREEN", "nobody", true]]));
}

pub(crate) fn the_status_names_who_acts_also_before_the_gate_has_run_again<S: Stage>() {
    let play = Play::<S>::new();
    play.machine.reconfigure("required_checks = []", "required_checks = ['ci']");
    let number = play.open_yellow();
    status(&play, number, &[]).assert_refused(&["bot_login"]);
    play.name_the_bot();
    let stands = |verdict: Value, actor: &str| {
        let writes = play.forge.bot_writes();
        let run = status(&play, number, &["--format", "json", "--wait", "1"]);
        let (found, head) = (run.json(), play.forge.head(number));
        let found =
            json!([found["schema"], found["head"], found["verdict"], found["next"]["actor"]]);
        assert_eq!((run.exit, found), (0, json!([1, head, verdict, actor])), "{run:?}");
        assert_eq!(play.forge.bot_writes(), writes);
    };
    stands(Value::Null, "bot");
    play.publish(number);
    stands(json!("YELLOW"), "approver");
    assert!(status(&play, number, &[]).stdout.contains("YELLOW  Dockerfile: controls"));
    play.forge.approve(Human, number);
    play.publish(number);
    stands(json!("YELLOW"), "ci");
    play.forge.set_status(Stranger, number, "ci", "failure");
    stands(json!("YELLOW"), "author");
    play.publish(number);
    play.forge.set_status(Stranger, number, "ci", "pending");
    stands(json!("YELLOW"), "ci");

    play.forge.push(Author, number, &[(".werkrevisor.toml", "[size\n")]);
    stands(Value::Null, "bot");
    play.publish(number);
    stands(json!("RED"), "author");
}
