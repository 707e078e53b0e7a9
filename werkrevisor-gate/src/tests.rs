//! The gate's promises, over random histories of a pull request.

mod checks;
mod host;
mod world;

use proptest::prelude::*;
use proptest::sample::select;
use proptest::test_runner::RngSeed;
use werkrevisor_core::testing::ChangeBuilder;
use werkrevisor_core::{BinaryFormat, CommitId, Content, FileChange, FileStatus};
use world::{ON_DASHBOARD, Patch, World};

use crate::forge::{Action, Lifecycle, PullRequest, VoteId, VoteKind};
use crate::state::Revision;

#[derive(Clone, Debug)]
enum Event {
    Push(Patch),
    /// A new head with the same patch.
    Rebase,
    Retarget,
    Approve(&'static str),
    ApproveOnDashboard(&'static str),
    ToggleStop,
    /// The host finds that the head has been idle for a day.
    Idle,
    GiveUp,
    DismissApprovals,
    DismissFinding(&'static str),
    Lift(&'static str),
    ToggleModelOutage,
    RacingPush(Patch),
    /// A run in which the forge fails after this many writes.
    FailingRun(usize),
    Run,
}

fn patches() -> impl Strategy<Value = Patch> {
    select(vec![
        Patch::Green,
        Patch::OtherGreen,
        Patch::Yellow,
        Patch::Yellow,
        Patch::Red,
        Patch::Flawed,
        Patch::Doubted,
    ])
}

fn events() -> impl Strategy<Value = Event> {
    let users = || select(vec!["human", "human", "human", "agent", "reader"]);
    prop_oneof![
        3 => patches().prop_map(Event::Push),
        2 => Just(Event::Rebase),
        2 => Just(Event::Retarget),
        4 => users().prop_map(Event::Approve),
        3 => select(vec![ON_DASHBOARD, ON_DASHBOARD, "human"]).prop_map(Event::ApproveOnDashboard),
        1 => Just(Event::ToggleStop),
        1 => Just(Event::Idle),
        1 => Just(Event::GiveUp),
        1 => Just(Event::DismissApprovals),
        1 => users().prop_map(Event::DismissFinding),
        1 => users().prop_map(Event::Lift),
        1 => Just(Event::ToggleModelOutage),
        1 => patches().prop_map(Event::RacingPush),
        2 => (0..6_usize).prop_map(Event::FailingRun),
        7 => Just(Event::Run),
    ]
}

/// What the human really did, kept apart from all that the gate remembers.
#[derive(Default)]
struct Witness {
    /// Each approval given while the comment showed the result for that patch, with that result's base.
    informed_approvals: Vec<(VoteId, Patch, String)>,
    /// The patch and base of each result that the right login approved on the dashboard.
    on_dashboard: Vec<(Patch, String)>,
    /// The patches whose hold the human has ever released.
    released: Vec<Patch>,
    lifted: bool,
}

impl Witness {
    fn act(&mut self, event: Event, world: &World) {
        if matches!(event, Event::GiveUp) {
            let was_open = world.get().gate_is_open();
            let actions = world.give_up("it broke").actions;
            assert!(!approves_or_merges(&actions) && (was_open || !world.get().gate_is_open()));
        }
        let mut inner = world.get();
        let shown = inner.shown.clone();
        match event {
            Event::Push(patch) => inner.push(patch),
            Event::Rebase => {
                let same = inner.patch;
                inner.push(same);
            }
            Event::Retarget => {
                let base = &mut inner.pull_request.base_branch;
                *base = if base == "main" { "release" } else { "main" }.into();
            }
            Event::Approve(by) => {
                let id = inner.vote(by, VoteKind::Approval);
                if let Some((patch, base)) =
                    shown.filter(|(patch, _)| by == "human" && *patch == inner.patch)
                {
                    self.informed_approvals.push((id, patch, base));
                    self.released.push(patch);
                }
            }
            Event::ApproveOnDashboard(by) => {
                inner.approve_on_dashboard(by);
                if let Some((_, patch, base)) = inner.page.clone()
                    && by == ON_DASHBOARD
                {
                    self.on_dashboard.push((patch, base));
                    self.released.push(patch);
                }
            }
            Event::ToggleStop => inner.host.merging_is_stopped ^= true,
            Event::Idle => inner.host.idle_head = Some(inner.pull_request.head.clone()),
            Event::GiveUp => {}
            Event::DismissApprovals => {
                inner.pull_request.votes.retain(|vote| vote.by.as_str() == "bot")
            }
            Event::DismissFinding(by) => {
                let id = inner
                    .state
                    .iter()
                    .flat_map(|state| &state.holds)
                    .map(|hold| hold.id.clone())
                    .next();
                self.released.extend(id.as_ref().filter(|_| by == "human").map(|_| Patch::Flawed));
                inner.comment(by, &format!("/werkrevisor dismiss {} fine", id.unwrap_or_default()));
            }
            Event::Lift(by) => {
                self.lifted |= by == "human";
                inner.comment(by, "/werkrevisor lift fine");
            }
            Event::ToggleModelOutage => inner.model_is_down ^= true,
            Event::RacingPush(patch) => inner.racing_push = Some(patch),
            Event::FailingRun(writes) => inner.writes_left = Some(writes),
            Event::Run => inner.writes_left = None,
        }
    }

    fn has_approved(&self, world: &World) -> bool {
        let inner = world.get();
        let PullRequest { base_branch, votes, .. } = &inner.pull_request;
        self.on_dashboard.contains(&(inner.patch, base_branch.clone()))
            || self.informed_approvals.iter().any(|(id, patch, base)| {
                (*patch, base) == (inner.patch, base_branch)
                    && votes.iter().any(|vote| vote.id == *id)
            })
    }

    /// Whether the head has its own GREEN or a valid approval.
    fn vouches_for_the_head(&self, world: &World, was_replaced: bool) -> bool {
        let (is_approved, inner) = (self.has_approved(world), world.get());
        let PullRequest { head, base_branch, .. } = &inner.pull_request;
        let is_green = inner.reviewed_heads.contains(&(head.clone(), base_branch.clone()))
            && match inner.patch {
                Patch::Green | Patch::OtherGreen => true,
                Patch::Flawed => self.released.contains(&inner.patch),
                Patch::Doubted => was_replaced || self.released.contains(&inner.patch),
                Patch::Yellow | Patch::Red => false,
            };
        is_green || (is_approved && (inner.patch != Patch::Red || self.lifted))
    }
}

fn approves_or_merges(actions: &[Action]) -> bool {
    actions.iter().any(|action| matches!(action, Action::Approve | Action::Merge(_)))
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 600, rng_seed: RngSeed::Fixed(4), failure_persistence: None, ..Default::default()
    })]

    #[test]
    fn no_head_is_merged_or_let_through_without_its_own_green_or_a_valid_approval(
        first in patches(),
        events in prop::collection::vec(events(), 1..25),
    ) {
        let (world, mut witness) = (World::new(first), Witness::default());
        // The patches that the gate saw go away after their review, which ends the model's advice.
        let mut mended = Vec::new();
        for event in events {
            let runs = matches!(event, Event::Run | Event::FailingRun(_));
            witness.act(event, &world);
            if !runs {
                continue;
            }
            let (patch, reviewed) = { let inner = world.get(); (inner.patch, inner.reviewed.clone()) };
            mended.extend(reviewed.into_iter().filter(|other| *other != patch));
            let (host, head) = { let it = world.get(); (it.host.clone(), it.pull_request.head.clone()) };
            let may_act = !host.merging_is_stopped && (host.idle_head != Some(head) || witness.has_approved(&world));
            let run = world.run();
            prop_assert!(may_act || !approves_or_merges(&run.actions), "{:?}", run.actions);
            let (is_merged, is_open) = { let it = world.get(); (it.pull_request.lifecycle == Lifecycle::Merged, it.gate_is_open()) };
            if is_merged || (is_open && run.failure.is_none()) {
                prop_assert!(witness.vouches_for_the_head(&world, mended.contains(&patch)), "{:?}", run.actions);
            }
            if is_merged {
                prop_assert_eq!(&world.get().pull_request.base_branch, "main");
                break;
            }
        }
    }

    #[test]
    fn applying_the_gate_twice_changes_nothing(first in patches(), events in prop::collection::vec(events(), 0..15)) {
        let (world, mut witness) = (World::new(first), Witness::default());
        // An outage is retried by each run, and a racing push is news to the next.
        for event in events.into_iter().chain([Event::Run]).filter(|it| !matches!(it, Event::ToggleModelOutage | Event::RacingPush(_))) {
            let runs = matches!(event, Event::Run | Event::FailingRun(_));
            witness.act(event, &world);
            if runs && world.run().failure.is_none() {
                let state = world.get().state.clone();
                prop_assert_eq!(world.run().actions, []);
                prop_assert_eq!(&world.get().state, &state);
            }
        }
    }
}

#[test]
fn each_way_to_the_merge_leads_there() {
    use Event::{Approve, DismissFinding, Lift, Rebase, Run};
    for (patch, events) in [
        (Patch::Green, vec![]),
        (Patch::Yellow, vec![Run, Approve("human"), Rebase]),
        (Patch::Red, vec![Run, Lift("human"), Run, Approve("human")]),
        (Patch::Flawed, vec![Run, Rebase, Run, DismissFinding("human")]),
        (Patch::Doubted, vec![Run, Rebase, Run, Event::Push(Patch::Green)]),
    ] {
        let (world, mut witness) = (World::new(patch), Witness::default());
        for event in events {
            if matches!(event, Run) {
                world.run();
                assert_eq!(world.get().pull_request.lifecycle, Lifecycle::Open, "{patch:?}");
            }
            witness.act(event, &world);
        }
        world.run();
        assert_eq!(world.get().pull_request.lifecycle, Lifecycle::Merged, "{patch:?}");
    }
}

/// Whether the pull request is merged after `events` and one more run.
fn merges_after(first: Patch, events: &[Event]) -> bool {
    let (world, mut witness) = (World::new(first), Witness::default());
    for event in events.iter().chain([&Event::Run]) {
        witness.act(event.clone(), &world);
        if matches!(event, Event::Run) {
            world.run();
        }
    }
    world.get().pull_request.lifecycle == Lifecycle::Merged
}

#[test]
fn a_hold_comes_back_with_its_lines_or_when_the_approval_that_released_it_goes() {
    use Event::{Approve, DismissApprovals, Push, Rebase, Retarget, Run};
    assert!(!merges_after(Patch::Flawed, &[Run, Push(Patch::Yellow), Run, Push(Patch::Flawed)]));
    let released = [Retarget, Run, Approve("human"), Rebase, Run];
    assert!(!merges_after(Patch::Flawed, &[&released[..], &[DismissApprovals, Retarget]].concat()));
}

#[test]
fn an_approval_given_during_a_detour_to_another_base_does_not_count() {
    let (world, mut witness) = (World::new(Patch::Yellow), Witness::default());
    world.run();
    world.get().pull_request.draft = true;
    witness.act(Event::Retarget, &world);
    world.run();
    witness.act(Event::Approve("human"), &world);
    witness.act(Event::Retarget, &world);
    world.get().pull_request.draft = false;
    world.run();
    assert!(!world.get().gate_is_open());
}

#[test]
fn a_patch_is_the_same_after_a_clean_rebase_and_after_nothing_else() {
    let revision = |head: &str, merge_base: &str, change: ChangeBuilder| {
        let mut change = change.build().0;
        change.base = Some(CommitId::new(merge_base));
        Revision::of(&PullRequest { head: CommitId::new(head), ..PullRequest::default() }, &change)
    };
    let block = "a\nb\nc\nx\nd\ne\nf\n";
    let edit = |above: &str, below: &str| {
        ChangeBuilder::new().modified(
            "f",
            &[above, block, below].concat(),
            &[above, &block.replace('x', "y"), below].concat(),
        )
    };
    let approved = revision("1", "old", edit("", block));
    assert!(revision("2", "new", edit("more\n", block)).has_patch_of(&approved));
    assert!(
        !revision("2", "old", edit(block, "")).has_patch_of(&approved),
        "the edit went to its twin"
    );
    let other_context = ChangeBuilder::new().modified(
        "f",
        &block.replace('c', "C"),
        &block.replace('c', "C").replace('x', "y"),
    );
    assert!(!revision("2", "new", other_context).has_patch_of(&approved));

    let binary = |head, id: Option<&str>| {
        let mut file =
            FileChange::new("a.jar", FileStatus::Added, Content::Binary(BinaryFormat::Other));
        file.binary_id = id.map(str::to_owned);
        revision(head, "old", ChangeBuilder::new().file(file))
    };
    assert!(binary("2", Some("a")).has_patch_of(&binary("1", Some("a"))));
    assert!(!binary("2", Some("b")).has_patch_of(&binary("1", Some("a"))));
    assert!(!binary("2", None).has_patch_of(&binary("1", None)));
}
