//! The line, refusals, the queue, and what the next run waits for.

use jiff::SignedDuration;

use super::world::{Patch, Switches, World};
use crate::Trigger::Event;
use crate::forge::StatusState::{Failure, Success};
use crate::forge::{Action, ForgeError, Lifecycle, Parent, Queue, StatusState, VoteKind};
use crate::{Actor, GateRun, Wake};

fn ci(world: &World, state: StatusState) {
    world.get().set_check("ci", state, String::new());
}

fn wait(world: &World, minutes: i64) {
    world.get().now += SignedDuration::from_mins(minutes);
}

fn is_merged(world: &World) -> bool {
    world.get().pull_request.lifecycle == Lifecycle::Merged
}

/// It has passed its check, and the base has moved on.
fn behind(patch: Patch) -> World {
    let world = World::new(patch);
    world.get().switches = Switches { ci: true, up_to_date: true, ..Switches::default() };
    world.get().move_the_base();
    ci(&world, Success);
    world
}

/// The run that takes in the update that the one before it has asked for.
fn update(world: &World) -> GateRun {
    let asking = world.run();
    assert_eq!((asking.actions.last(), asking.wake), (Some(&Action::Update), Some(Wake::Forge)));
    world.run_for(Event)
}

fn writes_of_a_run(world: &World) -> usize {
    let before = world.get().writes;
    world.run_for(Event);
    world.get().writes - before
}

#[test]
fn only_the_first_in_line_is_updated_and_that_keeps_the_answer_and_the_approval() {
    let world = behind(Patch::Yellow);
    world.get().is_anyone_ahead = true;
    assert_eq!(world.run().line, None);
    world.get().vote("human", VoteKind::Approval);
    let waiting = world.run_for(Event);
    assert_eq!((waiting.line.as_deref(), waiting.wake), (Some("main"), Some(Wake::Line)));

    world.get().is_anyone_ahead = false;
    assert_eq!(update(&world).line.as_deref(), Some("main"));
    assert!(!is_merged(&world));
    ci(&world, Success);
    world.run_for(Event);
    assert!(is_merged(&world));
    assert_eq!(world.get().reviewed.len(), 1);
}

#[test]
fn a_changed_config_or_a_push_on_top_of_the_update_takes_a_new_review() {
    for pushes in [false, true] {
        let world = behind(Patch::Green);
        world.run();
        if pushes {
            world.get().push(Patch::OtherGreen);
        } else {
            world.get().switches.strict = true;
        }
        ci(&world, Success);
        let run = world.run_for(Event);
        assert!(matches!(run.wake, Some(Wake::Review(_))) && !is_merged(&world), "{run:?}");
        world.run();
        assert!(is_merged(&world) && world.get().reviewed.len() == 2);
    }
}

#[test]
fn a_failed_check_and_the_timeout_end_its_place_and_a_pass_brings_it_back() {
    for fails in [false, true] {
        let world = behind(Patch::Green);
        assert!(matches!(update(&world).wake, Some(Wake::At(_))));
        if fails {
            ci(&world, Failure)
        } else {
            wait(&world, 60)
        }
        assert_eq!(world.run_for(Event).line, None);
        world.get().move_the_base();
        assert_eq!(writes_of_a_run(&world), 0);
        ci(&world, Success);
        assert_eq!(world.run_for(Event).actions.last(), Some(&Action::Update));
    }
}

#[test]
fn a_failure_that_the_update_brought_in_from_the_base_is_updated_away() {
    let world = behind(Patch::Green);
    update(&world);
    world.get().report_on_the_base(false);
    ci(&world, Failure);
    assert_eq!(world.run_for(Event).wake, Some(Wake::Base));
    world.get().move_the_base();
    world.get().report_on_the_base(true);
    assert_eq!(world.run_for(Event).actions.last(), Some(&Action::Update));
}

#[test]
fn a_refusal_is_remembered_until_a_fact_changes_or_an_hour_has_passed() {
    let changes: [fn(&World); 6] = [
        |world| wait(world, 60),
        |world| world.get().move_the_base(),
        |world| ci(world, Success),
        |world| world.get().switches.up_to_date = true,
        |world| _ = world.get().vote("reader", VoteKind::Approval),
        |world| world.get().comment("human", "/werkrevisor review"),
    ];
    for (index, change) in changes.into_iter().enumerate() {
        let world = World::new(Patch::Green);
        world.get().refusal = Some(ForgeError::Refused("no".into()));
        assert_eq!(world.run().next_step.unwrap().who, Actor::Maintainer);
        world.get().refusal = None;
        wait(&world, 55);
        assert_eq!(writes_of_a_run(&world), 0);
        change(&world);
        world.run_for(Event);
        assert!(is_merged(&world), "{index}");
    }
}

#[test]
fn a_forge_that_is_still_checking_has_not_refused() {
    let world = World::new(Patch::Green);
    world.get().refusal = Some(ForgeError::Busy);
    let run = world.run();
    assert_eq!((run.wake, run.next_step.unwrap().who), (Some(Wake::Forge), Actor::Bot));
    world.get().refusal = None;
    world.run_for(Event);
    assert!(is_merged(&world));
}

#[test]
fn what_someone_took_out_of_the_queue_stays_out_until_a_push_or_a_command() {
    for pushes in [false, true] {
        let world = World::new(Patch::Green);
        world.get().queue = Some(Queue::default());
        world.run();
        assert_eq!(writes_of_a_run(&world), 0);
        world.get().queue = Some(Queue { is_in: false, removals: 1 });
        world.run();
        wait(&world, 600);
        world.run();
        assert!(!world.get().queue.unwrap().is_in);
        if pushes {
            world.get().push(Patch::Green)
        } else {
            world.get().comment("human", "/werkrevisor review")
        }
        world.run();
        assert!(world.get().queue.unwrap().is_in, "{pushes}");
    }
}

#[test]
fn the_bot_leaves_the_queue_when_the_verdict_turns_and_returns_when_that_is_over() {
    let world = World::new(Patch::OtherGreen);
    world.get().queue = Some(Queue::default());
    for strict in [false, true, false] {
        world.get().switches.strict = strict;
        world.run();
        assert_eq!(world.get().queue.unwrap().is_in, !strict);
    }
}

#[test]
fn an_outage_is_tried_again_after_growing_pauses() {
    let world = World::new(Patch::Green);
    world.get().model_is_down = true;
    let pause = |()| {
        let now = world.get().now;
        let Some(Wake::Review(time)) = world.run().wake else { panic!("it stays ERROR") };
        time.duration_since(now).as_secs()
    };
    assert_eq!([(); 7].map(pause), [10, 30, 90, 270, 810, 1800, 1800]);
}

#[test]
fn a_failure_from_the_base_is_updated_away_also_after_a_new_run_there_has_passed() {
    let world = behind(Patch::Green);
    update(&world);
    world.get().report_on_the_base(false);
    ci(&world, Failure);
    world.run_for(Event);
    world.get().report_on_the_base(true);
    assert!(world.run_for(Event).next_step.unwrap().to_string().contains("runs it again"));
    world.get().move_the_base();
    assert_eq!(world.run_for(Event).actions.last(), Some(&Action::Update));
}

#[test]
fn a_merge_that_never_happens_leaves_the_line() {
    for error in [ForgeError::Busy, ForgeError::Unavailable("500".into())] {
        let world = behind(Patch::Green);
        update(&world);
        ci(&world, Success);
        world.get().refusal = Some(error);
        assert!(world.run_for(Event).line.is_some());
        wait(&world, 5);
        world.run_for(Event);
        let run = world.run_for(Event);
        assert_eq!((run.line, run.next_step.unwrap().who), (None, Actor::Maintainer));
        world.get().refusal = None;
        wait(&world, 60);
        world.run_for(Event);
        assert!(is_merged(&world));
    }
}

#[test]
fn an_update_that_was_never_made_is_asked_for_again() {
    let world = behind(Patch::Green);
    let head = world.get().pull_request.head.clone();
    world.run();
    world.get().pull_request.head = head;
    world.get().pull_request.pushes.clear();
    world.get().fork = 0;
    ci(&world, Success);
    wait(&world, 60);
    let run = world.run_for(Event);
    assert!(run.line.is_none() && matches!(run.wake, Some(Wake::At(_))), "{run:?}");
    wait(&world, 60);
    assert_eq!(world.run_for(Event).actions.last(), Some(&Action::Update));
}

#[test]
fn a_stack_is_followed_once_and_never_from_a_protected_branch() {
    let world = behind(Patch::Yellow);
    let base_after_a_run = |is_protected| {
        world.get().pull_request.base_branch = "topic".into();
        world.get().is_protected = is_protected;
        world.run();
        world.get().pull_request.base_branch.clone()
    };
    {
        let mut inner = world.get();
        let (head, merged_at) = (inner.pull_request.base_tip.clone().unwrap(), inner.now);
        inner.pull_request.opened_at = Some(merged_at);
        inner.parent =
            Some(Parent { author: "agent".into(), head, base_branch: "main".into(), merged_at });
    }
    assert_eq!([true, false, false].map(base_after_a_run), ["topic", "main", "topic"]);
}

#[test]
fn the_same_concern_about_another_patch_holds_again() {
    let world = World::new(Patch::Risky);
    world.get().pull_request.labels = vec!["do-not-merge".into()];
    world.run();
    world.get().vote("human", VoteKind::Approval);
    for patch in [Patch::Green, Patch::Risky, Patch::OtherGreen] {
        world.get().reviewed.clear();
        world.get().push(patch);
        world.run();
    }
    world.get().pull_request.labels.clear();
    assert_eq!(world.run().next_step.unwrap().who, Actor::Approver);
}

#[test]
fn a_strangers_push_is_not_the_bots_update() {
    let world = behind(Patch::Green);
    world.run();
    world.get().pull_request.pushes[0].by = "stranger".into();
    ci(&world, Success);
    assert!(world.run().next_step.unwrap().to_string().contains("`stranger` pushed"));
}
