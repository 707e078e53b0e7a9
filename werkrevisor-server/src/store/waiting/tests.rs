use Trigger::{Change, Event};
use werkrevisor_forge::About;
use werkrevisor_gate::Stage;

use super::*;
use crate::store::samples::*;
use crate::store::testing::on_both_databases;
use crate::store::{Outcome, Release};

async fn waits(store: &Store, number: u64, line: Option<&str>, wake: Option<Wake>) {
    let outcome = Outcome { line: line.map(str::to_owned), wake, ..at_stage(Stage::AwaitsMachine) };
    turn(store, comment(number), outcome).await;
}

async fn woken(store: &Store) -> Vec<(u64, Trigger)> {
    store.wake_the_due().await.unwrap();
    drain(store).await
}

async fn pause(store: &Store) -> i64 {
    store.rows::<(i64,)>(store.query("SELECT pause FROM pull_requests")).await.unwrap()[0].0
}

on_both_databases! {
    async fn the_next_in_each_line_is_woken_when_the_first_has_left(store: Store) {
        waits(&store, 1, Some("main"), None).await;
        for (number, branch) in [(2, "main"), (3, "main"), (4, "release")] {
            waits(&store, number, Some(branch), Some(Wake::Line)).await;
        }
        assert!(store.is_anyone_ahead(&id(2), "main").await.unwrap());
        assert_eq!(woken(&store).await, [(4, Event)]);
        waits(&store, 1, None, None).await;
        assert!(!store.is_anyone_ahead(&id(2), "main").await.unwrap());
        assert_eq!(woken(&store).await, [(2, Event), (4, Event)]);
    }

    async fn the_lock_goes_to_the_lowest_number_once_nobody_merges(store: Store) {
        for number in [2, 3] {
            waits(&store, number, None, Some(Wake::Lock)).await;
        }
        store.enqueue(FORGE, comment(1)).await.unwrap();
        let merging = claim(&store).await.unwrap();
        assert!(store.reserve_merging(&merging).await.unwrap());
        assert_eq!(woken(&store).await, []);
        store.release(&merging, Release::Done).await.unwrap();
        assert_eq!(woken(&store).await, [(2, Event)]);

        waits(&store, 1, None, Some(Wake::Forge)).await;
        execute(&store, "UPDATE pull_requests SET wake_at = wake_at + 600000").await;
        assert_eq!(woken(&store).await, []);
        execute(&store, "UPDATE pull_requests SET pause = 60000").await;
        assert_eq!(woken(&store).await, [(2, Event)]);
    }

    async fn a_time_wakes_and_the_same_wait_again_takes_a_longer_pause(store: Store) {
        waits(&store, 1, None, Some(Wake::Review(Timestamp::UNIX_EPOCH))).await;
        assert_eq!(woken(&store).await, [(1, Change)]);
        let mut pauses = Vec::new();
        for _ in 0..20 {
            execute(&store, "UPDATE pull_requests SET wake_at = 0").await;
            waits(&store, 1, None, Some(Wake::Review(Timestamp::UNIX_EPOCH))).await;
            pauses.push(pause(&store).await);
        }
        assert!(pauses.is_sorted() && (pauses[0], pauses[19]) == (500, 300_000), "{pauses:?}");
        assert_eq!(woken(&store).await, []);
        waits(&store, 1, None, Some(Wake::At(Timestamp::MAX))).await;
        assert_eq!((woken(&store).await, pause(&store).await), (vec![], 0));
    }

    async fn a_result_on_a_commit_that_is_no_head_wakes_what_a_red_base_has_stopped(store: Store) {
        waits(&store, 1, None, Some(Wake::Base)).await;
        waits(&store, 2, None, None).await;
        let result = werkrevisor_forge::Event::new(REPOSITORY, About::Head(commit("cc")), Event);
        store.enqueue(FORGE, result).await.unwrap();
        assert_eq!(drain(&store).await, [(1, Event)]);
    }
}
