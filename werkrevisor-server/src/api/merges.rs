//! The log of merges.

use std::sync::Arc;

use axum::Json;
use axum::extract::{Query, State};
use serde::{Deserialize, Serialize};
use utoipa::{IntoParams, ToSchema};

use super::reviews::page_length;
use crate::app::App;
use crate::problem::Problem;
use crate::store::LoggedMerge;

#[derive(Deserialize, IntoParams)]
#[serde(deny_unknown_fields)]
#[into_params(parameter_in = Query)]
pub(super) struct Wanted {
    /// The `next` of the page before.
    before: Option<String>,
    /// How many merges a page has.
    #[param(minimum = 1, maximum = 500, default = 50)]
    limit: Option<u32>,
}

#[derive(Serialize, ToSchema)]
pub(super) struct MergePage {
    /// Newest first.
    merges: Vec<LoggedMerge>,
    /// The `before` of the next page, if there is one.
    next: Option<String>,
}

/// Lists who approved and merged what, when, and under which config and model.
#[utoipa::path(
    get,
    path = "/api/merges",
    tag = "reviews",
    params(Wanted),
    responses(
        (status = 200, description = "One page.", body = MergePage),
        (status = 400, description = "The query is wrong.", body = Problem),
        (status = 503, description = "The database failed.", body = Problem),
    ),
)]
pub(super) async fn list_merges(
    State(app): State<Arc<App>>,
    Query(Wanted { before, limit }): Query<Wanted>,
) -> Result<Json<MergePage>, Problem> {
    let limit = page_length(limit)?;
    let mut merges = app.store.merges(before.as_deref(), limit + 1).await?;
    let has_more = merges.len() > limit as usize;
    merges.truncate(limit as usize);
    let next = merges.last().filter(|_| has_more).map(|last| last.id.clone());
    Ok(Json(MergePage { merges, next }))
}
