//! What the server does when nobody looks: it rests, heals, and works off a line.

use std::thread::sleep;
use std::time::Duration;

use crate::gate::github::GitHub;
use crate::gate::gitlab::GitLabStage;
use crate::gate::stage::{Stage, User};
use crate::harness::{Scene, wait_until};
use crate::support::{Reply, numbered_lines};

#[test]
fn a_waiting_and_a_conflicting_pull_request_cause_no_write_and_no_call_that_counts() {
    let seconds = std::env::var("REST_SECONDS").map_or(4, |it| it.parse().unwrap());
    let scene = Scene::<GitHub>::new();
    let rival = numbered_lines(100).replace("line 40 of", "line 40 rewritten in");
    let conflicting = scene.forge.open(User::Author, "main", &[("app.py", &rival)]);
    scene.forge.push_to("main", &[("app.py", "rewritten = True\n")]);
    let (waiting, yellow) = (scene.open_adding("a.py"), scene.open_yellow());
    let setup = scene.setup().reconfigure("required_checks = []", "required_checks = ['ci']");
    let server = setup.server("poll_seconds", "1").start();
    scene.announce(&server, waiting);
    for (number, state) in [(conflicting, "success"), (waiting, "success"), (yellow, "pending")] {
        scene.wait_for_gate(number, state);
    }
    server.wait_until_idle();
    // The first look after a write reads what that has changed.
    [conflicting, waiting, yellow].into_iter().for_each(|number| scene.touch(&server, number));
    server.wait_until_idle();
    assert!(scene.comment(conflicting).contains("resolves the conflict"));

    let costs = || (scene.forge.bot_writes(), { scene.forge.state().face.counted });
    let (before, calls) = (costs(), scene.forge.server.requests().len());
    sleep(Duration::from_secs(seconds));
    [conflicting, waiting, yellow].into_iter().for_each(|number| scene.touch(&server, number));
    server.wait_until_idle();
    assert!(scene.forge.server.requests().len() > calls);
    assert_eq!(costs(), before);
}

#[test]
fn a_review_that_an_outage_has_failed_is_made_again_also_after_a_restart() {
    let scene = Scene::<GitHub>::new();
    scene.script(|| None);
    let (setup, number) = (scene.setup(), scene.open_green());
    let server = setup.start();
    scene.announce(&server, number);
    scene.wait_for_gate(number, "error");
    server.wait_until_idle();
    drop(server);

    scene.model_reports(Vec::new());
    let _server = setup.start();
    scene.wait_for_merge(number);
}

#[test]
fn a_rate_limit_postpones_the_work_and_is_no_failure() {
    let scene = Scene::<GitHub>::new();
    let (server, number) = (scene.setup().start(), scene.open_green());
    scene.forge.intercept(|_, _| Some(Reply::new(429, "").with_header("retry-after", "3600")));
    scene.announce(&server, number);
    wait_until("it has met the limit", || server.log().contains("limits the bot's calls"));
    let calls = scene.forge.server.requests().len();
    scene.announce(&server, scene.open_yellow());
    wait_until("the next has met it", || {
        server.log().matches("limits the bot's calls").count() == 2
    });
    assert_eq!(scene.forge.server.requests().len(), calls);
    assert_eq!(server.get("/api/reviews").text.matches("ERROR").count(), 0);
}

/// Nothing but their opening is announced, and nothing is polled.
#[test]
fn the_line_moves_by_itself_and_a_forge_that_is_still_checking_needs_no_maintainer() {
    let scene = Scene::<GitLabStage>::new();
    let server = scene.setup().config("up_to_date = true").start();
    scene.forge.state().face.checking = 2;
    let numbers = ["a.py", "b.py", "c.py", "d.py"].map(|path| scene.open_adding(path));
    numbers.into_iter().for_each(|number| scene.announce(&server, number));
    numbers.into_iter().for_each(|number| scene.wait_for_merge(number));
    assert_eq!(scene.model.requests().len(), 4);
    let written = scene.forge.server.requests().into_iter().map(|it| it.json.to_string());
    assert!(!written.collect::<String>().contains("maintainer"));
    let world = &scene.forge.state().world;
    for pull in &world.pulls {
        let onto = &pull.merge.as_ref().unwrap().onto;
        assert_eq!(&world.git.merge_base(onto, pull.head()), onto);
    }
}

#[test]
fn it_is_not_ready_while_no_mirror_can_be_written() {
    let setup = Scene::<GitHub>::new().setup();
    let (server, mirrors) = (setup.start(), setup.data_dir().join("mirrors"));
    std::fs::write(&mirrors, "").unwrap();
    server.get("/readyz").assert_refused(503, "no mirror can be written");
    std::fs::remove_file(&mirrors).unwrap();
    assert_eq!(server.get("/readyz").status, 200);
}
