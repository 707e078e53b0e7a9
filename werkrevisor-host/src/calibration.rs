//! How well the judge's values tell real findings from false ones, and which thresholds suit them.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};

use jiff::Timestamp;
use serde::Serialize;
use werkrevisor_core::config::ReviewPolicy;
use werkrevisor_core::{Judgment, Purpose, Review, Verdict};

use crate::UsageRecord;

/// Whether each finding is real, by its id in lower case.
pub type Labels = BTreeMap<String, bool>;

/// The fewest labelled findings that a recommendation rests on.
pub const MIN_SAMPLE: usize = 30;
/// The fewest real ones among them, and the fewest false ones.
pub const MIN_OF_EACH: usize = 10;
/// Below this AUC the judge is little better than a coin.
pub const MIN_AUC: f64 = 0.6;

const REAL_MINS: [f64; 7] = [0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9];
const SEVERITY_MINS: [f64; 4] = [1.0, 1.5, 2.0, 2.5];

/// The latest judgment of each finding in some usage records.
#[derive(Clone, Debug, Default)]
pub struct Judgments {
    by_id: BTreeMap<String, Judged>,
    records: usize,
    skipped_lines: usize,
}

#[derive(Clone, Debug)]
struct Judged {
    time: Timestamp,
    judgment: Judgment,
    models: BTreeSet<String>,
}

impl Judgments {
    /// Takes in one line of a usage file. One that is no record is counted and skipped.
    pub fn add_line(&mut self, line: &[u8]) {
        if line.trim_ascii().is_empty() {
            return;
        }
        let Ok(UsageRecord { time, review, .. }) = serde_json::from_slice(line) else {
            self.skipped_lines += 1;
            return;
        };
        self.records += 1;
        let calls = review.usage.calls.into_iter().filter(|call| call.purpose == Purpose::Judge);
        let models: BTreeSet<_> = calls.map(|call| call.model).collect();
        for finding in review.findings {
            if let Some(judgment) = finding.judgment
                && self.by_id.get(&finding.id).is_none_or(|known| known.time <= time)
            {
                self.by_id.insert(finding.id, Judged { time, judgment, models: models.clone() });
            }
        }
    }
}

/// The result of a calibration. Serialized, it is the JSON report.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Calibration {
    /// The version of the JSON format.
    pub schema: u32,
    /// The usage records that were read.
    pub records: usize,
    /// The lines that were no record.
    pub skipped_lines: usize,
    /// The judged findings that are labelled real.
    pub real_findings: usize,
    /// The judged findings that are labelled false.
    pub false_findings: usize,
    /// The judged findings without a label.
    pub unlabelled_findings: usize,
    /// The labelled ids that no judged finding has.
    pub unmatched_labels: Vec<String>,
    /// The models that judged the labelled findings.
    pub judge_models: BTreeSet<String>,
    /// How often a real finding has a higher `real` than a false one; a tie counts half.
    pub auc: Option<f64>,
    /// Whether the labels are too few for a recommendation.
    pub sample_too_small: bool,
    /// What each pair of thresholds would have done.
    pub pairs: Vec<Pair>,
    /// The pair with the best F0.5, which weighs precision above recall.
    pub recommendation: Option<Pair>,
}

/// What one pair of thresholds makes of the labelled findings.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
pub struct Pair {
    /// `[review] finding_real_min`
    pub finding_real_min: f64,
    /// `[review] finding_severity_min`
    pub finding_severity_min: f64,
    /// Whether the config has this pair.
    pub configured: bool,
    /// The real findings that get ORANGE.
    pub real_orange: usize,
    /// The false findings that get ORANGE.
    pub false_orange: usize,
    /// The real findings that become hints.
    pub real_hints: usize,
    /// The share of ORANGE findings that are real; none without any.
    pub precision: Option<f64>,
    /// The share of real findings that get ORANGE; none without any.
    pub recall: Option<f64>,
}

/// The judgments of the labelled findings.
#[derive(Default)]
struct Sample {
    of_real: Vec<Judgment>,
    of_false: Vec<Judgment>,
}

impl Calibration {
    /// Holds `judgments` against `labels`. `policy` has the configured thresholds.
    pub fn new(judgments: &Judgments, labels: &Labels, policy: &ReviewPolicy) -> Self {
        let (mut sample, mut unmatched_labels) = (Sample::default(), Vec::new());
        let mut judge_models = BTreeSet::new();
        for (id, &is_real) in labels {
            let Some(judged) = judgments.by_id.get(id) else {
                unmatched_labels.push(id.clone());
                continue;
            };
            judge_models.extend(judged.models.iter().cloned());
            if is_real { &mut sample.of_real } else { &mut sample.of_false }.push(judged.judgment);
        }
        let (real_findings, false_findings) = (sample.of_real.len(), sample.of_false.len());
        let sample_too_small = real_findings + false_findings < MIN_SAMPLE
            || real_findings.min(false_findings) < MIN_OF_EACH;
        let (auc, pairs) = (sample.auc(), sample.pairs(policy));
        let is_telling = !sample_too_small && auc >= Some(MIN_AUC);
        Self {
            schema: Review::SCHEMA,
            records: judgments.records,
            skipped_lines: judgments.skipped_lines,
            real_findings,
            false_findings,
            unlabelled_findings: judgments.by_id.len() - real_findings - false_findings,
            unmatched_labels,
            judge_models,
            auc,
            sample_too_small,
            recommendation: if is_telling { best(&pairs, real_findings) } else { None },
            pairs,
        }
    }
}

impl Sample {
    fn auc(&self) -> Option<f64> {
        let mut of_false: Vec<_> = self.of_false.iter().map(|judgment| judgment.real).collect();
        of_false.sort_by(f64::total_cmp);
        let half_points = self.of_real.iter().map(|judgment| {
            of_false.partition_point(|&other| other < judgment.real)
                + of_false.partition_point(|&other| other <= judgment.real)
        });
        share(half_points.sum(), 2 * self.of_real.len() * of_false.len())
    }

    fn pairs(&self, policy: &ReviewPolicy) -> Vec<Pair> {
        let configured = (policy.finding_severity_min, policy.finding_real_min);
        let grid = SEVERITY_MINS.into_iter().flat_map(|harm| REAL_MINS.map(|real| (harm, real)));
        let mut grid: Vec<_> =
            grid.filter(|&pair| pair != configured).chain([configured]).collect();
        grid.sort_by(|a, b| a.0.total_cmp(&b.0).then(a.1.total_cmp(&b.1)));
        let pair = |(severity_min, real_min)| {
            let coloured = |judgments: &[Judgment], colour| {
                judgments.iter().filter(|it| it.colour(real_min, severity_min) == colour).count()
            };
            let real_orange = coloured(&self.of_real, Verdict::Orange);
            let false_orange = coloured(&self.of_false, Verdict::Orange);
            Pair {
                finding_real_min: real_min,
                finding_severity_min: severity_min,
                configured: (severity_min, real_min) == configured,
                real_orange,
                false_orange,
                real_hints: coloured(&self.of_real, Verdict::Green),
                precision: share(real_orange, real_orange + false_orange),
                recall: share(real_orange, self.of_real.len()),
            }
        };
        grid.into_iter().map(pair).collect()
    }
}

/// Among pairs with the same F0.5, the one that hides the least, then that which changes the least.
fn best(pairs: &[Pair], real_findings: usize) -> Option<Pair> {
    let configured = pairs.iter().find(|pair| pair.configured)?;
    let merit = |pair: &Pair| {
        let oranges = pair.real_orange + pair.false_orange;
        let f_half = share(5 * pair.real_orange, 4 * oranges + real_findings).unwrap_or(0.0);
        let distance = (pair.finding_real_min - configured.finding_real_min).abs()
            + (pair.finding_severity_min - configured.finding_severity_min).abs() / 3.0;
        (f_half, Reverse(pair.real_hints), -distance)
    };
    let useful = pairs.iter().copied().filter(|pair| pair.real_orange > 0);
    useful.reduce(|best, pair| if merit(&pair) > merit(&best) { pair } else { best })
}

fn share(part: usize, whole: usize) -> Option<f64> {
    (whole > 0).then(|| part as f64 / whole as f64)
}
