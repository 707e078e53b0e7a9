use std::collections::BTreeSet;

use futures_util::future::join_all;
use jiff::SignedDuration;
use jiff::civil::date;
use werkrevisor_host::UsageRecord;

use super::*;
use crate::store::ReviewFilter;
use crate::store::reviews::samples::{Sample, may};
use crate::store::testing::{Database, on_both_databases};

fn counted<'a>(records: impl Iterator<Item = &'a UsageRecord>) -> Sums {
    let (mut sums, mut pull_requests) = (Sums::default(), BTreeSet::new());
    for record in records {
        sums.reviews += 1;
        sums.cost = sums.cost + record.review.usage.cost_usd;
        sums.llm_cost = sums.llm_cost + record.review.usage.calls[0].cost_usd;
        sums.judge_cost = sums.judge_cost + record.review.usage.calls[1].cost_usd;
        pull_requests.extend(record.pull_request.map(|number| (&record.repository, number)));
    }
    Sums { pull_requests: pull_requests.len() as u64, ..sums }
}

/// Holds the running sums against a count of those `records` that are still there.
async fn assert_sums(store: &Store, records: &[UsageRecord], left: usize) {
    let listed = store.reviews(&ReviewFilter::default(), 1000).await.unwrap();
    let kept = || records.iter().filter(|record| listed.iter().any(|it| it.id == record.id));
    assert_eq!(kept().count(), left);
    for since in records.iter().step_by(9).map(|record| record.time) {
        let expected = counted(kept().filter(|record| record.time >= since));
        assert_eq!(store.sums_since(since).await.unwrap(), expected, "{since}");
    }
    let day = |record: &UsageRecord| Offset::UTC.to_datetime(record.time).date();
    let days = kept().map(day).collect::<BTreeSet<_>>().into_iter().rev();
    let days: Vec<_> =
        days.map(|date| (date, counted(kept().filter(|it| day(it) == date)))).collect();
    assert_eq!(store.days(date(2026, 5, 1)).await.unwrap(), days);
    let breakdown = store.breakdown(date(2026, 5, 1)).await.unwrap();
    let by_model: Usd = breakdown.cost_by_model.iter().map(|(_, cost)| *cost).sum();
    assert_eq!(by_model, counted(kept()).cost);
}

on_both_databases! {
    async fn the_excerpt_selection_counts_as_llm_cost(store: Store) {
        Sample::new("a", may("01T10:00"))
            .paying(Purpose::Excerpt, "cheap", 1)
            .paying(Purpose::Review, "strong", 20)
            .paying(Purpose::Checks, "strong", 300)
            .paying(Purpose::Judge, "judge", 4000)
            .store(&store)
            .await;
        let expected =
            Sums { cost: usd(4321), llm_cost: usd(321), judge_cost: usd(4000), reviews: 1, pull_requests: 0 };
        assert_eq!(store.sums_since(may("01T09:30")).await.unwrap(), expected);
        assert_eq!(store.days(date(2026, 5, 1)).await.unwrap(), [(date(2026, 5, 1), expected)]);
    }

    async fn sums_stay_exact_while_two_servers_add_and_prune(database: Database) {
        let stores = [database.open().await, database.open().await];
        let mut random = fastrand::Rng::with_seed(7);
        let records = Vec::from_iter((0..260).map(|index| {
            let time = may("01T00:00") + SignedDuration::from_mins(20 * random.i64(0..216));
            Sample::new(&format!("r{index}"), time)
                .on(["a/a", "a/b"][random.usize(..2)], random.u64(..40).checked_sub(4))
                .paying(Purpose::Review, "m", random.u64(..1_000_000_000))
                .paying(Purpose::Judge, "j", random.u64(..100))
                .finding("f", "high")
                .0
        }));
        let (early, late) = records.split_at(240);
        let add_all = async |store: &Store, records: &[UsageRecord]| {
            let mut added = 0;
            for record in records {
                added += usize::from(store.add_review(record, None).await.unwrap());
            }
            added
        };
        let added = join_all(stores.iter().map(|store| add_all(store, early))).await;
        assert_eq!(added.iter().sum::<usize>(), early.len());
        assert_sums(&stores[0], &records, early.len()).await;

        // Marks make pruning take reviews from the middle of a pull request's history.
        for record in &early[..15] {
            stores[0].mark(&record.id, "f", Some(crate::store::Mark::Real)).await.unwrap();
        }
        let prune = async |store: &Store| store.prune_reviews(may("01T12:00"), 30).await.unwrap();
        tokio::join!(prune(&stores[0]), add_all(&stores[1], late));
        prune(&stores[1]).await;
        assert_sums(&stores[0], &records, 30).await;
    }

    async fn the_breakdown_ranks_its_days_and_leaves_out_hints(store: Store) {
        let yellow = |id, time| Sample::new(id, may(time)).because("size_lines", Verdict::Yellow);
        yellow("old", "01T23:59").paying(Purpose::Review, "old", 99).store(&store).await;
        yellow("a", "02T00:00").because("size_lines", Verdict::Yellow).paying(Purpose::Judge, "j", 1).store(&store).await;
        yellow("b", "03T10:00").because("writing", Verdict::Green).store(&store).await;
        yellow("c", "03T10:00").on("a/a", 1).because("secret", Verdict::Red).paying(Purpose::Review, "m", 5).store(&store).await;

        let breakdown = store.breakdown(date(2026, 5, 2)).await.unwrap();
        assert_eq!(breakdown.verdicts, [(Verdict::Yellow, 2), (Verdict::Red, 1)]);
        assert_eq!(breakdown.cost_by_repository, [(Some("a/a".into()), usd(5)), (None, usd(1))]);
        assert_eq!(breakdown.cost_by_model, [("m".into(), usd(5)), ("j".into(), usd(1))]);
        assert_eq!(breakdown.cost_by_purpose, [(Purpose::Review, usd(5)), (Purpose::Judge, usd(1))]);
        assert_eq!(breakdown.reasons, [("size_lines".into(), 3), ("secret".into(), 1)]);
    }
}
