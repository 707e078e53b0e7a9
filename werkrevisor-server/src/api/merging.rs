//! The switch that stops all merging.

use std::sync::Arc;

use axum::Json;
use axum::body::Bytes;
use axum::extract::State;
use axum::http::StatusCode;
use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use crate::app::App;
use crate::problem::Problem;

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
struct Switch {
    stopped: bool,
}

#[derive(Serialize, ToSchema)]
pub(super) struct Merging {
    stopped: bool,
    /// Since when it is stopped.
    #[schema(value_type = Option<String>, format = DateTime)]
    since: Option<Timestamp>,
}

/// Tells whether all merging is stopped.
#[utoipa::path(
    get,
    path = "/api/merging",
    tag = "operations",
    responses(
        (status = 200, description = "How the switch is set.", body = Merging),
        (status = 503, description = "The database failed.", body = Problem),
    ),
)]
pub(super) async fn show_merging(State(app): State<Arc<App>>) -> Result<Json<Merging>, Problem> {
    let since = app.store.merging_stopped().await?;
    Ok(Json(Merging { stopped: since.is_some(), since }))
}

/// Stops or resumes all merging, on every server of this database.
#[utoipa::path(
    put,
    path = "/api/merging",
    tag = "operations",
    request_body(content = Switch, content_type = "application/json"),
    responses(
        (status = 200, description = "How the switch is set now.", body = Merging),
        (status = 400, description = "The body is wrong.", body = Problem),
        (status = 503, description = "The database failed.", body = Problem),
    ),
)]
pub(super) async fn switch_merging(
    State(app): State<Arc<App>>,
    // Whoever is in a hurry to stop it should not fail for want of a Content-Type.
    body: Bytes,
) -> Result<Json<Merging>, Problem> {
    let Switch { stopped } = serde_json::from_slice(&body).map_err(|_| {
        let error = r#"the body sets no switch; send {"stopped": true} or {"stopped": false}"#;
        Problem::new(StatusCode::BAD_REQUEST, error)
    })?;
    crate::outbox::stop_merging(&app, stopped).await?;
    show_merging(State(app)).await
}
