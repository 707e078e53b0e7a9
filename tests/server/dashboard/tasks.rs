//! What a team's lead does on the dashboard, in a browser.

use serde_json::json;

use super::browser::assert_readable;
use super::chromium::{Chromium, ENTER};
use super::samples::{deliver, orange, record, review, review_path, spend};
use super::visitor::{Visitor, assert_has};
use crate::gate::github::GitHub;
use crate::gate::stage::{Stage, User};
use crate::harness::{ACCESS_TOKEN, Running, Scene, Setup, wait_until};
use crate::support::{Reply, finding};

fn opened(server: &Running, path: &str) -> Chromium {
    let browser = Chromium::start();
    browser.log_in(server, path);
    browser
}

#[track_caller]
fn assert_shows(browser: &Chromium, selector: &str, parts: &[&str]) {
    assert_has(&browser.shown(selector).join(" | "), parts);
}

#[test]
#[ignore = "needs Chromium"]
fn calibration_lists_the_marks_their_disputes_and_what_is_missing() {
    let server = Setup::new().start();
    let mut second = orange("r2");
    second["pull_request"] = 8.into();
    [orange("r1"), second].iter().for_each(|record| deliver(&server, record));
    let browser = opened(&server, "/reviews/r1");
    browser.click("Mark as real", "Marked as real");
    browser.click("Calibration", "Your marks");
    assert_shows(&browser, ".pulls li", &["The discount is applied twice real acme/billing#7"]);
    assert_shows(
        &browser,
        "#progress",
        &["1 are labelled real and 0 false", "needs 29 more, at least 9 real and 10 false"],
    );

    browser.open(&server, "/reviews/r2");
    browser.click("Mark as false", "Marked as false");
    browser.click("Calibration", "Your marks");
    assert_shows(
        &browser,
        ".pulls li",
        &["#7 The same finding has the opposite mark in another review. That one is later"],
    );
    assert_shows(&browser, "#progress", &["0 are labelled real and 1 false"]);
    browser.click("The discount is applied twice", "Marked as");
}

#[test]
#[ignore = "needs Chromium"]
fn on_a_phone_an_approval_shows_at_once_and_lasts_until_the_merge() {
    let scene = Scene::<GitHub>::new();
    let server = scene.setup().config("dashboard_approver = 'maintainer'").start();
    scene.model_reports(Vec::from_iter(
        (0..5).map(|it| finding("high", &format!("Bug {it} in `total`"))),
    ));
    let number = scene.open_green();
    review(&scene, &server, number, "Sum the cart");
    let path = review_path(&server, number);
    let browser = opened(&server, &path);
    browser.emulate(390, "light");
    assert_shows(&browser, ".finding h3 code", &["total"]);
    assert_shows(&browser, "main", &["safe to merge. That does not set the colour"]);

    // The forge fails for now, so the gate cannot get to the approval.
    scene.forge.intercept(|_, _| Some(Reply::new(401, "")));
    browser.click("Approve as maintainer", "Your approval is saved");
    let is_in_view = "['#state h2', '#state [role=status]'].map(it => document.querySelector(it).getBoundingClientRect())
        .every(box => box.top >= 0 && box.bottom <= innerHeight)";
    assert_eq!(browser.value(is_in_view), true);
    browser.open(&server, &path);
    assert_eq!(browser.shown("#state h2"), ["Approved, waiting to merge"]);
    assert_eq!(browser.shown("#state button"), [""; 0]);

    scene.forge.intercept(|_, _| None);
    wait_until("the page shows the merge", || {
        browser.open(&server, &path);
        browser.shown("#state h2") == ["Merged after an approval"]
    });
    assert_eq!(browser.shown(".verdict p"), [""; 0]);
    assert_shows(&browser, "main", &["maintainer approved on the dashboard at 20"]);
    browser.click("Reviews", "Merged after an approval");
}

#[test]
#[ignore = "needs Chromium"]
fn the_overview_has_the_worst_first_and_counts_each_colour() {
    let scene = Scene::<GitHub>::new();
    let server = scene.setup().start();
    scene.model_reports(vec![finding("high", "Off by one")]);
    for title in ["First bug", "Second bug"] {
        review(&scene, &server, scene.open_green(), title);
    }
    scene.model_reports(Vec::new());
    review(&scene, &server, scene.open_red(), "Broken");
    (0..6).for_each(|_| review(&scene, &server, scene.open_yellow(), "Risky"));
    let browser = opened(&server, "/");
    let colours = ["ORANGE", "ORANGE", "YELLOW", "YELLOW", "YELLOW", "YELLOW", "RED"];
    assert_eq!(browser.shown(".pulls .badge"), colours);
    assert_eq!(browser.shown("h2 .label"), ["2 ORANGE", "6 YELLOW", "1 RED"]);
}

#[test]
#[ignore = "needs Chromium"]
fn the_list_has_exact_costs_a_total_and_a_period() {
    let server = Setup::new().start();
    for number in 0..55 {
        let mut record = record(&format!("r{number}"), "acme/shop", if number < 5 { 7 } else { 0 });
        spend(&mut record, &[("review", "model", 140)]);
        deliver(&server, &record);
    }
    let browser = opened(&server, "/reviews");
    assert_eq!(browser.shown("tbody .number")[0], "$0.014");
    assert_shows(&browser, "#total", &["55 reviews", "$0.77 in all"]);
    browser.value("document.querySelector('[name=days]').value = 7");
    browser.click("Filter", "50 reviews");
    assert_shows(&browser, "#total", &["00:00 UTC, for $0.70"]);
    browser.open(&server, "/?days=7");
    assert_shows(&browser, "#figures", &["The last 7 days by date in UTC, from 20", "50 reviews"]);
}

#[test]
#[ignore = "needs Chromium"]
fn what_the_switch_holds_names_the_way_on_and_an_error_names_its_cause() {
    let scene = Scene::<GitHub>::new();
    let server = scene.setup().start();
    let browser = opened(&server, "/");
    browser.click("Stop all merging", "All merging is stopped");
    let (held, failed) = (scene.open_green(), scene.open_adding("a.py"));
    review(&scene, &server, held, "Held");
    browser.open(&server, &review_path(&server, held));
    assert_shows(
        &browser,
        "#state",
        &["Held while merging is stopped", "presses \"Resume merging\""],
    );

    scene.script(|| None);
    review(&scene, &server, failed, "Failed");
    browser.open(&server, &review_path(&server, failed));
    assert_shows(
        &browser,
        ".verdict",
        &["ERROR the review did not complete", "This is not a pass"],
    );
    assert_shows(&browser, ".points", &["HTTP 500", "model_failed"]);
    assert_shows(&browser, "#state", &["/werkrevisor review"]);
    assert_readable(&browser);
}

#[test]
#[ignore = "needs Chromium"]
fn a_logout_ends_a_copied_cookie_and_a_login_returns_to_the_page() {
    let server = Setup::new().start();
    deliver(&server, &orange("r1"));
    let browser = opened(&server, "/reviews?verdict=ORANGE");
    let log_in_again = |page: &str| {
        wait_until("it asks", || browser.value("document.activeElement.name") == "token");
        browser.press(ACCESS_TOKEN.chars().chain([ENTER]));
        browser.wait_for("Log out");
        assert_eq!(browser.value("location.pathname + location.search"), page);
    };
    let (copy, other) = (browser.cookie("werkrevisor_session"), Visitor::logged_in(&server));
    browser.click("Log out", "Access token");
    assert_eq!(
        [Visitor { server: &server, cookie: copy }.get("/").status, other.get("/").status],
        [303, 200]
    );
    log_in_again("/reviews?verdict=ORANGE");

    browser.open(&server, "/reviews/r1");
    Visitor { server: &server, cookie: browser.cookie("werkrevisor_session") }.send("/logout", &[]);
    browser.click("Mark as real", "You are not logged in");
    log_in_again("/reviews/r1");
}

#[test]
#[ignore = "needs Chromium"]
fn audits_are_marked_and_give_the_overview_its_bound() {
    let scene = Scene::<GitHub>::new();
    let server = scene.setup().config("audit_percent = 100").start();
    for path in ["a.py", "b.py", "c.py"] {
        let number = scene.forge.open(User::Author, "main", &[(path, "size = 1\n")]);
        review(&scene, &server, number, &format!("Add {path}"));
        assert!(scene.forge.is_merged(number) && !scene.comment(number).contains("udit"));
    }
    let browser = opened(&server, "/");
    browser.click("3 to audit", "drawn at random");
    browser.click("Fine", "Marked as fine");
    browser.click("Not fine", "Marked as not fine");
    assert_shows(
        &browser,
        "main",
        &["To audit 1 oldest first Add c.py", "1 of 2 not fine, so at most 98%"],
    );
    browser.click("Overview", "How many merges");
    assert_shows(
        &browser,
        "#evidence",
        &["0 of 3 went wrong", "at most 64%", "1 of 2 audited were not fine"],
    );
    assert_eq!(browser.complaints(), json!([]));
}
