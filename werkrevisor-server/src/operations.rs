//! The routes for those who keep the server running.

use std::sync::Arc;
use std::time::Instant;

use axum::Extension;
use axum::body::Bytes;
use axum::extract::{MatchedPath, Request, State};
use axum::http::header::CONTENT_TYPE;
use axum::middleware::Next;
use axum::response::{IntoResponse, Response};
use utoipa_axum::router::OpenApiRouter;
use utoipa_axum::routes;

use crate::app::App;
use crate::data_dir;
use crate::metrics::Queue;
use crate::problem::Problem;

const OPEN_METRICS: &str = "application/openmetrics-text; version=1.0.0; charset=utf-8";

/// The OpenAPI document, as JSON.
#[derive(Clone)]
pub(crate) struct Description(pub(crate) Bytes);

pub(crate) fn open() -> OpenApiRouter<Arc<App>> {
    OpenApiRouter::new().routes(routes!(health)).routes(routes!(readiness))
}

/// The caller guards these with the access token, and provides the [`Description`].
pub(crate) fn guarded() -> OpenApiRouter<Arc<App>> {
    OpenApiRouter::new().routes(routes!(metrics)).routes(routes!(description))
}

/// Tells that the process answers.
#[utoipa::path(
    get,
    path = "/healthz",
    tag = "operations",
    security(()),
    responses((status = 200, description = "It does.", body = String)),
)]
async fn health() -> &'static str {
    "ok\n"
}

/// Tells whether the server should be sent requests.
#[utoipa::path(
    get,
    path = "/readyz",
    tag = "operations",
    security(()),
    responses(
        (status = 200, description = "The database and the folder of the mirrors take writes.", body = String),
        (status = 503, description = "One does not, or the server is stopping.", body = Problem),
    ),
)]
async fn readiness(State(app): State<Arc<App>>) -> Result<&'static str, Problem> {
    if *app.stopping.borrow() {
        return Err(Problem::unavailable(
            "the server is stopping; use another, or try again later",
        ));
    }
    app.store.ping().await?;
    let mirrors = app.mirrors.clone();
    let probing = tokio::task::spawn_blocking(move || data_dir::try_writing(&mirrors)).await;
    if let Ok(Err(error)) = probing {
        return Err(Problem::unavailable(&format!(
            "no mirror can be written: {error}; make room in [server] data_dir"
        )));
    }
    Ok("ready\n")
}

/// The metrics, for Prometheus.
#[utoipa::path(
    get,
    path = "/metrics",
    tag = "operations",
    responses((
        status = 200,
        description = "They are also there while the database is not.",
        body = String,
        content_type = "application/openmetrics-text",
    )),
)]
async fn metrics(State(app): State<Arc<App>>) -> impl IntoResponse {
    let queue = tokio::try_join!(app.store.backlog(), app.store.merging_stopped());
    let queue = queue.map(|(backlog, stop)| Queue { backlog, merging_is_stopped: stop.is_some() });
    ([(CONTENT_TYPE, OPEN_METRICS)], app.metrics.text(queue.ok()))
}

/// This document.
#[utoipa::path(
    get,
    path = "/api/openapi.json",
    tag = "operations",
    responses((status = 200, description = "In OpenAPI 3.1.", body = Object)),
)]
async fn description(Extension(Description(json)): Extension<Description>) -> impl IntoResponse {
    ([(CONTENT_TYPE, "application/json")], json)
}

/// Times a request. Only the route's pattern is kept, since the client chooses the path.
pub(crate) async fn observe(State(app): State<Arc<App>>, request: Request, next: Next) -> Response {
    let (route, start) = (request.extensions().get::<MatchedPath>().cloned(), Instant::now());
    let response = next.run(request).await;
    let route = route.as_ref().map_or("none", MatchedPath::as_str);
    let (status, after) = (response.status().as_u16(), start.elapsed());
    app.metrics.answered(route, status, after);
    tracing::debug!(route, status, seconds = after.as_secs_f64(), "answered");
    response
}
