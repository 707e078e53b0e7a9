//! Each page with plausible data, in both schemes and on a phone. `SCREENSHOTS` names where to save them.

use serde_json::json;

use super::browser::assert_readable;
use super::chromium::{Chromium, DESKTOP, PHONE};
use super::samples::{deliver, orange, record, review, review_path, spend, with_reason};
use super::visitor::Visitor;
use crate::gate::github::GitHub;
use crate::gate::play::edited_app;
use crate::gate::stage::{Stage, User};
use crate::harness::{Running, Scene};
use crate::support::finding;

/// A month of reviews by the command.
fn deliver_history(server: &Running) {
    let mut random = fastrand::Rng::with_seed(7);
    let repositories = ["acme/billing", "acme/billing", "acme/storefront", "acme/warehouse"];
    let reasons = [
        ("YELLOW", "dangerous_path"),
        ("YELLOW", "dangerous_path"),
        ("YELLOW", "size_lines"),
        ("YELLOW", "db_schema"),
        ("ORANGE", "model_finding"),
        ("ORANGE", "model_finding"),
        ("RED", "tests_failed"),
        ("ERROR", "model_failed"),
    ];
    for number in 1..=160 {
        let repository = random.choice(repositories).unwrap();
        let mut record = record(&format!("r{number}"), repository, random.i64(0..30));
        record["pull_request"] = (100 + number * 3 / 4).into();
        let calls = [
            ("review", "large-model", random.u32(300..1400)),
            ("judge", "judge-model", random.u32(40..160)),
            ("excerpt", "small-model", random.u32(20..120)),
        ];
        spend(&mut record, &calls);
        if let Some((verdict, code)) = reasons.get(random.usize(0..26)) {
            record = with_reason(record, verdict, code, "a sample");
        }
        deliver(server, &record);
    }
}

/// Gives the number of one that waits for an approval.
fn open_pull_requests(scene: &Scene<GitHub>, server: &Running) -> u64 {
    let open = |title, files: &[(&str, &str)]| {
        let number = scene.forge.open(User::Author, "main", files);
        review(scene, server, number, title);
        number
    };
    open("Show the delivery date in the cart", &[("delivery.py", "days = 2\n")]);
    let approved = open("Build the image in two stages", &[("Dockerfile", "FROM scratch\n")]);
    scene.forge.approve(User::Human, approved);
    scene.touch(server, approved);
    scene.wait_for_merge(approved);
    open("Keep the filter when paging orders", &[("orders.py", "keeps = True\n")]);
    let mut hint = finding("low", "The log line names the wrong currency");
    (hint["path"], hint["quote"]) = ("prices.py".into(), "digits = 2".into());
    (hint["start_line"], hint["end_line"]) = (1.into(), 1.into());
    scene.model_reports(vec![hint]);
    open("Round prices once, at checkout", &[("prices.py", "digits = 2\n")]);
    scene.model_reports(Vec::new());
    open("Raise the size limits", &[(".werkrevisor.toml", "[size\n")]);
    open("Deploy from release tags", &[(".github/workflows/deploy.yml", "on: push\n")]);
    scene.model_reports(vec![finding("high", "The last page of invoices is never fetched")]);
    open("Fetch invoices page by page", &[("app.py", &edited_app())])
}

#[test]
#[ignore = "needs Chromium"]
fn every_page_can_be_read_in_the_dark_and_on_a_phone() {
    let scene = Scene::<GitHub>::new();
    let server =
        scene.setup().config("dashboard_approver = 'maintainer'\naudit_percent = 100").start();
    let browser = Chromium::start();
    let look_at = |name: &str, path: &str| {
        let views =
            [("light", DESKTOP, "light"), ("dark", DESKTOP, "dark"), ("phone", PHONE, "light")];
        let [light, dark, _] = views.map(|(view, width, scheme)| {
            browser.emulate(width, scheme);
            browser.open(&server, path);
            browser.screenshot(&format!("{name}-{view}"));
            assert_readable(&browser);
            browser.value("getComputedStyle(document.body).backgroundColor")
        });
        assert_ne!(light, dark);
    };
    look_at("login", "/login");
    browser.log_in(&server, "/");
    look_at("empty", "/");

    deliver_history(&server);
    deliver(&server, &orange("checked"));
    let waiting = open_pull_requests(&scene, &server);
    look_at("overview", "/");
    look_at("list", "/reviews");
    look_at("merges", "/merges");
    look_at("audit", "/audit");
    look_at("approval", &review_path(&server, waiting));
    Visitor::logged_in(&server).send("/merging", &[("stopped", "true")]);
    look_at("review", "/reviews/checked");
    Visitor::logged_in(&server).send("/reviews/checked/findings/1", &[("mark", "real")]);
    look_at("calibration", "/calibration");
    assert_eq!(browser.complaints(), json!([]));
}
