use werkrevisor_core::config::ReviewPolicy;
use werkrevisor_host::calibration::{Calibration, Judgments, Labels};

use super::*;
use crate::store::reviews::samples::{Sample, may};
use crate::store::testing::on_both_databases;

fn by_ada(what: Decided) -> Decision {
    Decision { by: "ada".into(), what, at: None }
}

async fn lines(store: &Store) -> Vec<String> {
    store.labels().await.unwrap().lines().skip(1).map(str::to_owned).collect()
}

on_both_databases! {
    async fn the_latest_mark_wins_and_can_be_taken_back(store: Store) {
        for id in ["a", "b"] {
            Sample::new(id, may("01T10:00")).finding("f", "high").store(&store).await;
        }
        assert!(!store.mark("a", "other", Some(Mark::Real)).await.unwrap());
        assert!(!store.mark("gone", "f", Some(Mark::Real)).await.unwrap());
        for (review, mark, line) in [
            ("b", Some(Mark::Real), "f,real,mark,b"),
            ("a", Some(Mark::False), "f,false,mark,a"),
            ("b", Some(Mark::Real), "f,real,mark,b"),
            ("b", None, "f,false,mark,a"),
        ] {
            assert!(store.mark(review, "f", mark).await.unwrap());
            assert_eq!(lines(&store).await, [line]);
        }
        assert_eq!(store.marks("a").await.unwrap(), [("f".into(), Mark::False)]);
    }

    async fn calibrate_reads_marks_dismissals_and_approvals(store: Store) {
        let sample = Sample::new("a", may("01T10:00")).finding("marked", "high");
        let sample = sample.finding("dismissed", "high").finding("passed", "medium");
        sample.finding("slight", "low").store(&store).await;
        Sample::new("b", may("01T11:00")).finding("lifted", "high").store(&store).await;
        store.mark("a", "marked", Some(Mark::Real)).await.unwrap();
        let dismissal = Decided::Dismissed { finding: "dismissed".into(), reason: "=1,\0".into() };
        let decisions = [by_ada(Decided::Approved), by_ada(dismissal)];
        store.set_decisions("a", &decisions).await.unwrap();
        store.set_decisions("b", &[by_ada(Decided::Lifted { reason: "ok".into() })]).await.unwrap();
        store.set_decisions("gone", &decisions).await.unwrap();
        assert_eq!(store.review("a").await.unwrap().unwrap().decisions, decisions);
        assert_eq!(
            lines(&store).await,
            ["dismissed,false,dismissal,a", "marked,real,mark,a", "passed,false,approval,a"]
        );

        let label = |line: &String| (line.split(',').next().unwrap().to_owned(), line.contains(",real,"));
        let labels: Labels = lines(&store).await.iter().map(label).collect();
        let (records, mut judgments) = (store.labelled_records().await.unwrap(), Judgments::default());
        records.lines().for_each(|line| judgments.add_line(line.as_bytes()));
        let result = Calibration::new(&judgments, &labels, &ReviewPolicy::default());
        assert_eq!((result.records, result.skipped_lines, result.unmatched_labels.len()), (1, 0, 0));
        assert_eq!((result.real_findings, result.false_findings), (1, 2));

        store.set_decisions("a", &[]).await.unwrap();
        assert_eq!(lines(&store).await, ["marked,real,mark,a"]);
    }
}
