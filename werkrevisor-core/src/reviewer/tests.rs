//! The promises that the pipeline keeps, whatever its rules and its model do.

mod checks;

use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;

use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use super::*;
use crate::testing::{ChangeBuilder, KeepAll, ScriptedModel, block_on, finding};
use crate::{ModelAnswer, ReadError, ReasonCode, RepoPath, Seen, Severity, Snapshot, Verdict};

/// Gives one reason of each of these colours.
struct Giving(Vec<Verdict>);

impl Rule for Giving {
    fn check(&self, _: &Subject, outcome: &mut Outcome) {
        outcome
            .extend(self.0.iter().map(|&verdict| ReasonCode::new("given", verdict, "").reason("")));
    }

    fn needs(&self, _: File<'_>, _: Side) -> bool {
        true
    }
}

fn reviewer(colours: &[Verdict]) -> Reviewer {
    Reviewer::new(HostConfig::default(), Vec::new(), Arc::new(KeepAll))
        .with_rule(Giving(colours.into()))
}

fn change() -> ChangeBuilder {
    ChangeBuilder::new().modified("a.py", "a\n", "b\n").added("b.py", "b\n")
}

fn review(colours: &[Verdict], model: ScriptedModel) -> Review {
    let reviewer = reviewer(colours).with_model(Arc::new(model));
    block_on(reviewer.complete(change().screen(&reviewer)))
}

fn answers() -> impl Strategy<Value = ModelAnswer> {
    let severity = prop::sample::select(vec![Severity::Low, Severity::Medium, Severity::High]);
    (prop::collection::vec(severity, 0..4), any::<bool>()).prop_map(|(severities, high_risk)| {
        let findings = severities.into_iter().map(|severity| finding(severity, "Bug", "a.py", 1));
        ModelAnswer { findings: findings.collect(), high_risk, ..ModelAnswer::default() }
    })
}

fn colours() -> impl Strategy<Value = Vec<Verdict>> {
    prop::collection::vec(prop::sample::select(&Verdict::ALL[..]), 0..3)
}

proptest! {
    #![proptest_config(ProptestConfig {
        rng_seed: RngSeed::Fixed(3), failure_persistence: None, ..Default::default()
    })]

    #[test]
    fn a_further_reason_never_improves_a_verdict(some in colours(), more in colours(), answer in answers()) {
        let verdict = |colours: &[Verdict]| review(colours, ScriptedModel::new(Ok(answer.clone()))).verdict;
        prop_assert!(verdict(&[some.clone(), more].concat()) >= verdict(&some));
    }

    #[test]
    fn a_further_finding_never_improves_a_verdict(answer in answers(), other in answers()) {
        let mut both = answer.clone();
        both.findings.extend(other.findings);
        let verdict = |answer| review(&[], ScriptedModel::new(Ok(answer))).verdict;
        prop_assert!(verdict(both) >= verdict(answer));
    }

    #[test]
    fn a_model_neither_gives_red_nor_drops_a_rules_reason(colours in colours(), answer in answers()) {
        let review = review(&colours, ScriptedModel::new(Ok(answer)));
        prop_assert_eq!(review.verdict == Verdict::Red, colours.contains(&Verdict::Red));
        let given = review.reasons.iter().filter(|reason| reason.code == "given");
        let mut expected = colours;
        expected.sort_by_key(|&verdict| Reverse(verdict));
        prop_assert_eq!(Vec::from_iter(given.map(|reason| reason.verdict)), expected);
    }
}

#[test]
fn a_file_that_the_client_left_out_is_never_green() {
    let review = review(&[], ScriptedModel::reporting(Vec::new()).overlooking("b.py"));
    assert_eq!(review.verdict, Verdict::Yellow);
    assert!(review.reasons[0].is(&codes::CONTEXT_INCOMPLETE));
    assert_eq!(review.files[1].seen, Some(Seen::Unseen));
}

#[test]
fn a_file_that_could_not_be_read_is_never_green() {
    struct Damaged;
    impl Source for Damaged {
        fn list(&self, _: Snapshot) -> Result<Vec<RepoPath>, ReadError> {
            Ok(Vec::new())
        }
        fn read(
            &self,
            _: Snapshot,
            paths: &[&RepoPath],
            _: usize,
        ) -> Vec<Result<String, ReadError>> {
            vec![Err(ReadError::Failed("damaged".into())); paths.len()]
        }
    }
    let review = reviewer(&[]).screen(change().build().0, Arc::new(Damaged)).into_review();
    assert_eq!(review.verdict, Verdict::Yellow);
    assert_eq!(review.reasons[0].path, Some("a.py".into()));
}

#[test]
fn the_head_is_read_once_for_the_diff_and_the_context_and_never_given_with_a_secret() {
    struct Counting(Arc<dyn Source>, AtomicUsize);
    impl Source for Counting {
        fn list(&self, at: Snapshot) -> Result<Vec<RepoPath>, ReadError> {
            self.0.list(at)
        }
        fn read(
            &self,
            at: Snapshot,
            paths: &[&RepoPath],
            max: usize,
        ) -> Vec<Result<String, ReadError>> {
            self.1.fetch_add(usize::from(at == Snapshot::Head) * paths.len(), Relaxed);
            self.0.read(at, paths, max)
        }
    }
    let reviewer = Reviewer::new(HostConfig::default(), Vec::new(), Arc::new(KeepAll));
    let (built, source) = change().build();
    let source = Arc::new(Counting(source, AtomicUsize::new(0)));
    let screening = reviewer.screen(built, source.clone());
    assert_eq!(screening.request().redacted_head(&"a.py".into()), Ok("b\n".into()));
    assert_eq!(source.1.load(Relaxed), 1);
    screening.request().masked();
    assert_eq!(screening.request().redacted_head(&"a.py".into()), Ok("b\n".into()));
    assert_eq!(source.1.load(Relaxed), 1);

    let screening = change().screen(&reviewer);
    let request = crate::ReviewRequest { holds_secret: true, ..screening.request() };
    assert_eq!(request.redacted_head(&"a.py".into()), Err(ReadError::NoRepository));
}
