//! The list of reviews, and one in full.

use std::collections::BTreeMap;
use std::sync::Arc;

use axum::Json;
use axum::extract::{Path, Query, State};
use axum::http::StatusCode;
use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value, json};
use utoipa::{IntoParams, ToSchema};
use werkrevisor_core::{Usd, Verdict};

use super::schemas;
use crate::app::App;
use crate::problem::Problem;
use crate::store::{DatabaseError, Listed, ReviewFilter};

const DEFAULT_LIMIT: u32 = 50;
const MAX_LIMIT: u32 = 500;

#[derive(Deserialize, IntoParams)]
#[serde(deny_unknown_fields)]
#[into_params(parameter_in = Query)]
pub(super) struct Wanted {
    /// `owner/name`, in any case.
    repository: Option<String>,
    /// The number of the pull request.
    pull_request: Option<u64>,
    #[param(value_type = Option<schemas::Verdict>, inline)]
    verdict: Option<Verdict>,
    /// The code of a reason or hint.
    reason: Option<String>,
    /// The `next` of the page before.
    before: Option<String>,
    /// How many reviews a page has.
    #[param(minimum = 1, maximum = 500, default = 50)]
    limit: Option<u32>,
}

#[derive(Serialize, ToSchema)]
pub(super) struct ReviewPage {
    /// Newest first.
    reviews: Vec<ReviewLine>,
    /// The `before` of the next page, if there is one.
    next: Option<String>,
}

#[derive(Serialize, ToSchema)]
struct ReviewLine {
    id: String,
    #[schema(value_type = String, format = DateTime)]
    time: Timestamp,
    /// In lower case.
    repository: Option<String>,
    pull_request: Option<u64>,
    /// That of the pull request, if the server made the review.
    title: Option<String>,
    #[schema(value_type = schemas::Verdict)]
    verdict: Verdict,
    /// Whether a model completed a review.
    by_a_model: bool,
    /// The distinct codes, the worst first.
    reasons: Vec<String>,
    #[schema(value_type = f64)]
    cost_usd: Usd,
}

impl From<Listed> for ReviewLine {
    fn from(listed: Listed) -> Self {
        Self {
            id: listed.id,
            time: listed.time,
            repository: listed.repository,
            pull_request: listed.pull_request,
            title: listed.title,
            verdict: listed.verdict,
            by_a_model: listed.by_a_model,
            reasons: listed.reasons,
            cost_usd: listed.cost,
        }
    }
}

pub(super) fn page_length(limit: Option<u32>) -> Result<u32, Problem> {
    Some(limit.unwrap_or(DEFAULT_LIMIT)).filter(|it| (1..=MAX_LIMIT).contains(it)).ok_or_else(
        || {
            let error = format!("`limit` must be from 1 to {MAX_LIMIT}; get more with `before`");
            Problem::new(StatusCode::BAD_REQUEST, error)
        },
    )
}

/// Lists reviews.
#[utoipa::path(
    get,
    path = "/api/reviews",
    tag = "reviews",
    params(Wanted),
    responses(
        (status = 200, description = "One page.", body = ReviewPage),
        (status = 400, description = "The query is wrong.", body = Problem),
        (status = 503, description = "The database failed.", body = Problem),
    ),
)]
pub(super) async fn list_reviews(
    State(app): State<Arc<App>>,
    Query(wanted): Query<Wanted>,
) -> Result<Json<ReviewPage>, Problem> {
    let Wanted { repository, pull_request, verdict, reason, before, limit } = wanted;
    let limit = page_length(limit)?;
    let filter = ReviewFilter { repository, pull_request, verdict, reason, before, since: None };
    let mut reviews = app.store.reviews(&filter, limit + 1).await?;
    let has_more = reviews.len() > limit as usize;
    reviews.truncate(limit as usize);
    let next = if has_more { reviews.last().map(|last| last.id.clone()) } else { None };
    Ok(Json(ReviewPage { reviews: reviews.into_iter().map(Into::into).collect(), next }))
}

/// Shows one usage record, and what the server knows beside it.
///
/// `forge` and `title` are null for a delivered record. `decisions` lists who approved, lifted or dismissed. `marks` has `real` or `false` by the id of a finding.
#[utoipa::path(
    get,
    path = "/api/reviews/{id}",
    tag = "reviews",
    params(("id" = String, Path, description = "The id of the record.")),
    responses(
        (status = 200, description = "The record, with `forge`, `title`, `decisions` and `marks`.", body = schemas::UsageRecord),
        (status = 404, description = "No such review is kept.", body = Problem),
        (status = 503, description = "The database failed.", body = Problem),
    ),
)]
pub(super) async fn show_review(
    State(app): State<Arc<App>>,
    Path(id): Path<String>,
) -> Result<Json<Map<String, Value>>, Problem> {
    let stored = app.store.review(&id).await?.ok_or_else(|| {
        Problem::new(StatusCode::NOT_FOUND, "no review with this id is kept; see /api/reviews")
    })?;
    let marks = BTreeMap::from_iter(app.store.marks(&id).await?);
    let (forge, title) = stored.origin.map(|it| (it.pull_request.forge, it.title)).unzip();
    let mut record: Map<_, _> = serde_json::from_str(&stored.json).map_err(DatabaseError::from)?;
    // They replace fields of these names, so that a delivered record cannot claim an approval.
    record.extend([
        ("forge".into(), json!(forge)),
        ("title".into(), json!(title)),
        ("decisions".into(), json!(stored.decisions)),
        ("marks".into(), json!(marks)),
    ]);
    Ok(Json(record))
}
