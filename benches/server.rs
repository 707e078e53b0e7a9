//! Measures the server's binary on loopback, against stand-ins for the forge and the model.
//!
//! ```sh
//! cargo bench --bench server   # the release build; exits with 1 if a figure misses its goal
//! cargo test --bench server    # a short trial with the debug build, whose figures say nothing
//! ```
//!
//! `WERKREVISOR_SERVER` names another binary, such as that of a release, which the goals are for.
//! The clients and the stand-ins share the machine with the server, which uses SQLite in `TMPDIR`.
#![allow(clippy::unwrap_used, clippy::panic, clippy::print_stdout, reason = "it is a script")]

use std::path::Path;
use std::process::ExitCode;
use std::sync::Mutex;
use std::thread;
use std::time::{Duration, Instant};

use jiff::{SignedDuration, Timestamp};
use serde_json::{Value, json};
use sqlx::{Connection, Executor, SqliteConnection};
use werkrevisor_host::UsageRecord;
use werkrevisor_test_support::gate::github::GitHub;
use werkrevisor_test_support::gate::stage::{Stage, User};
use werkrevisor_test_support::harness::{Inbox, Raw, Running, Scene, USAGE_TOKEN};

const IS_TRIAL: bool = cfg!(debug_assertions);
const SCALE: usize = if IS_TRIAL { 20 } else { 1 };
const WEBHOOKS: usize = 20_000 / SCALE;
const REVIEWS: usize = 200 / SCALE;
const MERGES: usize = 100 / SCALE;
const RECORDS: usize = 100_000 / SCALE;
const CLIENTS: usize = 32;
const PAGES: [&str; 11] = [
    "/",
    "/?all&days=90",
    "/reviews",
    "/reviews?days=30&verdict=GREEN",
    "/reviews?repository=acme/shop7",
    "/reviews?reason=size_lines",
    "/reviews/00000000000000000000000000000007",
    "/merges",
    "/api/merges",
    "/audit",
    "/calibration",
];

enum Goal {
    AtLeast(f64),
    Below(f64),
}

fn report(name: &str, figure: f64, goal: Goal) -> bool {
    let (is_met, goal) = match goal {
        Goal::AtLeast(goal) => (figure >= goal, format!("at least {goal}")),
        Goal::Below(goal) => (figure < goal, format!("below {goal}")),
    };
    println!("{name:<48}{figure:>9.1}  {goal:<15}{}", if is_met { "ok" } else { "MISSED" });
    is_met
}

fn post<'a>(
    path: &str,
    headers: impl IntoIterator<Item = (&'a str, String)>,
    body: &str,
) -> String {
    let headers = headers.into_iter().map(|(name, value)| format!("{name}: {value}\r\n"));
    format!(
        "POST {path} HTTP/1.1\r\nhost: localhost\r\ncontent-type: application/json\r\n\
         {}content-length: {}\r\n\r\n{body}",
        headers.collect::<String>(),
        body.len()
    )
}

/// Sends `count` requests from all clients, each of which must get one of `statuses`. It gives the
/// time that each took.
fn flood(
    server: &Running,
    count: usize,
    statuses: &[u16],
    request: impl Fn(usize) -> String + Sync,
) -> Vec<Duration> {
    let times = Mutex::new(Vec::new());
    let client = |first| {
        let indices: Vec<_> = (first..count).step_by(CLIENTS).collect();
        // The server ends a connection that lasts for minutes.
        for batch in indices.chunks(100) {
            let mut connection = Raw::connect(server);
            for index in batch {
                let (request, start) = (request(*index), Instant::now());
                connection.send(request);
                let (answer, time) = (connection.answer().unwrap(), start.elapsed());
                assert!(statuses.contains(&answer.status), "{answer:?}");
                times.lock().unwrap().push(time);
            }
        }
    };
    thread::scope(|scope| (0..CLIENTS).for_each(|first| _ = scope.spawn(move || client(first))));
    times.into_inner().unwrap()
}

fn milliseconds(mut times: Vec<Duration>, percentile: usize) -> f64 {
    times.sort();
    times[(times.len() * percentile).div_ceil(100) - 1].as_secs_f64() * 1000.0
}

fn idle_memory(name: &str, server: &Running) -> bool {
    thread::sleep(Duration::from_secs(2));
    let status = std::fs::read_to_string(format!("/proc/{}/status", server.pid())).unwrap();
    let resident = status.lines().find_map(|line| line.strip_prefix("VmRSS:")).unwrap();
    let kibibytes: f64 = resident.trim_end_matches("kB").trim().parse().unwrap();
    report(name, kibibytes / 1024.0, Goal::Below(30.0))
}

/// Each is signed, of a usual size, and about a pull request of its own.
fn webhooks() -> [bool; 2] {
    let (inbox, start) = (Inbox::new(), Instant::now());
    let padding = format!(r#"{{"description":"{}","#, "words ".repeat(2000));
    let times = flood(&inbox.server, WEBHOOKS, &[202], |index| {
        let mut delivery = Inbox::delivery("github", index as u64 + 1);
        delivery.body = delivery.body.replacen('{', &padding, 1);
        post("/webhooks/github", delivery.headers(), &delivery.body)
    });
    let rate = WEBHOOKS as f64 / start.elapsed().as_secs_f64();
    assert_eq!(inbox.queued(), WEBHOOKS as u64);
    [
        report(
            &format!("stored webhooks a second, {CLIENTS} clients"),
            rate,
            Goal::AtLeast(1000.0),
        ),
        report("  their p99, ms", milliseconds(times, 99), Goal::Below(50.0)),
    ]
}

/// From the first webhook to the last comment. It also gives one of the usage records.
fn reviews() -> ([bool; 3], UsageRecord) {
    let scene = Scene::<GitHub>::new();
    let only_report = "[repositories.'acme/shop'.gate]\napprove = false\nmerge = false";
    let server = scene.setup().config(only_report).start();
    let at_first = idle_memory("idle memory after the start, MiB", &server);
    let numbers = open(&scene, REVIEWS);
    let start = Instant::now();
    numbers.iter().for_each(|number| scene.announce(&server, *number));
    server.wait_until_idle();
    let rate = REVIEWS as f64 / start.elapsed().as_secs_f64();
    assert!(numbers.iter().all(|number| scene.comment(*number).contains("GREEN")));
    assert_eq!(scene.model.requests().len(), REVIEWS);
    let results = [
        at_first,
        report("reviews a second", rate, Goal::AtLeast(20.0)),
        idle_memory(&format!("idle memory after {REVIEWS} reviews, MiB"), &server),
    ];
    let latest = server.get("/api/reviews").json()["reviews"][0]["id"].as_str().unwrap().to_owned();
    let record = server.get(&format!("/api/reviews/{latest}")).text;
    (results, serde_json::from_str(&record).unwrap())
}

/// From the first webhook to the last merge. Each merge moves the base of all the others.
fn merges() {
    let scene = Scene::<GitHub>::new();
    let server = scene.setup().config(&format!("max_merges_per_hour = {MERGES}")).start();
    let numbers = open(&scene, MERGES);
    let start = Instant::now();
    numbers.iter().for_each(|number| scene.announce(&server, *number));
    numbers.iter().for_each(|number| scene.wait_for_merge(*number));
    let rate = MERGES as f64 / start.elapsed().as_secs_f64();
    assert_eq!(scene.model.requests().len(), MERGES);
    println!("{:<48}{rate:>9.1}", format!("merges a second, of {MERGES}"));
}

fn open(scene: &Scene<GitHub>, count: usize) -> Vec<u64> {
    let open = |it| scene.forge.open(User::Author, "main", &[(&format!("part{it}.py"), "a = 1\n")]);
    (0..count).map(open).collect()
}

/// The reviews are spread over 30 days and 20 repositories, with three to a pull request.
fn statistics(sample: &UsageRecord) -> Vec<bool> {
    let (Inbox { server, setup }, now) = (Inbox::new(), Timestamp::now());
    flood(&server, RECORDS, &[200, 201, 202], |index| {
        let mut record = sample.clone();
        record.id = format!("{index:032x}");
        record.time = now - SignedDuration::from_hours(29 * 24) / RECORDS as i32 * index as i32;
        record.repository = Some(format!("acme/shop{}", index / 3 % 20));
        record.pull_request = Some(index as u64 / 3 + 1);
        let bearer = [("authorization", format!("Bearer {USAGE_TOKEN}"))];
        let mut record = json!(record);
        if index % 2 == 1 {
            record["verdict"] = json!("YELLOW");
            record["reasons"] =
                json!([{"code": "size_lines", "verdict": "YELLOW", "message": "large"}]);
        }
        post("/api/usage", bearer, &record.to_string())
    });
    let ask = |_| {
        let start = Instant::now();
        let (stats, time) = (server.get("/api/stats").json(), start.elapsed());
        let reviews = |day: &Value| day["sums"]["reviews"].as_u64().unwrap() as usize;
        assert_eq!(stats["days"].as_array().unwrap().iter().map(reviews).sum::<usize>(), RECORDS);
        time
    };
    let slowest = milliseconds((0..20).map(ask).collect(), 100);
    let name = format!("/api/stats, {RECORDS} reviews, worst of 20, ms");
    let of_api = report(&name, slowest, Goal::Below(100.0));
    add_history(&setup.data_dir());
    [of_api].into_iter().chain(PAGES.map(|path| page(&server, path))).collect()
}

/// Delivered records have no pull requests, merges and labels, so those are made from them.
fn add_history(data_dir: &Path) {
    let file = data_dir.join("werkrevisor.sqlite");
    tokio::runtime::Runtime::new().unwrap().block_on(async {
        let mut db = SqliteConnection::connect(&file.to_string_lossy()).await.unwrap();
        db.execute(include_str!("history.sql")).await.unwrap();
    });
}

fn page(server: &Running, path: &str) -> bool {
    let ask = |_| {
        let start = Instant::now();
        assert_eq!(server.get(path).status, 200);
        start.elapsed()
    };
    report(&format!("  {path}"), milliseconds((0..20).map(ask).collect(), 100), Goal::Below(100.0))
}

fn main() -> ExitCode {
    let of_webhooks = webhooks();
    let (of_reviews, sample) = reviews();
    merges();
    let mut results = of_webhooks.into_iter().chain(of_reviews).chain(statistics(&sample));
    ExitCode::from(u8::from(!IS_TRIAL && !results.all(|is_met| is_met)))
}
