use Trigger::{Change, Event};

use super::*;
use crate::store::Outcome;
use crate::store::samples::*;
use crate::store::testing::on_both_databases;

fn listed(number: u64, hours_ago: i64) -> OpenPullRequest {
    let mut listed = OpenPullRequest::default();
    (listed.number, listed.head) = (number, commit("aa"));
    listed.updated = Some(Timestamp::now() - SignedDuration::from_hours(hours_ago));
    listed
}

async fn poll(store: &Store, open: &[OpenPullRequest]) -> Vec<(u64, Trigger)> {
    store.reconcile(FORGE, REPOSITORY, open).await.unwrap();
    drain(store).await
}

async fn is_idle(store: &Store, number: u64) -> bool {
    store.host_decisions(&id(number)).await.unwrap().idle_head == Some(commit("aa"))
}

on_both_databases! {
    async fn a_poll_asks_for_a_review_only_if_the_change_is_new(store: Store) {
        let mut open = Vec::from_iter((1..=6).map(|number| listed(number, 1)));
        assert_eq!(poll(&store, &open).await, Vec::from_iter((1..=6).map(|it| (it, Change))));
        assert_eq!(poll(&store, &open).await, []);
        (open[0].head, open[1].base_branch) = (commit("bb"), "next".into());
        (open[2].draft, open[3].title) = (true, "New".into());
        open[4] = listed(5, 0);
        let due = [(1, Change), (2, Change), (3, Change), (4, Change), (5, Event)];
        assert_eq!(poll(&store, &open).await, due);
        execute(&store, "UPDATE pull_requests SET looked_at = 0 WHERE number = 6").await;
        assert_eq!(poll(&store, &open).await, [(6, Event)]);
    }

    async fn a_poll_does_not_repeat_the_change_of_a_webhook(store: Store) {
        turn(&store, push(1, "aa"), at_stage(Stage::AwaitsApproval)).await;
        turn(&store, comment(2), at_stage(Stage::Unreviewed)).await;
        assert_eq!(poll(&store, &[listed(1, 0), listed(2, 0)]).await, [(1, Event), (2, Change)]);
    }

    async fn what_awaits_a_machine_or_is_owed_a_turn_comes_back(store: Store) {
        let open = [listed(1, 0), listed(2, 0), listed(3, 0)];
        poll(&store, &open).await;
        turn(&store, push(1, "aa"), at_stage(Stage::AwaitsMachine)).await;
        turn(&store, push(2, "aa"), Outcome { is_owed: true, ..Outcome::failed("down") }).await;
        turn(&store, comment(2), at_stage(Stage::Unreviewed)).await;
        assert_eq!(poll(&store, &open).await, [(1, Event), (2, Change)]);
        store.revisit(LONG).await.unwrap();
        assert_eq!(drain(&store).await, []);
        store.revisit(Duration::ZERO).await.unwrap();
        assert_eq!(drain(&store).await, [(1, Event), (2, Change)]);
        turn(&store, push(2, "aa"), at_stage(Stage::AwaitsAuthor)).await;
        assert_eq!(poll(&store, &open).await, [(1, Event)]);
    }

    async fn a_long_wait_for_a_machine_costs_no_turn_with_each_poll(store: Store) {
        let open = [listed(1, 2)];
        poll(&store, &open).await;
        turn(&store, comment(1), at_stage(Stage::AwaitsMachine)).await;
        execute(&store, "UPDATE pull_requests SET since = since - 600000, looked_at = looked_at - 200000").await;
        assert_eq!(poll(&store, &open).await, [(1, Event)]);
        turn(&store, comment(1), at_stage(Stage::AwaitsMachine)).await;
        assert_eq!(poll(&store, &open).await, []);
        store.revisit(Duration::ZERO).await.unwrap();
        assert_eq!(drain(&store).await, [(1, Event)]);
    }

    async fn what_is_no_longer_open_gets_a_last_turn(store: Store) {
        poll(&store, &[listed(1, 0)]).await;
        assert_eq!(poll(&store, &[]).await, [(1, Event)]);
        turn(&store, comment(1), at_stage(Stage::Closed)).await;
        assert_eq!(poll(&store, &[]).await, []);
        assert_eq!(poll(&store, &[listed(1, 0)]).await, [(1, Change)]);
    }

    async fn only_a_pull_request_that_is_known_to_be_fresh_is_not_idle(store: Store) {
        for event in [push(1, "aa"), comment(2), comment(3), push(3, "aa"), push(4, "older")] {
            turn(&store, event, Outcome::default()).await;
        }
        poll(&store, &[listed(2, 0), listed(5, 23), listed(6, 25)]).await;
        // The poll did not list 7, and a replayed push does not make 6 younger.
        for event in [push(6, "aa"), comment(7)] {
            turn(&store, event, Outcome::default()).await;
        }
        for number in 1..=7 {
            assert_eq!(is_idle(&store, number).await, [2, 4, 6].contains(&number), "{number}");
        }
    }
}
