//! A database of the first schema, with rows in every table, must come through all later migrations.

use jiff::Timestamp;
use sqlx::Executor;
use werkrevisor_core::{Usd, Verdict};
use werkrevisor_gate::{Decided, Stage, Trigger};

use super::samples::{claim, commit};
use super::testing::{Database, on_both_databases};
use super::{Mark, PullRequestId, ReviewFilter, Store};

const ROWS: &str = include_str!("../../fixtures/schema-2.sql");

on_both_databases! {
    async fn it_is_read_back_whole(database: Database) {
        let old = Store::open_at(database.url.as_deref(), &database.folder, 2).await.unwrap();
        old.writer.execute(ROWS).await.unwrap();
        let (store, id) = (database.open().await, PullRequestId::new("stand-in", "acme/shop", 1));

        let job = claim(&store).await.unwrap();
        assert_eq!((job.id.number, job.request.trigger, job.failures), (2, Trigger::Change, 3));
        assert_eq!(job.request.pushed, Some(commit("bb")));
        for (count, rows) in [("SELECT COUNT(*) FROM deliveries", 2), ("SELECT COUNT(*) FROM answers", 1)] {
            assert_eq!(store.rows::<(i64,)>(store.query(count)).await.unwrap(), [(rows,)]);
        }

        let tracked = store.tracked(&id).await.unwrap().unwrap();
        assert_eq!(tracked.summary.stage, Stage::MergedApproved);
        let decisions = store.host_decisions(&id).await.unwrap();
        assert!(decisions.merging_is_stopped && decisions.idle_head == Some(tracked.summary.head));
        assert_eq!(Some(&decisions.approvals[0].result), tracked.summary.result.as_ref());
        let spent = store.spent(&id, tracked.since).await.unwrap();
        assert_eq!([spent.on_pull_request, spent.today], [Usd::from_nanos(1_250_000); 2]);

        let review = tracked.review.unwrap();
        let stored = store.review(&review).await.unwrap().unwrap();
        let findings = &stored.record.review.findings;
        assert_eq!(findings[0].title, "The total is off by one");
        assert_eq!(stored.origin.unwrap().pull_request, id);
        assert_eq!(stored.decisions[0].what, Decided::Approved);
        let state = store.gate_state(&id).await.unwrap().unwrap();
        assert_eq!(&state.latest_review().unwrap().1.findings, findings);
        let marks = store.marks(&review).await.unwrap();
        assert_eq!(marks, [(findings[0].id.to_string(), Mark::Real)]);
        store.describe_labels().await.unwrap();
        assert_eq!(store.marked_findings(9).await.unwrap()[0].title, findings[0].title);
        assert_eq!(store.count_colours(&[Stage::MergedApproved]).await.unwrap(), [(Verdict::Yellow, 1)]);
        let filter = ReviewFilter { reason: Some("model_finding".into()), ..ReviewFilter::default() };
        assert_eq!(store.reviews(&filter, 9).await.unwrap()[0].verdict, Verdict::Yellow);
        assert_eq!(store.total(&filter).await.unwrap(), (1, stored.record.review.usage.cost_usd));
        assert_eq!(store.sums_since(Timestamp::UNIX_EPOCH).await.unwrap().reviews, 1);
        store.prune_reviews(Timestamp::UNIX_EPOCH, 0).await.unwrap();
        assert!(store.review(&review).await.unwrap().is_none());
    }
}
