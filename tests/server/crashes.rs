//! Two servers on one PostgreSQL, which are killed again and again.

use std::thread;
use std::time::Duration;

use crate::gate::github::{Api, GitHub};
use crate::gate::play::{ASSESSMENT, GATE};
use crate::gate::stage::{Stage, User};
use crate::gate::world::Face;
use crate::harness::{Scene, wait_until};
use crate::support::{Reply, Server, answer, chat_reply};

const PULL_REQUESTS: usize = 50;
const KILLS: usize = 16;

/// The colour of a pull request, with its statuses: that of the gate and the assessment.
type Expected = (&'static str, [&'static str; 2]);

fn open(scene: &Scene<GitHub>, index: usize) -> (u64, Expected) {
    let with = |path: &str| scene.forge.open(User::Author, "main", &[(path, "size = 1\n")]);
    match index % 5 {
        0 => (scene.open_red(), ("RED", ["failure", "failure"])),
        1 => (with(&format!("part{index}/Dockerfile")), ("YELLOW", ["pending", "pending"])),
        _ => (with(&format!("part{index}.py")), ("GREEN", ["success", "success"])),
    }
}

#[test]
#[ignore = "needs PostgreSQL"]
fn each_pull_request_ends_with_one_comment_and_the_right_statuses() {
    let seed = std::env::var("CRASH_SEED").map_or(7, |seed| seed.parse().unwrap());
    let mut random = fastrand::Rng::with_seed(seed);
    let scene = Scene::<GitHub>::new();
    let model = Server::start(|request| {
        thread::sleep(Duration::from_millis(400));
        Reply::new(200, chat_reply(request, answer([])))
    });
    let first =
        scene.setup_with_model(&model.url).config("max_merges_per_hour = 100").on_postgres();
    let setups = [first.twin(), first];
    let pulls: Vec<_> = (0..PULL_REQUESTS).map(|index| open(&scene, index)).collect();

    let mut servers = setups.each_ref().map(|setup| Some(setup.start()));
    for (number, _) in &pulls {
        scene.announce(servers[random.usize(..2)].as_ref().unwrap(), *number);
    }
    for _ in 0..KILLS {
        // Progress sets the pace, not the clock, so that each kill hits work on any machine.
        let writes = scene.forge.bot_writes() + random.usize(1..12);
        wait_until("the servers have got further", || scene.forge.bot_writes() >= writes);
        thread::sleep(Duration::from_millis(random.u64(..50)));
        let victim = random.usize(..2);
        drop(servers[victim].take());
        servers[victim] = Some(setups[victim].start());
    }
    // One that waits for the right to merge is in no queue until it is woken.
    let green = || pulls.iter().filter(|(_, (colour, _))| *colour == "GREEN");
    wait_until("all GREEN are merged", || {
        green().all(|(number, _)| scene.forge.is_merged(*number))
    });
    servers.iter().flatten().for_each(|server| server.wait_until_idle());

    let mut merges = scene.forge.server.requests();
    merges.retain(Api::is_merge);
    for (number, (colour, statuses)) in pulls {
        let comment = scene.comment(number);
        assert!(comment.contains(colour), "#{number}: {comment}");
        assert_eq!([GATE, ASSESSMENT].map(|it| scene.state(number, it)), statuses, "#{number}");
        let calls = merges.iter().filter(|it| it.path.contains(&format!("/pulls/{number}/")));
        let is_green = colour == "GREEN";
        let merged = (scene.forge.is_merged(number), calls.count());
        assert_eq!(merged, (is_green, is_green.into()), "#{number}: {comment}");
    }
}
