//! The sums. Other dashboards read this shape, so its names are theirs.

use std::sync::Arc;

use axum::Json;
use axum::extract::State;
use jiff::civil::Date;
use jiff::tz::Offset;
use jiff::{SignedDuration, Timestamp};
use serde::Serialize;
use utoipa::ToSchema;
use werkrevisor_core::Usd;

use crate::app::App;
use crate::problem::Problem;
use crate::store;

const WINDOWS: [(&str, i64); 2] = [("24h", 1), ("7d", 7)];
const DAYS: i64 = 90;

#[derive(Serialize, ToSchema)]
pub(super) struct Stats {
    /// `24h` and `7d` are the last 24 and 168 hours. The dashboard counts whole dates in UTC instead.
    windows: Vec<Window>,
    /// Those of the last 90 days in UTC that have reviews, newest first.
    days: Vec<Day>,
}

#[derive(Serialize, ToSchema)]
struct Window {
    name: &'static str,
    sums: Sums,
}

#[derive(Serialize, ToSchema)]
struct Day {
    #[schema(value_type = String, format = Date)]
    date: Date,
    sums: Sums,
}

#[derive(Serialize, ToSchema)]
#[serde(rename_all = "camelCase")]
struct Sums {
    #[schema(value_type = f64)]
    cost_usd: Usd,
    /// Reviews, excerpt selection and the calls of the checks.
    #[schema(value_type = f64)]
    llm_cost_usd: Usd,
    #[schema(value_type = f64)]
    judge_cost_usd: Usd,
    reviews: u64,
    /// The distinct pairs of repository and number.
    pull_requests: u64,
}

impl From<store::Sums> for Sums {
    fn from(sums: store::Sums) -> Self {
        Self {
            cost_usd: sums.cost,
            llm_cost_usd: sums.llm_cost,
            judge_cost_usd: sums.judge_cost,
            reviews: sums.reviews,
            pull_requests: sums.pull_requests,
        }
    }
}

/// Sums up costs, reviews and pull requests.
#[utoipa::path(
    get,
    path = "/api/stats",
    tag = "reviews",
    responses(
        (status = 200, description = "The sums.", body = Stats),
        (status = 503, description = "The database failed.", body = Problem),
    ),
)]
pub(super) async fn stats(State(app): State<Arc<App>>) -> Result<Json<Stats>, Problem> {
    let now = Timestamp::now();
    let ago = |days| now - SignedDuration::from_hours(24 * days);
    let mut windows = Vec::new();
    for (name, days) in WINDOWS {
        windows.push(Window { name, sums: app.store.sums_since(ago(days)).await?.into() });
    }
    let days = app.store.days(Offset::UTC.to_datetime(ago(DAYS - 1)).date()).await?;
    let days = days.into_iter().map(|(date, sums)| Day { date, sums: sums.into() }).collect();
    Ok(Json(Stats { windows, days }))
}
