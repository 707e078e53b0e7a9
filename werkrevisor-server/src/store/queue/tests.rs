use std::collections::HashSet;

use futures_util::future::join_all;
use werkrevisor_gate::GateState;

use super::*;
use crate::store::samples::*;
use crate::store::testing::{Database, on_both_databases};
use crate::store::{Release, Renewal};

fn delivered(delivery: &str, mut event: Event) -> Event {
    event.delivery = Some(delivery.into());
    event
}

on_both_databases! {
    async fn what_is_enqueued_at_once_is_all_there_for_another_server(database: Database) {
        let store = database.open().await;
        // Each delivery comes twice.
        let events = (0..1200).map(|index| delivered(&format!("{}", index / 2), comment(index / 2)));
        let are_new = join_all(events.map(|event| store.enqueue(FORGE, event))).await;
        assert_eq!(are_new.into_iter().filter(|it| *it.as_ref().unwrap()).count(), 600);
        assert_eq!(database.open().await.backlog().await.unwrap().waiting, 600);
        store.queued().await;
    }

    async fn a_replay_changes_nothing(store: Store) {
        let event = || delivered("one\0", push(1, "aa"));
        assert!(store.enqueue(FORGE, event()).await.unwrap());
        assert_eq!(drain(&store).await, [(1, Trigger::Change)]);
        assert!(!store.enqueue(FORGE, event()).await.unwrap());
        assert_eq!(drain(&store).await, []);
        assert!(store.enqueue("another forge", event()).await.unwrap());
    }

    async fn events_coalesce_and_one_during_a_turn_causes_another(store: Store) {
        let mut in_capitals = comment(1);
        in_capitals.repository = REPOSITORY.to_uppercase();
        enqueue(&store, [comment(1), push(1, "aa"), in_capitals]).await;
        let job = claim(&store).await.unwrap();
        assert_eq!(job.request, JobRequest { pushed: Some(commit("aa")), ..Trigger::Change.into() });
        enqueue(&store, [comment(1)]).await;
        assert!(claim(&store).await.is_none());
        store.release(&job, Release::Done).await.unwrap();
        assert_eq!(drain(&store).await, [(1, Trigger::Event)]);
    }

    async fn no_job_goes_to_two_servers(database: Database) {
        let servers = [database.open().await, database.open().await];
        enqueue(&servers[0], (0..40).map(comment)).await;
        let claiming = servers.iter().cycle().take(8).cloned().map(|store| {
            tokio::spawn(async move {
                let mut numbers = Vec::new();
                while let Some(job) = claim(&store).await {
                    numbers.push(job.id.number);
                }
                numbers
            })
        });
        let numbers = Vec::from_iter(join_all(claiming).await.into_iter().flat_map(Result::unwrap));
        assert_eq!((numbers.len(), HashSet::<u64>::from_iter(numbers).len()), (40, 40));
        assert_eq!(servers[1].backlog().await.unwrap().running, 40);
    }

    async fn the_holder_hears_of_a_push_and_the_next_turn_gets_it(store: Store) {
        enqueue(&store, [push(1, "aa")]).await;
        let job = claim(&store).await.unwrap();
        assert_eq!(store.renew(&job, LONG).await.unwrap(), Renewal::Held(None));
        enqueue(&store, [push(1, "bb"), comment(1)]).await;
        assert_eq!(store.renew(&job, LONG).await.unwrap(), Renewal::Held(Some(commit("bb"))));
        store.release(&job, Release::Unfinished).await.unwrap();
        let next = claim(&store).await.unwrap();
        assert_eq!((next.request.pushed, next.failures, next.deaths), (Some(commit("bb")), 0, 0));
    }

    async fn a_head_finds_its_pull_requests_also_in_their_first_turn(store: Store) {
        enqueue(&store, (1..=4).map(comment)).await;
        let mut running = Vec::new();
        while let Some(job) = claim(&store).await {
            // The turn on 4 has not heard from the forge yet.
            if let Some(head) = [(1, "aa"), (2, "aa"), (3, "bb")].iter().find(|it| it.0 == job.id.number) {
                store.note_shown(&job, &shown(head.0, head.1)).await.unwrap();
            }
            match job.id.number {
                1 => store.release(&job, Release::Done).await.unwrap(),
                _ => running.push(job),
            }
        }
        enqueue(&store, [Event::new(REPOSITORY, About::Head(commit("aa")), Trigger::Event)]).await;
        for job in running {
            store.release(&job, Release::Done).await.unwrap();
        }
        assert_eq!(drain(&store).await, [1, 2, 4].map(|number| (number, Trigger::Event)));
    }

    async fn a_dead_workers_request_is_taken_over_and_it_can_write_no_more(store: Store) {
        enqueue(&store, [push(1, "aa")]).await;
        let dead = claim(&store).await.unwrap();
        store.save_gate_state(&dead, &GateState::default()).await.unwrap();
        make_due(&store).await;
        assert!(store.save_gate_state(&dead, &GateState::default()).await.is_err());
        let heir = claim(&store).await.unwrap();
        assert_eq!((&heir.request, heir.deaths), (&dead.request, 1));
        assert!(store.save_gate_state(&dead, &GateState::default()).await.is_err());
        assert_eq!(store.renew(&dead, LONG).await.unwrap(), Renewal::Lost);
        store.release(&dead, Release::Done).await.unwrap();
        assert_eq!(store.renew(&heir, LONG).await.unwrap(), Renewal::Held(None));
    }

    async fn a_failure_backs_off_until_its_time_or_a_push(store: Store) {
        enqueue(&store, [push(1, "aa")]).await;
        for failures in 0..3 {
            make_due(&store).await;
            let job = claim(&store).await.unwrap();
            assert_eq!((job.request.trigger, job.failures, job.deaths), (Trigger::Change, failures, 0));
            store.release(&job, Release::Failed { back_off: LONG }).await.unwrap();
            enqueue(&store, [comment(1)]).await;
            assert!(claim(&store).await.is_none());
        }
        enqueue(&store, [push(1, "bb")]).await;
        assert_eq!(claim(&store).await.unwrap().failures, 0);
    }

    async fn a_busy_repository_does_not_starve_another(store: Store) {
        let calm = |number| {
            let mut event = comment(number);
            event.repository = "team/calm".into();
            event
        };
        enqueue(&store, (1..=20).map(comment)).await;
        let slow = claim(&store).await.unwrap();
        assert!(store.claim(LONG, std::slice::from_ref(&slow.id)).await.unwrap().is_none());
        enqueue(&store, (101..=104).map(calm)).await;
        let next_is_calm = async || {
            let job = claim(&store).await.unwrap();
            store.release(&job, Release::Done).await.unwrap();
            job.id.number > 100
        };
        assert_eq!([next_is_calm().await, next_is_calm().await], [true, true]);
        store.release(&slow, Release::Done).await.unwrap();
        for is_calm in [false, true, false, true, false] {
            assert_eq!(next_is_calm().await, is_calm);
        }
    }

    async fn one_turn_of_a_repository_merges_at_a_time(store: Store) {
        enqueue(&store, (1..=2).map(comment)).await;
        let (first, second) = (claim(&store).await.unwrap(), claim(&store).await.unwrap());
        for (job, gets_it) in [(&first, true), (&second, false), (&first, true)] {
            assert_eq!(store.reserve_merging(job).await.unwrap(), gets_it);
        }
        store.release(&first, Release::Done).await.unwrap();
        assert!(store.reserve_merging(&second).await.unwrap());
    }

    async fn a_failed_commit_promises_nothing_and_the_store_recovers(store: Store) {
        let event = || delivered("one", comment(1));
        store.write(store.query("ALTER TABLE jobs RENAME TO gone")).await.unwrap();
        assert!(store.enqueue(FORGE, event()).await.is_err());
        store.write(store.query("ALTER TABLE gone RENAME TO jobs")).await.unwrap();
        assert!(store.enqueue(FORGE, event()).await.unwrap());
    }
}
