//! Many pull requests at once on a real Gitea, with a scripted CI and a server that is killed.
//!
//! `CROWD` is their number. With `CROWD_UP_TO_DATE=false` nothing is updated and nothing is killed.

use std::collections::{BTreeMap, HashSet};
use std::sync::atomic::{AtomicBool, Ordering};
use std::thread::{scope, sleep};
use std::time::{Duration, Instant};

use jiff::Timestamp;
use serde_json::{Value, json};

use crate::gate::gitea::Gitea;
use crate::gate::gitea::instance::{OWNER, login};
use crate::gate::stage::{Stage, User};
use crate::harness::{Scene, WEBHOOK_SECRET, wait_until};

/// CI fails where both files of a pair are.
const FAIL_TOGETHER: [[&str; 2]; 2] = [["caller.py", "rename.py"], ["reader.py", "format.py"]];
/// Two pull requests write each.
const CONTESTED: [&str; 2] = ["limits.py", "routes.py"];

fn passes(forge: &Gitea, commit: &str) -> bool {
    let files = forge.clone.lock().unwrap().git(&["ls-tree", "--name-only", commit]);
    !FAIL_TOGETHER.iter().any(|pair| pair.iter().all(|path| files.contains(path)))
}

/// The tips of all branches.
fn fetch(forge: &Gitea) -> Vec<String> {
    forge.transfer("fetch", OWNER, OWNER, &["+refs/heads/*:refs/ci/*"]);
    let tips =
        forge.clone.lock().unwrap().git(&["for-each-ref", "--format=%(objectname)", "refs/ci"]);
    tips.lines().map(str::to_owned).collect()
}

fn run_ci(forge: &Gitea, is_over: &AtomicBool) {
    let mut tested = HashSet::new();
    while !is_over.load(Ordering::Relaxed) {
        let mut new = fetch(forge);
        new.retain(|commit| tested.insert(commit.clone()));
        new.iter().for_each(|commit| forge.mark(User::Stranger, commit, "ci", "pending"));
        sleep(Duration::from_secs(1));
        for commit in new {
            forge.mark(
                User::Stranger,
                &commit,
                "ci",
                if passes(forge, &commit) { "success" } else { "failure" },
            );
        }
    }
}

/// Ends the CI, also when the test fails.
struct Ending<'a>(&'a AtomicBool);

impl Drop for Ending<'_> {
    fn drop(&mut self) {
        self.0.store(true, Ordering::Relaxed);
    }
}

#[test]
#[ignore = "needs Gitea"]
#[allow(clippy::print_stdout, reason = "the figures of the manual, with --nocapture")]
fn every_commit_of_main_passes_and_one_of_each_pair_merges() {
    let count: usize = std::env::var("CROWD").map_or(10, |it| it.parse().unwrap());
    let up_to_date = std::env::var("CROWD_UP_TO_DATE").map_or(true, |it| it.parse().unwrap());
    let scene = Scene::<Gitea>::new();
    let forge = &*scene.forge;
    let mut paths = if up_to_date {
        [FAIL_TOGETHER.concat(), CONTESTED.repeat(2)].concat()
    } else {
        Vec::new()
    };
    let (to_merge, others) =
        (count - paths.len() / 2, Vec::from_iter((0..count).map(|it| format!("part{it}.py"))));
    paths.extend(others.iter().map(String::as_str).take(count - paths.len()));
    fastrand::Rng::with_seed(13).shuffle(&mut paths);
    let branches = paths.iter().enumerate().map(|(index, path)| {
        format!(
            "{}:refs/heads/topic-{index}",
            forge.commit("main", &[(path, &format!("size = {index}\n"))]).0
        )
    });
    let branches = Vec::from_iter(branches);
    forge.transfer(
        "push",
        login(User::Author),
        OWNER,
        &Vec::from_iter(branches.iter().map(String::as_str)),
    );

    let setup = scene.setup().reconfigure("required_checks = []", "required_checks = ['ci']");
    let setup = setup.config(&format!("up_to_date = {up_to_date}\nmax_merges_per_hour = 100"));
    let only_this = format!("repositories = ['{OWNER}/{}']\n[gate]", forge.name);
    let setup = setup.reconfigure("[gate]", &only_this).server("poll_seconds", "60");
    let mut server = setup.start();
    let setup = setup.server("listen", &format!("'{}'", server.url.trim_start_matches("http://")));
    forge.add_webhook(&format!("{}/webhooks/gitea", server.url), WEBHOOK_SECRET);

    let (began, is_over) = (Instant::now(), AtomicBool::new(false));
    let merged = || forge.list("/issues?type=pulls&state=closed&limit=50").len();
    let server = scope(|scope| {
        let _ending = Ending(&is_over);
        scope.spawn(|| {
            for index in 0..count {
                let pull = json!({"head": format!("topic-{index}"), "base": "main", "title": "Change things"});
                forge.send(login(User::Author), "POST", "/pulls", pull);
            }
            run_ci(forge, &is_over);
        });
        wait_until("half are reviewed", || scene.model.requests().len() >= count / 2);
        for step in 0..to_merge {
            if up_to_date && [0, to_merge / 3, to_merge * 2 / 3].contains(&step) {
                drop(server);
                server = setup.start();
            }
            wait_until("the next one is merged", || {
                sleep(Duration::from_millis(500));
                merged() > step
            });
        }
        let took = began.elapsed();
        wait_until("the others are their authors' to mend", || {
            let open = forge.list("/issues?type=pulls&state=open");
            open.iter()
                .all(|it| scene.comment(it["number"].as_u64().unwrap()).contains("the author "))
        });
        server.wait_until_idle();
        println!("{to_merge} merged in {took:.0?}");
        server
    });

    let time = |item: &Value| item["created_at"].as_str().unwrap().parse::<Timestamp>().unwrap();
    let waits = (1..=count as u64).map(|number| {
        assert!(scene.comment(number).contains("GREEN"));
        let comment = &forge.list(&format!("/issues/{number}/comments"))[0];
        time(comment).duration_since(time(&forge.get(&format!("/issues/{number}")))).as_secs()
    });
    let longest_wait = waits.max().unwrap();
    fetch(forge);
    let main = forge.clone.lock().unwrap().git(&["rev-list", "--first-parent", "refs/ci/main"]);
    assert!(main.lines().all(|commit| passes(forge, commit)));
    assert_eq!((merged(), main.lines().count()), (to_merge, to_merge + 1));
    // Each kill can cut off one review for each worker.
    let paid = scene.model.requests().len();
    assert!((count..=count + 12).contains(&paid), "{paid}");

    let mut calls = BTreeMap::<String, usize>::new();
    for request in forge.proxy.server.requests() {
        let is_name = |part: &&str| part.bytes().all(|it| it.is_ascii_lowercase());
        let route = Vec::from_iter(request.route().split('/').skip(6).filter(is_name)).join("/");
        *calls.entry(format!("{} {route}", request.method)).or_default() += 1;
    }
    let each = calls.values().sum::<usize>() as f64 / count as f64;
    println!(
        "longest wait for a verdict {longest_wait} s, {paid} model calls, {each:.1} API calls each: {calls:#?}"
    );
    assert!(!server.log().contains("GivenUp"), "{}", server.log());
}
