//! The figures of the overview, over the last days.

use jiff::civil::Date;
use jiff::tz::TimeZone;
use jiff::{Timestamp, ToSpan};
use werkrevisor_core::{Usd, Verdict};
use werkrevisor_gate::Stage;

use super::charts::{Columns, Rank, Slice, slices};
use super::words::{self, dollars, encoded};
use crate::store::{Breakdown, DatabaseError, Outcomes, Store, Sums};

/// The numbers of days that can be chosen.
pub(super) const PERIODS: [u16; 3] = [7, 30, 90];

pub(super) struct Statistics {
    pub(super) days: u16,
    pub(super) first: Date,
    pub(super) outcomes: Outcomes,
    pub(super) sums: Sums,
    pub(super) colours: Vec<Slice>,
    /// The first is that of the merges without a human.
    pub(super) merges: Vec<Slice>,
    pub(super) cost: Columns,
    /// Each with its heading.
    pub(super) cost_rankings: [(&'static str, Vec<Rank>); 3],
    pub(super) reasons: Vec<Rank>,
    stages: Vec<(Stage, u64)>,
}

impl Statistics {
    /// Over `days` days in UTC, of which today is the last.
    pub(super) async fn read(store: &Store, days: u16) -> Result<Self, DatabaseError> {
        let (first, start) = beginning(days);
        let (sums, daily, breakdown, stages, outcomes) = tokio::try_join!(
            store.sums_since(start),
            store.days(first),
            store.breakdown(first),
            store.count_stages(start),
            store.outcomes(start),
        )?;
        let merges = [
            ("alone", Stage::MergedAlone),
            ("approved", Stage::MergedApproved),
            ("by-hand", Stage::MergedByHand),
        ];
        let merges = merges.map(|(look, it)| (look, words::stage(&it), count_of(&stages, &it)));
        Ok(Self {
            days,
            first,
            outcomes,
            sums,
            colours: colours(&breakdown),
            merges: slices(&merges),
            cost: Columns::new(first, days, &daily),
            cost_rankings: cost_rankings(&breakdown),
            reasons: reasons(&breakdown),
            stages,
        })
    }

    pub(super) fn in_stages(&self, stages: &[Stage]) -> u64 {
        stages.iter().map(|stage| count_of(&self.stages, stage)).sum()
    }

    pub(super) fn merged(&self) -> u64 {
        self.merges.iter().map(|slice| slice.count).sum()
    }

    pub(super) fn cost_per_review(&self) -> Usd {
        let mean = f64::from(self.sums.cost) / self.sums.reviews.max(1) as f64;
        mean.try_into().unwrap_or_default()
    }
}

/// The first of `days` dates in UTC that end with today, and its midnight.
pub(super) fn beginning(days: u16) -> (Date, Timestamp) {
    let today = TimeZone::UTC.to_datetime(Timestamp::now()).date();
    let first = today.saturating_sub(i32::from(days.saturating_sub(1)).days());
    (first, TimeZone::UTC.to_timestamp(first.into()).unwrap_or_default())
}

fn count_of<T: PartialEq>(counts: &[(T, u64)], wanted: &T) -> u64 {
    counts.iter().find(|(it, _)| it == wanted).map_or(0, |(_, count)| *count)
}

fn colours(breakdown: &Breakdown) -> Vec<Slice> {
    let mut parts = Vec::from(
        Verdict::ALL.map(|it| (it.as_str(), it.as_str(), count_of(&breakdown.verdicts, &it))),
    );
    let rules_only = breakdown.green_by_rules;
    if rules_only > 0 {
        parts[0].2 = parts[0].2.saturating_sub(rules_only);
        parts.insert(1, ("rules-only", "GREEN, rules only", rules_only));
    }
    slices(&parts)
}

fn cost_rankings(breakdown: &Breakdown) -> [(&'static str, Vec<Rank>); 3] {
    let rank = |label: &str, link, cost: &Usd| Rank {
        label: label.into(),
        note: "",
        link,
        figure: dollars(cost),
        value: cost.nanos(),
    };
    let repositories = breakdown.cost_by_repository.iter().map(|(name, cost)| match name {
        Some(name) => rank(name, Some(format!("/reviews?repository={}", encoded(name))), cost),
        None => rank("No repository named", None, cost),
    });
    let models = breakdown.cost_by_model.iter().map(|(name, cost)| rank(name, None, cost));
    let purposes = breakdown.cost_by_purpose.iter().map(|(it, cost)| rank(it.as_str(), None, cost));
    [
        ("Cost by repository", repositories.collect()),
        ("Cost by model", models.collect()),
        ("Cost by purpose", purposes.collect()),
    ]
}

fn reasons(breakdown: &Breakdown) -> Vec<Rank> {
    let known = werkrevisor_rules::reason_codes();
    let ranks = breakdown.reasons.iter().map(|(code, reviews)| Rank {
        label: code.clone(),
        note: known.iter().find(|it| it.name == code).map_or("", |it| it.summary),
        link: Some(format!("/reviews?reason={}", encoded(code))),
        figure: reviews.to_string(),
        value: *reviews,
    });
    ranks.collect()
}
