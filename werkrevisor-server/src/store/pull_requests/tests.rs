use jiff::SignedDuration;
use werkrevisor_core::Usd;
use werkrevisor_core::internal::config::Budget;
use werkrevisor_host::CacheKey;

use super::*;
use crate::store::samples::*;
use crate::store::testing::on_both_databases;
use crate::store::{Allowance, Outcome};

fn per_day(nanos: u64, days_ago: i64) -> Allowance {
    let mut budget = Budget::default();
    budget.per_day_usd = Some(Usd::from_nanos(nanos));
    Allowance::new(&budget, Timestamp::now() - SignedDuration::from_hours(24 * days_ago))
}

#[test]
fn only_a_new_day_or_a_higher_budget_buys_more() {
    let earlier = per_day(5, 1);
    assert!(per_day(5, 0).exceeds(&earlier) && per_day(6, 1).exceeds(&earlier));
    assert!(!earlier.exceeds(&earlier) && !per_day(4, 1).exceeds(&earlier));
}

on_both_databases! {
    async fn summaries_and_troubles_are_listed(store: Store) {
        turn(&store, push(1, "aa"), at_stage(Stage::AwaitsApproval)).await;
        turn(&store, push(2, "aa"), at_stage(Stage::MergedAlone)).await;
        let since = store.tracked(&id(1)).await.unwrap().unwrap().since;
        turn(&store, comment(1), Outcome::failed("git\0")).await;
        let troubled = store.in_trouble(9).await.unwrap();
        let [Tracked { summary, trouble: Some(_), .. }] = &troubled[..] else { panic!() };
        assert_eq!(summary.stage, Stage::AwaitsApproval);
        turn(&store, comment(1), at_stage(Stage::AwaitsApproval)).await;
        assert!(store.in_trouble(9).await.unwrap().is_empty());
        let waiting = store.in_stages(&[Stage::AwaitsApproval, Stage::Closed], 9).await.unwrap();
        assert_eq!(Vec::from_iter(waiting.into_iter().map(|it| (it.id, it.since))), [(id(1), since)]);
        let counts = [(Stage::AwaitsApproval, 1), (Stage::MergedAlone, 1)];
        assert_eq!(store.count_stages(Timestamp::UNIX_EPOCH).await.unwrap(), counts);
        assert_eq!(store.count_stages(Timestamp::MAX).await.unwrap(), counts[..1]);
    }

    async fn only_the_result_that_holds_is_approved(store: Store) {
        turn(&store, push(1, "aa"), at_stage(Stage::AwaitsApproval)).await;
        assert!(!store.approve(&id(1), "other\0", &"ada".into()).await.unwrap());
        assert_eq!(drain(&store).await, []);
        for _ in 0..2 {
            assert!(store.approve(&id(1), "first", &"ada".into()).await.unwrap());
        }
        assert_eq!(drain(&store).await, [(1, Trigger::Event)]);
        assert_eq!(store.host_decisions(&id(1)).await.unwrap().approvals.len(), 1);
    }

    async fn releasing_the_switch_queues_what_waited(store: Store) {
        store.stop_merging(true).await.unwrap();
        turn(&store, push(1, "aa"), at_stage(Stage::AwaitsMachine)).await;
        turn(&store, push(2, "aa"), at_stage(Stage::AwaitsAuthor)).await;
        assert!(store.host_decisions(&id(1)).await.unwrap().merging_is_stopped);
        store.stop_merging(false).await.unwrap();
        assert_eq!(store.merging_stopped().await.unwrap(), None);
        assert_eq!(drain(&store).await, [(1, Trigger::Event)]);
    }

    async fn a_starved_review_is_taken_up_once_and_a_comment_does_not_use_up_its_day(store: Store) {
        let (yesterday, today) = (per_day(5, 1), per_day(5, 0));
        for (event, allowance, has_reviewed) in [(push(1, "aa"), &yesterday, true), (comment(1), &today, false)] {
            let mut outcome = at_stage(Stage::AwaitsApproval);
            outcome.summary.as_mut().unwrap().lacks_budget = true;
            turn(&store, event, Outcome { allowance: allowance.clone(), has_reviewed, ..outcome }).await;
        }
        assert_eq!(store.starved().await.unwrap(), [(id(1), yesterday)]);
        for due in [&[(1, Trigger::Change)][..], &[]] {
            store.take_up(&id(1), &today).await.unwrap();
            assert_eq!(drain(&store).await, due);
        }
    }

    async fn pruning_spares_what_is_open(store: Store) {
        let (key, now) = (CacheKey::new("a", "b"), Timestamp::now());
        store.keep_answer(&key, "answer").await.unwrap();
        for (number, stage) in [(1, Stage::AwaitsAuthor), (2, Stage::Closed)] {
            turn(&store, push(number, "aa"), at_stage(stage)).await;
            store.spend(&id(number), Usd::from_nanos(7), now).await.unwrap();
        }
        for (hours, kept) in [(-48, true), (48, false)] {
            store.prune(now + SignedDuration::from_hours(hours)).await.unwrap();
            assert_eq!(store.answer(&key).await.unwrap().is_some(), kept);
            for (id, kept) in [(id(1), true), (id(2), kept)] {
                assert_eq!(store.gate_state(&id).await.unwrap().is_some(), kept);
                assert_eq!(store.spent(&id, now).await.unwrap().on_pull_request > Usd::ZERO, kept);
            }
        }
    }

    async fn a_duty_goes_to_one_server_until_it_ends(store: Store) {
        assert!(store.take_duty("polling", LONG).await.unwrap());
        assert!(!store.take_duty("polling", LONG).await.unwrap());
        store.keep_duty("polling", std::time::Duration::ZERO).await.unwrap();
        assert!(store.take_duty("polling", LONG).await.unwrap());
    }
}
