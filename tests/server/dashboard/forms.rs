//! Marks, approvals and the switch, and who may send their forms.

use super::samples::{deliver, orange, review, review_path};
use super::visitor::{Visitor, assert_has, assert_page, field, header};
use crate::gate::github::GitHub;
use crate::gate::stage::{Stage, User};
use crate::harness::{ACCESS_TOKEN, Answer, Scene, Setup};

const BANNER: &str = "All merging is stopped";
const STOP: (&str, &str) = ("stopped", "true");

#[test]
fn a_form_from_elsewhere_changes_nothing_with_or_without_a_login() {
    let (guarded, open) = (Setup::new().start(), Setup::without_tokens().start());
    for visitor in [Visitor::logged_in(&guarded), Visitor::stranger(&open)] {
        let token = visitor.form_token();
        let form = |token| visitor.form("/merging", &[STOP, ("form_token", token)]);
        let forms = [
            visitor.form("/merging", &[STOP]),
            form("guessed"),
            form(&token).header("origin", "https://example.org"),
            form(&token).header("origin", "null"),
            form(&token).header("sec-fetch-site", "cross-site"),
            form(&token).header("sec-fetch-site", "same-site"),
            form("").bearer_auth(ACCESS_TOKEN),
        ];
        for form in forms {
            assert_page(&Answer::to(form), 403, &["This form was refused", "Load the page again"]);
        }
        assert_page(&visitor.get("/merging?stopped=true"), 405, &["Nothing was changed"]);
        assert!(!visitor.read("/").contains(BANNER));
        assert_eq!(visitor.send("/merging", &[STOP]).status, 303);
        assert!(visitor.read("/").contains(BANNER));
    }
}

#[test]
fn the_switch_holds_a_merge_back_and_shows_on_every_page() {
    let scene = Scene::<GitHub>::new();
    let server = scene.setup().start();
    let visitor = Visitor::logged_in(&server);
    let answer = visitor.send("/merging", &[STOP, ("next", "/reviews")]);
    assert_eq!(header(&answer, "location"), "/reviews");
    let number = scene.open_green();
    review(&scene, &server, number, "Round the total");
    assert!(!scene.forge.is_merged(number));
    for path in ["/", "/reviews", &review_path(&server, number), "/calibration", "/nothing"] {
        assert!(visitor.get(path).text.contains(BANNER), "{path}");
    }

    visitor.send("/merging", &[("stopped", "false")]);
    scene.wait_for_merge(number);
    server.wait_until_idle();
    let overview = visitor.read("/");
    assert_has(&overview, &["Merged by the bot Round the total GREEN", "100% of 1 merge"]);
    assert!(!overview.contains(BANNER));
}

#[test]
fn a_mark_reaches_the_exports_and_can_be_taken_back() {
    let server = Setup::new().start();
    deliver(&server, &orange("r1"));
    let visitor = Visitor::logged_in(&server);
    let mark =
        |number, mark| visitor.send(&format!("/reviews/r1/findings/{number}"), &[("mark", mark)]);
    let labels = || visitor.get("/calibration/labels.csv").text;
    for label in ["real", "false"] {
        assert_eq!(header(&mark(1, label), "location"), "/reviews/r1#finding-1");
        assert_has(&visitor.read("/reviews/r1"), &[&format!("Marked as {label}")]);
        assert_has(&labels(), &[&format!("242f98e7a64b,{label}")]);
    }
    let records = visitor.get("/calibration/records.jsonl");
    assert_eq!(header(&records, "content-disposition"), "attachment");
    assert_eq!(records.json()["id"], "r1");
    assert_has(
        &visitor.read("/calibration"),
        &["calibrate --labels labels.csv --usage records.jsonl"],
    );

    mark(1, "none");
    assert_page(&mark(0, "real"), 404, &["There is no such finding"]);
    assert_page(&mark(2, "real"), 404, &["There is no such finding"]);
    assert_page(&mark(1, "maybe"), 422, &["Nothing was changed"]);
    assert!(!visitor.read("/reviews/r1").contains("Marked as") && !labels().contains("242f"));
}

#[test]
fn an_approval_counts_for_the_review_that_was_shown_and_is_on_the_record() {
    let scene = Scene::<GitHub>::new();
    let config = "[repositories.'acme/shop'.gate]\ndashboard_approver = 'solo'";
    let server = scene.setup().config(config).start();
    let visitor = Visitor::logged_in(&server);
    let number = scene.open_yellow();
    review(&scene, &server, number, "Build an image");
    assert_has(
        &visitor.read("/"),
        &["Waiting for a human 1 1 YELLOW Build an image YELLOW", "Dockerfile"],
    );
    let first = review_path(&server, number);
    assert_has(&visitor.read(&first), &["in the name of solo", "on the record", "Approve as solo"]);
    let stale = field(&visitor.get(&first), "ruling");

    scene.forge.push(User::Author, number, &[("Dockerfile", "FROM other\n")]);
    review(&scene, &server, number, "Build an image");
    let second = review_path(&server, number);
    let ruling = field(&visitor.get(&second), "ruling");
    let approve = |path, ruling| visitor.send(&format!("{path}/approval"), &[("ruling", ruling)]);
    for (path, ruling) in [(&first, &stale), (&second, &stale), (&first, &ruling)] {
        assert_page(&approve(path, ruling), 409, &["Nothing was approved", "its latest review"]);
    }
    let old_page = visitor.read(&first);
    assert!(old_page.contains("is out of date") && !old_page.contains("Approve as"));
    server.wait_until_idle();
    assert!(!scene.forge.is_merged(number));

    assert_eq!(approve(&second, &ruling).status, 303);
    scene.wait_for_merge(number);
    server.wait_until_idle();
    assert_has(
        &visitor.read(&second),
        &["solo approved on the dashboard", "Merged after an approval"],
    );
    assert_has(&scene.comment(number), &["solo"]);
}

#[test]
fn nothing_is_approved_where_the_host_has_not_opted_in() {
    let scene = Scene::<GitHub>::new();
    let config = "[repositories.'acme/other'.gate]\ndashboard_approver = 'solo'";
    let server = scene.setup().config(config).start();
    let visitor = Visitor::logged_in(&server);
    let number = scene.open_yellow();
    review(&scene, &server, number, "Build an image");
    let path = review_path(&server, number);
    assert!(!visitor.read(&path).contains("Approve as"));
    let answer = visitor.send(&format!("{path}/approval"), &[("ruling", "any")]);
    assert_page(&answer, 403, &["Nothing was approved", "dashboard_approver"]);
}
