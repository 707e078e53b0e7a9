//! What a host tells the gate, and what it learns from it.

use werkrevisor_core::Verdict;

use super::world::{CONFIG, ON_DASHBOARD, Patch, World};
use crate::forge::{Action, Lifecycle, Push, StatusState, VoteKind};
use crate::{Decided, Stage, Summary, Trigger};

fn summary(world: &World) -> Summary {
    world.run().summary.unwrap()
}

fn stage(world: &World) -> Stage {
    summary(world).stage
}

fn decided(world: &World) -> Vec<Decided> {
    summary(world).decisions.into_iter().map(|it| it.what).collect()
}

fn comment(world: &World) -> String {
    world
        .get()
        .pull_request
        .comments
        .iter()
        .find(|it| it.by.as_str() == "bot")
        .unwrap()
        .body
        .clone()
}

fn states(world: &World) -> Vec<StatusState> {
    world.get().pull_request.checks.iter().map(|check| check.state).collect()
}

/// Keeps the bot from merging, or lets it again.
fn hold(world: &World, is_held: bool) {
    world.get().pull_request.labels = Vec::from_iter(is_held.then(|| "do-not-merge".into()));
}

fn approved_on_dashboard(world: &World) -> Stage {
    world.run();
    world.get().approve_on_dashboard(ON_DASHBOARD);
    stage(world)
}

#[test]
fn the_stage_tells_who_is_awaited() {
    assert_eq!(stage(&World::new(Patch::Red)), Stage::AwaitsAuthor);
    let yellow = summary(&World::new(Patch::Yellow));
    assert_eq!((yellow.stage, yellow.verdict), (Stage::AwaitsApproval, Some(Verdict::Yellow)));
    assert_eq!(
        yellow.next_step,
        "human looks at the reasons and approves. agent can approve on the dashboard."
    );
    let world = World::new(Patch::Green);
    hold(&world, true);
    assert_eq!(stage(&world), Stage::AwaitsMaintainer);
    hold(&world, false);
    world.get().config = Some(CONFIG.replace("merge = true", ""));
    assert_eq!(stage(&world), Stage::WouldMerge);
    world.get().pull_request.lifecycle = Lifecycle::Closed;
    assert_eq!(stage(&world), Stage::Closed);
    // The account does not tell: a solo maintainer has the bot's.
    world.get().pull_request.lifecycle = Lifecycle::Merged;
    world.get().pull_request.merged_by = Some("bot".into());
    assert_eq!(stage(&world), Stage::MergedByHand);
}

#[test]
fn a_merge_is_remembered_even_if_its_answer_was_lost() {
    let world = World::new(Patch::Green);
    world.get().loses_the_merges_answer = true;
    assert!(world.run().failure.is_some());
    world.get().vote("human", VoteKind::Approval);
    assert_eq!((stage(&world), decided(&world)), (Stage::MergedAlone, vec![]));
    world.get().pull_request.merged_by = Some("human".into());
    assert_eq!(stage(&world), Stage::MergedByHand);
}

#[test]
fn what_humans_decided_outlives_the_merge_and_their_votes() {
    let world = World::new(Patch::Red);
    world.run();
    world.get().comment("human", "/werkrevisor lift a test key");
    world.run();
    world.get().vote("human", VoteKind::Approval);
    assert_eq!(stage(&world), Stage::MergedApproved);
    world.get().pull_request.votes.clear();
    assert_eq!(
        decided(&world),
        [Decided::Lifted { reason: "a test key".into() }, Decided::Approved]
    );
    assert!(comment(&world).contains("`human` approved"));
}

#[test]
fn a_run_that_git_fails_still_tells_the_summary() {
    let world = World::new(Patch::Yellow);
    let before = summary(&world);
    world.get().git_is_down = true;
    let run = world.run();
    assert_eq!((run.failure.is_some(), run.summary), (true, Some(before)));
    world.get().push(Patch::Green);
    assert_eq!(stage(&world), Stage::Unreviewed);
}

#[test]
fn the_switch_stops_merges_and_new_approvals_but_withdraws_none() {
    let world = World::new(Patch::Green);
    world.get().host.merging_is_stopped = true;
    assert_eq!(stage(&world), Stage::AwaitsMachine);
    assert!(
        comment(&world).contains("stopped all merging")
            && world.get().pull_request.votes.is_empty()
    );
    hold(&world, true);
    for is_stopped in [false, true] {
        world.get().host.merging_is_stopped = is_stopped;
        world.run();
        assert_eq!(world.get().pull_request.votes.len(), 1);
    }
    hold(&world, false);
    world.get().host.merging_is_stopped = false;
    assert_eq!(stage(&world), Stage::MergedAlone);
}

#[test]
fn a_head_that_was_idle_waits_for_an_approval_or_a_push() {
    for end in [Stage::MergedApproved, Stage::MergedAlone] {
        let world = World::new(Patch::Green);
        let head = world.get().pull_request.head.clone();
        world.get().host.idle_head = Some(head);
        assert_eq!(stage(&world), Stage::AwaitsApproval);
        match end {
            Stage::MergedAlone => world.get().push(Patch::Green),
            _ => drop(world.get().vote("human", VoteKind::Approval)),
        }
        assert_eq!(stage(&world), end);
    }
}

#[test]
fn the_dashboard_opens_all_but_red_and_says_so() {
    assert_eq!(approved_on_dashboard(&World::new(Patch::Red)), Stage::AwaitsAuthor);
    for patch in [Patch::Yellow, Patch::Flawed, Patch::Doubted, Patch::Green] {
        let world = World::new(patch);
        world.get().model_is_down = patch == Patch::Green;
        assert_eq!(approved_on_dashboard(&world), Stage::MergedApproved, "{patch:?}");
        assert_eq!(decided(&world), [Decided::ApprovedOnDashboard]);
        assert!(comment(&world).contains("`agent` approved on the dashboard"));
        let checks = world.get().pull_request.checks.clone();
        assert!(
            checks.iter().all(|it| it.description.ends_with("on the dashboard by agent")),
            "{checks:?}"
        );
    }
}

#[test]
fn the_dashboard_counts_only_for_the_configured_login_and_the_result_it_showed() {
    let world = World::new(Patch::Yellow);
    for more in ["", "dashboard_approver = 'human'"] {
        world.get().config = Some(format!("{CONFIG}{more}"));
        assert_eq!(approved_on_dashboard(&world), Stage::AwaitsApproval);
    }
    let world = World::new(Patch::Yellow);
    world.run();
    let outdated = world.get().page.clone();
    world.get().comment("human", "/werkrevisor review");
    world.run();
    world.get().page = outdated;
    world.get().approve_on_dashboard(ON_DASHBOARD);
    assert_eq!(stage(&world), Stage::AwaitsApproval);
}

#[test]
fn an_approval_on_the_dashboard_carries_over_to_the_same_patch_only() {
    for (pushes, end) in [
        ([Patch::Yellow, Patch::Yellow], Stage::MergedApproved),
        ([Patch::Green, Patch::Yellow], Stage::AwaitsApproval),
    ] {
        let world = World::new(Patch::Yellow);
        hold(&world, true);
        approved_on_dashboard(&world);
        for patch in pushes {
            world.get().push(patch);
            world.run();
        }
        hold(&world, false);
        assert_eq!(stage(&world), end);
    }
}

#[test]
fn the_dashboard_stands_in_for_required_reviewers_only_as_one_of_them_or_if_none_can() {
    for (users, end) in [
        ("'human'", Stage::AwaitsApproval),
        ("'human', 'agent'", Stage::MergedApproved),
        ("'pusher'", Stage::MergedApproved),
    ] {
        let world = World::new(Patch::Yellow);
        let reviewers =
            format!("reviewers = [{{ paths = ['*'], users = [{users}], required = true }}]");
        world.get().config = Some(format!("{CONFIG}dashboard_approver = 'agent'\n{reviewers}"));
        world.get().pull_request.pushes.push(Push { by: "pusher".into(), commit: None });
        assert_eq!(approved_on_dashboard(&world), end, "{users}");
    }
}

#[test]
fn a_bot_with_the_authors_account_merges_after_the_dashboard_and_never_approves() {
    let world = World::new(Patch::Green);
    world.get().config = Some(CONFIG.replace("agent", "bot") + "dashboard_approver = 'bot'");
    world.get().pull_request.author = "bot".into();
    assert_eq!(stage(&world), Stage::AwaitsApproval);
    world.get().approve_on_dashboard("bot");
    assert_eq!(stage(&world), Stage::MergedApproved);
    assert!(world.get().pull_request.votes.is_empty());
}

#[test]
fn giving_up_ends_in_an_error_that_no_event_and_no_approval_ends() {
    let world = World::new(Patch::Green);
    hold(&world, true);
    world.run();
    hold(&world, false);
    world.get().push(Patch::Red);
    world.get().git_is_down = true;
    let given_up = world.give_up("no <b>git</b> for @all").summary.unwrap();
    assert_eq!((given_up.verdict, given_up.result), (Some(Verdict::Error), None));
    assert!(world.get().pull_request.votes.is_empty());
    let text = comment(&world);
    assert!(
        text.contains("review_abandoned") && !text.contains("<b>") && !text.contains("@all"),
        "{text}"
    );

    world.get().git_is_down = false;
    world.get().vote("human", VoteKind::Approval);
    world.get().approve_on_dashboard(ON_DASHBOARD);
    assert_eq!(world.run_for(Trigger::Event).actions, []);
    assert_eq!(states(&world), [StatusState::Error; 2]);
    assert_eq!(world.get().pull_request.comments.len(), 1);
}

#[test]
fn a_command_a_push_and_a_later_run_each_recover() {
    for way in ["command", "push", "run"] {
        let world = World::new(Patch::Green);
        world.give_up("it broke");
        match way {
            "command" => world.get().comment("human", "/werkrevisor review"),
            "push" => world.get().push(Patch::OtherGreen),
            _ => {}
        }
        let run = world.run_for(if way == "command" { Trigger::Event } else { Trigger::Change });
        assert!(
            matches!(run.actions[..], [.., Action::Merge(_), Action::EditComment(..)]),
            "{way}"
        );
    }
}

#[test]
fn giving_up_keeps_a_result_that_holds_and_every_hold() {
    let world = World::new(Patch::Flawed);
    let before = summary(&world);
    let run = world.give_up("it broke");
    assert_eq!((run.actions, run.summary), (vec![], Some(before)));
    world.get().push(Patch::Flawed);
    world.give_up("it broke");
    let after = summary(&world);
    assert_eq!((after.verdict, after.stage), (Some(Verdict::Green), Stage::AwaitsApproval));
}
