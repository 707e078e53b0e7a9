//! The gate's promises, over random histories of a pull request.

mod checks;
mod host;
mod merging;
mod updates;
mod world;

use jiff::SignedDuration;
use proptest::prelude::*;
use proptest::sample::select;
use proptest::test_runner::RngSeed;
use werkrevisor_core::testing::ChangeBuilder;
use werkrevisor_core::{BinaryFormat, CommitId, Content, FileChange, FileStatus};
use world::{Inner, ON_DASHBOARD, Patch, Switches, World};

use crate::forge::{Action, ForgeError, Lifecycle, PullRequest, StatusState, VoteId, VoteKind};
use crate::state::Revision;
use crate::{GateRun, Trigger};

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
    Configure(Switches),
    Ci(StatusState),
    /// A new commit on the base, which may conflict.
    MoveBase(bool),
    /// The author brings the base's tip in.
    Resolve,
    CiOnBase(bool),
    ToggleRefusal,
    ToggleLine,
    Wait(i64),
    /// A run that reviews nothing.
    GateOnly,
    Run,
}

impl Event {
    fn run(&self, world: &World) -> Option<GateRun> {
        match self {
            Self::GateOnly => Some(world.run_for(Trigger::Event)),
            Self::Run | Self::FailingRun(_) => Some(world.run()),
            _ => None,
        }
    }
}

fn switches() -> impl Strategy<Value = Switches> {
    let sometimes = prop::bool::weighted;
    (sometimes(0.15), sometimes(0.3), sometimes(0.5), sometimes(0.5)).prop_map(
        |(reviewer, strict, ci, up_to_date)| Switches { reviewer, strict, ci, up_to_date },
    )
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
        Patch::Risky,
    ])
}

fn events() -> impl Strategy<Value = Event> {
    use StatusState::{Failure, Pending, Success};
    let users = || select(vec!["human", "human", "human", "agent", "reader", "dba"]);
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
        3 => switches().prop_map(Event::Configure),
        6 => select(vec![Success, Success, Success, Failure, Pending]).prop_map(Event::Ci),
        3 => prop::bool::weighted(0.25).prop_map(Event::MoveBase),
        1 => Just(Event::Resolve),
        2 => prop::bool::weighted(0.35).prop_map(Event::CiOnBase),
        1 => Just(Event::ToggleRefusal),
        1 => Just(Event::ToggleLine),
        1 => (1..90_i64).prop_map(Event::Wait),
        6 => Just(Event::GateOnly),
        10 => Just(Event::Run),
    ]
}

/// What the human really did, kept apart from all that the gate remembers.
#[derive(Default)]
struct Witness {
    /// Each approval given while the comment showed the result for that patch, with that result's terms.
    informed_approvals: Vec<(VoteId, Patch, String)>,
    /// The patch and terms of each result that the right login approved on the dashboard.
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
                // The holds are in the order in which their patches were reviewed.
                let holding = [Patch::Flawed, Patch::Doubted, Patch::Risky];
                let first = inner.reviewed.iter().find(|patch| holding.contains(patch));
                self.released.extend(first.filter(|_| by == "human" && id.is_some()));
                inner.comment(by, &format!("/werkrevisor dismiss {} fine", id.unwrap_or_default()));
            }
            Event::Lift(by) => {
                self.lifted |= by == "human";
                inner.comment(by, "/werkrevisor lift fine");
            }
            Event::ToggleModelOutage => inner.model_is_down ^= true,
            Event::RacingPush(patch) => inner.racing_push = Some(patch),
            Event::FailingRun(writes) => inner.writes_left = Some(writes),
            Event::Configure(switches) => inner.switches = switches,
            Event::Ci(state) => inner.set_check("ci", state, String::new()),
            Event::MoveBase(conflicts) => {
                inner.move_the_base();
                inner.conflict = if conflicts { inner.tip() } else { inner.conflict };
            }
            Event::Resolve => {
                let same = inner.patch;
                inner.push(same);
                inner.fork = inner.tip();
            }
            Event::CiOnBase(has_passed) => inner.report_on_the_base(has_passed),
            Event::ToggleRefusal => {
                inner.refusal = inner.refusal.take().xor(Some(ForgeError::Refused("no".into())))
            }
            Event::ToggleLine => inner.is_anyone_ahead ^= true,
            Event::Wait(minutes) => inner.now += SignedDuration::from_mins(minutes),
            Event::Run | Event::GateOnly => inner.writes_left = None,
        }
    }

    fn has_approved(&self, world: &World) -> bool {
        let inner = world.get();
        let PullRequest { base_branch, votes, .. } = &inner.pull_request;
        let covers = |patch: &Patch, terms: &str| {
            *patch == inner.patch && terms.starts_with(&inner.terms(base_branch))
        };
        self.on_dashboard.iter().any(|(patch, terms)| covers(patch, terms))
            || self.informed_approvals.iter().any(|(id, patch, terms)| {
                covers(patch, terms) && votes.iter().any(|vote| vote.id == *id)
            })
    }

    /// Whether today's config and today's base allow the merge that was just made.
    fn allows_the_merge(inner: &Inner) -> bool {
        let Switches { reviewer, ci, up_to_date, .. } = inner.switches;
        let (has_the_tip, has_passed) =
            (inner.fork == inner.tip(), inner.ci() == Some(StatusState::Success));
        let is_red = ci && inner.base.iter().flatten().next_back().is_some_and(|it| !it.has_passed);
        inner.pull_request.base_branch == "main"
            && inner.conflict <= inner.fork
            && inner.ci() != Some(StatusState::Failure)
            && (has_passed || !ci)
            && (has_the_tip || !(up_to_date || is_red))
            && (!reviewer || inner.pull_request.votes.iter().any(|vote| vote.by.as_str() == "dba"))
    }

    /// Whether the head has its own GREEN or a valid approval.
    fn vouches_for_the_head(&self, world: &World, was_replaced: bool) -> bool {
        let (is_approved, inner) = (self.has_approved(world), world.get());
        let PullRequest { head, base_branch, .. } = &inner.pull_request;
        let is_green = inner.reviewed_heads.contains(&(head.clone(), base_branch.clone()))
            && match inner.patch {
                Patch::Update => false,
                Patch::Green => true,
                Patch::OtherGreen => !inner.switches.strict,
                Patch::Flawed | Patch::Risky => self.released.contains(&inner.patch),
                Patch::Doubted => was_replaced || self.released.contains(&inner.patch),
                Patch::Yellow | Patch::Red => false,
            };
        is_green || (is_approved && (inner.patch != Patch::Red || self.lifted))
    }
}

/// Whether a gate that remembers nothing merges the same head, once humans have done again what they did.
fn a_fresh_run_merges(merged: &Inner, was_approved: bool) -> bool {
    let mut inner = merged.clone();
    let pull_request = &mut inner.pull_request;
    (pull_request.lifecycle, inner.state, inner.writes_left) = (Lifecycle::Open, None, None);
    let has_reviewer = pull_request.votes.iter().any(|vote| vote.by.as_str() == "dba");
    let was_lifted = pull_request
        .comments
        .iter()
        .any(|it| it.by.as_str() == "human" && it.body.contains("lift"));
    (
        pull_request.votes,
        pull_request.comments,
        pull_request.inline_comments,
        pull_request.pushes,
    ) = Default::default();
    pull_request.checks.retain(|check| check.name == "ci");
    inner.model_is_down = false;
    let world = World::of(inner);
    world.run();
    if was_lifted {
        world.get().comment("human", "/werkrevisor lift fine");
        world.run();
    }
    for (user, _) in [("human", was_approved), ("dba", has_reviewer)].iter().filter(|it| it.1) {
        world.get().vote(user, VoteKind::Approval);
    }
    world.run();
    world.get().pull_request.lifecycle == Lifecycle::Merged
}

fn approves_or_merges(actions: &[Action]) -> bool {
    actions.iter().any(|action| matches!(action, Action::Approve | Action::Merge(_)))
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 800, rng_seed: RngSeed::Fixed(4), failure_persistence: None, ..Default::default()
    })]

    #[test]
    fn no_head_is_merged_that_a_fresh_run_would_refuse_or_let_through_without_a_green_or_an_approval(
        first in patches(),
        switches in switches(),
        events in prop::collection::vec(events(), 1..30),
    ) {
        let (world, mut witness) = (World::new(first), Witness::default());
        world.get().switches = switches;
        // The patches that the gate saw go away after their review, which ends the model's advice.
        let mut mended = Vec::new();
        for event in events {
            witness.act(event.clone(), &world);
            let (patch, reviewed) = { let inner = world.get(); (inner.patch, inner.reviewed.clone()) };
            let (host, head) = { let it = world.get(); (it.host.clone(), it.pull_request.head.clone()) };
            let may_act = !host.merging_is_stopped && (host.idle_head != Some(head) || witness.has_approved(&world));
            let Some(run) = event.run(&world) else { continue };
            mended.extend(reviewed.into_iter().filter(|other| *other != patch));
            prop_assert!(may_act || !approves_or_merges(&run.actions), "{:?}", run.actions);
            let inner = world.get().clone();
            let is_merged = inner.pull_request.lifecycle == Lifecycle::Merged;
            if is_merged || (inner.gate_is_open() && run.failure.is_none()) {
                prop_assert!(witness.vouches_for_the_head(&world, mended.contains(&patch)), "{:?}", run.actions);
            }
            if is_merged {
                prop_assert!(Witness::allows_the_merge(&inner));
                prop_assert!(a_fresh_run_merges(&inner, witness.has_approved(&world)));
                break;
            }
        }
    }

    #[test]
    fn a_second_run_on_unchanged_facts_writes_nothing(
        first in patches(),
        switches in switches(),
        events in prop::collection::vec(events(), 0..20),
    ) {
        let (world, mut witness) = (World::new(first), Witness::default());
        world.get().switches = switches;
        for event in events.into_iter().chain([Event::Run]) {
            witness.act(event.clone(), &world);
            let head = world.get().pull_request.head.clone();
            let has_ended = event.run(&world).is_some_and(|run| run.failure.is_none());
            let before = world.get().clone();
            // An update or a racing push is news to the next run, and a run that may review retries an outage.
            if has_ended && before.pull_request.head == head {
                let again = if before.model_is_down { Event::GateOnly } else { event };
                let actions = again.run(&world).map(|run| run.actions);
                prop_assert_eq!(world.get().writes, before.writes, "{:?}", actions);
                prop_assert_eq!(&world.get().state, &before.state);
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

#[test]
fn the_authors_rebase_on_top_of_an_update_gets_a_review_of_its_own() {
    let (world, mut witness) = (World::new(Patch::Green), Witness::default());
    world.get().switches.up_to_date = true;
    witness.act(Event::MoveBase(false), &world);
    assert_eq!(world.run().actions.last(), Some(&Action::Update));
    witness.act(Event::Rebase, &world);
    assert!(!approves_or_merges(&world.run_for(Trigger::Event).actions));
    assert!(approves_or_merges(&world.run().actions));
    assert_eq!(world.get().reviewed.len(), 2);
}

#[test]
fn a_concern_comes_back_with_its_code_if_that_was_gone_from_what_was_approved() {
    use Event::{Approve, Push, Retarget, Run};
    // The detour keeps the bot from merging before the last push.
    let approved = [Retarget, Run, Push(Patch::Green), Run, Approve("human")];
    let then = |patch| [&approved[..], &[Push(patch), Run, Retarget]].concat();
    assert!(!merges_after(Patch::Risky, &then(Patch::Risky)));
    assert!(merges_after(Patch::Risky, &then(Patch::OtherGreen)));
}
