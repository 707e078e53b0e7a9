//! The list of reviews, with its filters.

use std::sync::Arc;

use askama::Template;
use axum::Extension;
use axum::extract::{Query, State};
use axum::http::StatusCode;
use serde::Deserialize;
use werkrevisor_core::internal::text::shorten;
use werkrevisor_core::{Usd, Verdict};

use super::page::{Answer, Frame, Problem, html};
use super::statistics::{PERIODS, beginning};
use super::words::{self, Badge, Moment, encoded};
use crate::app::App;
use crate::store::{Listed, ReviewFilter};

const PAGE_LENGTH: u32 = 50;

/// The form as it was sent. An empty field filters nothing.
#[derive(Default, Deserialize)]
#[serde(default)]
pub(super) struct Fields {
    repository: String,
    pull_request: String,
    verdict: String,
    reason: String,
    days: String,
    before: String,
}

#[derive(Template)]
#[template(path = "list.html")]
struct ListPage {
    frame: Frame,
    fields: Fields,
    repositories: Vec<String>,
    reasons: Vec<String>,
    reviews: Vec<Listed>,
    /// How many all pages have, and their cost.
    total: (u64, Usd),
    since: Option<Moment>,
    older: Option<String>,
}

pub(super) async fn show(
    State(app): State<Arc<App>>,
    Extension(frame): Extension<Frame>,
    Query(fields): Query<Fields>,
) -> Answer {
    let filter = fields.filter()?;
    let (mut reviews, total) =
        tokio::try_join!(app.store.reviews(&filter, PAGE_LENGTH + 1), app.store.total(&filter))?;
    let has_more = reviews.len() > PAGE_LENGTH as usize;
    reviews.truncate(PAGE_LENGTH as usize);
    let older = if has_more { reviews.last().map(|last| fields.path(&last.id)) } else { None };
    let reasons = werkrevisor_rules::reason_codes().into_iter().map(|code| code.name.into());
    let reasons = choices(reasons.collect(), &fields.reason);
    let repositories = choices(app.store.repositories().await?, &fields.repository);
    let since = filter.since.map(Moment);
    Ok(html(&ListPage { frame, fields, repositories, reasons, reviews, total, since, older }))
}

/// With the chosen one among them, so that the form shows the filter that holds.
fn choices(mut known: Vec<String>, chosen: &str) -> Vec<String> {
    known.extend(given(chosen));
    known.sort();
    known.dedup();
    known
}

fn given(field: &str) -> Option<String> {
    (!field.is_empty()).then(|| field.to_owned())
}

impl Fields {
    fn filter(&self) -> Result<ReviewFilter, Problem> {
        let wrong = |value: &str, expected: &str| {
            let advice = format!("“{}” is not {expected}.", shorten(value, 60));
            Problem::new(StatusCode::BAD_REQUEST, "This filter is not understood", advice)
                .way_out("/reviews", "See all reviews")
        };
        let pull_request = given(self.pull_request.trim()).map(|number| {
            let parsed = number.trim_start_matches(['#', '!']).parse::<i64>().ok();
            let parsed = parsed.and_then(|number| number.try_into().ok());
            parsed.ok_or_else(|| wrong(&number, "the number of a pull request, such as 42"))
        });
        let verdict = given(&self.verdict).map(|name| {
            let known = Verdict::ALL.into_iter().find(|it| it.as_str().eq_ignore_ascii_case(&name));
            known.ok_or_else(|| wrong(&name, "one of GREEN, YELLOW, ORANGE, ERROR and RED"))
        });
        let since = given(&self.days).map(|days| {
            let known = days.parse().ok().filter(|days| PERIODS.contains(days));
            known
                .map(|days| beginning(days).1)
                .ok_or_else(|| wrong(&days, "one of 7, 30 and 90 days"))
        });
        Ok(ReviewFilter {
            repository: given(&self.repository),
            pull_request: pull_request.transpose()?,
            verdict: verdict.transpose()?,
            reason: given(&self.reason),
            since: since.transpose()?,
            before: given(&self.before),
        })
    }

    fn is_filtered(&self) -> bool {
        self.path("") != "/reviews"
    }

    /// The page with the same filters that begins after the review `before`.
    fn path(&self, before: &str) -> String {
        let fields = [
            ("repository", self.repository.as_str()),
            ("pull_request", &self.pull_request),
            ("verdict", &self.verdict),
            ("reason", &self.reason),
            ("days", &self.days),
            ("before", before),
        ];
        let fields = fields.iter().filter(|(_, value)| !value.is_empty());
        let query: Vec<_> = fields.map(|(name, it)| format!("{name}={}", encoded(it))).collect();
        format!("/reviews?{}", query.join("&")).trim_end_matches('?').to_owned()
    }
}
