//! What the gate does about look-ups, with a rule and an index that only play their parts.

use std::collections::BTreeMap;

use async_trait::async_trait;
use jiff::{SignedDuration, Timestamp};
use werkrevisor_core::internal::releases::{Facts, Lookups, PackageIndex, Query, Registry, Update};
use werkrevisor_core::{DependencyChange, Outcome, ReasonCode, Rule, Subject, Verdict};

use super::world::{Patch, World};
use crate::Trigger::Event;
use crate::Wake;
use crate::forge::Lifecycle;

pub(super) struct Updates(pub(super) World);

impl Rule for Updates {
    fn check(&self, subject: &Subject, outcome: &mut Outcome) {
        for file in subject.files().filter(|file| file.path.as_str() == "Cargo.lock") {
            let query = Query {
                registry: Registry::Cargo,
                name: "a".into(),
                from: None,
                to: "1".into(),
                wants_dependencies: false,
            };
            let row = DependencyChange::new("a".into(), file.path.clone(), [None, None]);
            outcome.dependencies.updates.push(Update {
                row,
                query: Some(query),
                checksums: Vec::new(),
                needs_proof: true,
            });
        }
    }

    fn check_releases(
        &self,
        _: &Subject,
        _: &BTreeMap<Query, Facts>,
        at: Timestamp,
        outcome: &mut Outcome,
    ) {
        let inner = self.0.get();
        let too_young_until = Some(inner.too_young_until).filter(|it| *it > at);
        let flaws = [too_young_until.is_some(), inner.is_yanked, inner.index_is_down];
        let covers_the_change = !flaws.contains(&true);
        outcome.extend(
            (!covers_the_change).then(|| ReasonCode::new("flawed", Verdict::Yellow, "").reason("")),
        );
        let (has_failed, first_seen) = (inner.index_is_down, BTreeMap::new());
        outcome.dependencies.lookups = Some(Lookups {
            at,
            outcome: format!("{flaws:?}"),
            too_young_until,
            has_failed,
            covers_the_change,
            first_seen,
        });
    }
}

#[async_trait]
impl PackageIndex for Updates {
    async fn look_up(&self, _: &[Query]) -> (Timestamp, Vec<Facts>) {
        let mut inner = self.0.get();
        inner.lookups += 1;
        (inner.now, Vec::new())
    }
}

fn is_merged(world: &World) -> bool {
    world.get().pull_request.lifecycle == Lifecycle::Merged
}

#[test]
fn what_is_too_young_is_merged_on_its_date_and_without_a_model() {
    let (world, date) =
        (World::new(Patch::Update), Timestamp::UNIX_EPOCH + SignedDuration::from_hours(50));
    world.get().too_young_until = date;
    assert_eq!(world.run().wake, Some(Wake::At(date)));
    world.get().now += SignedDuration::from_hours(2);
    assert_eq!(world.run_for(Event).actions, []);
    world.get().now = date;
    world.run_for(Event);
    assert!(is_merged(&world) && world.get().reviewed.is_empty());
}

#[test]
fn look_ups_that_are_older_than_an_hour_are_made_again_before_a_merge() {
    for (minutes, is_yanked, lookups) in [(50, false, 1), (61, false, 2), (61, true, 2)] {
        let world = World::new(Patch::Update);
        world.get().pull_request.labels = vec!["do-not-merge".into()];
        world.run();
        world.get().now += SignedDuration::from_mins(minutes);
        world.get().is_yanked = is_yanked;
        world.get().pull_request.labels.clear();
        world.run_for(Event);
        assert_eq!((is_merged(&world), { world.get().lookups }), (!is_yanked, lookups));
    }
}

#[test]
fn a_failed_look_up_is_tried_again_after_growing_pauses() {
    let world = World::new(Patch::Update);
    world.get().index_is_down = true;
    let pause = |trigger| {
        let now = world.get().now;
        let Some(Wake::At(time)) = world.run_for(trigger).wake else { panic!("it stays YELLOW") };
        world.get().now = time;
        time.duration_since(now).as_mins()
    };
    assert_eq!([crate::Trigger::Change, Event, Event, Event].map(pause), [1, 1, 2, 4]);
    world.get().index_is_down = false;
    world.run_for(Event);
    assert!(is_merged(&world));
}
