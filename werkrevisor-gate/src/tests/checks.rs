//! Findings from the checks at the gate.

use werkrevisor_core::checks::{CheckKind, CheckReport, Found, HardRule, Remark, Weight};
use werkrevisor_core::{Claim, Review, Verdict};

use super::world::{Patch, World};
use crate::forge::{Lifecycle, VoteKind};

const HARD_RULES: [(&str, Claim); 5] = [
    ("tests_failed", Claim::Correctness),
    ("decoy_read", Claim::Malice),
    ("decoy_in_egress", Claim::Malice),
    ("wrote_sensitive", Claim::Malice),
    ("unknown_egress", Claim::Malice),
];

fn on_the_line(found: Found) -> Found {
    found.at(Some(&"Green".into()), Some(1))
}

fn tripped((name, claim): (&'static str, Claim), title: &str, evidence: &str) -> Found {
    let rule = HardRule::new(name, claim, "", "");
    on_the_line(rule.tripped(CheckKind::Tests, title.into(), evidence.into(), "why", "fix it"))
}

fn world_finding(patch: Patch, found: Vec<Found>) -> World {
    let world = World::new(patch);
    (world.get().reports, world.get().found) = (Some(Vec::new()), found);
    world
}

fn review_of_a_run(world: &World) -> Review {
    world.run().review.unwrap()
}

fn lift(world: &World) -> Review {
    world.get().comment("human", "/werkrevisor lift a known fixture");
    review_of_a_run(world)
}

fn is_merged(world: &World) -> bool {
    world.get().pull_request.lifecycle == Lifecycle::Merged
}

#[test]
fn each_hard_rule_can_be_lifted_and_the_lift_outlasts_a_rebase() {
    for rule in HARD_RULES {
        let world = world_finding(Patch::Green, vec![tripped(rule, "it happened", "12 ms")]);
        assert_eq!(review_of_a_run(&world).verdict, Verdict::Red);
        world.get().found = vec![tripped(rule, "it happened", "34 ms")];
        let lifted = lift(&world);
        assert_eq!(
            (lifted.verdict, lifted.findings[0].verdict),
            (Verdict::Yellow, Verdict::Yellow)
        );
        assert_eq!(lifted.findings[0].evidence.as_deref(), Some("34 ms"));
        let record = format!("{} lifted by human: it happened", rule.0);
        assert!(world.get().pull_request.comments[0].body.contains(&record));
        assert!(!is_merged(&world));
        world.get().vote("human", VoteKind::Approval);
        world.get().push(Patch::Green);
        world.run();
        assert!(is_merged(&world));
    }
}

#[test]
fn a_lift_covers_no_new_red_and_no_other_patch() {
    let [first, second] = ["a.test", "b.test"].map(|title| tripped(HARD_RULES[4], title, ""));
    let world = world_finding(Patch::Green, vec![first.clone()]);
    world.run();
    world.get().found = vec![first, second];
    let colours = |review: Review| Vec::from_iter(review.findings.iter().map(|it| it.verdict));
    assert_eq!(colours(lift(&world)), [Verdict::Red, Verdict::Yellow]);
    assert_eq!(colours(lift(&world)), [Verdict::Yellow; 2]);
    world.get().push(Patch::OtherGreen);
    assert_eq!(colours(review_of_a_run(&world)), [Verdict::Red; 2]);
}

#[test]
fn the_checks_run_once_a_red_in_the_diff_is_lifted() {
    let world = world_finding(Patch::Red, vec![tripped(HARD_RULES[0], "it fails", "")]);
    assert_eq!(review_of_a_run(&world).findings, []);
    assert!(lift(&world).reasons.iter().any(|it| it.code == "tests_failed"));
}

#[test]
fn only_a_critical_on_lines_that_a_model_brought_about_holds() {
    let found =
        |weight| Found::from(Remark::new(CheckKind::Probes, "off".into(), "3".into(), weight));
    let critical = || found(Weight::critical("why", "fix it"));
    for (found, holds) in [
        (on_the_line(critical()).by_model(), true),
        (critical().by_model(), false),
        (on_the_line(critical()), false),
        (on_the_line(found(Weight::warn("look"))).by_model(), false),
        (tripped(HARD_RULES[0], "it fails", ""), false),
    ] {
        let world = world_finding(Patch::Green, vec![found]);
        world.run();
        world.get().found.clear();
        world.get().push(Patch::Green);
        assert_eq!(review_of_a_run(&world).verdict, Verdict::Green);
        assert_eq!(is_merged(&world), !holds);
    }
}

#[test]
fn an_inline_comment_is_posted_once_and_resolved_only_by_checks_that_ran() {
    let world = world_finding(Patch::Green, vec![tripped(HARD_RULES[0], "it fails", "")]);
    let resolved_after = |patch| {
        world.get().push(patch);
        world.run();
        assert_eq!(world.run().actions, []);
        let comments = world.get().pull_request.inline_comments.clone();
        Vec::from_iter(comments.iter().map(|it| it.body.contains("Resolved")))
    };
    assert_eq!([Patch::Green, Patch::Green, Patch::Red].map(resolved_after), [[false]; 3]);
    world.get().found.clear();
    assert_eq!(resolved_after(Patch::Yellow), [true]);
}

#[test]
fn checks_that_the_host_kept_from_starting_are_tried_again_and_no_report_is_stored() {
    let no_command = werkrevisor_core::checks::Measured::Nothing("no test command".into());
    for (report, is_retried) in [
        (CheckReport::unstarted(CheckKind::Tests, "no bubblewrap"), true),
        (CheckReport::new(CheckKind::Tests, no_command), false),
    ] {
        let world = World::new(Patch::Yellow);
        world.get().reports = Some(vec![report]);
        assert_eq!(review_of_a_run(&world).checks.len(), 1);
        assert_eq!(world.get().state.clone().unwrap().result.unwrap().review.checks, []);
        assert_eq!(world.run().is_new, is_retried);
    }
}
