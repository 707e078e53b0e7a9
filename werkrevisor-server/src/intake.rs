//! Taking the forges' webhooks into the queue.

use std::collections::HashMap;
use std::sync::Arc;

use axum::body::Bytes;
use axum::extract::{Path, State};
use axum::http::{HeaderMap, StatusCode};
use axum::{Extension, Json};
use jiff::Timestamp;
use secrecy::{ExposeSecret, SecretString};
use serde::Serialize;
use utoipa::ToSchema;
use utoipa_axum::router::OpenApiRouter;
use utoipa_axum::routes;
use werkrevisor_core::internal::config::ForgeAccess;
use werkrevisor_forge::{WebhookError, read_delivery};

use crate::app::App;
use crate::problem::Problem;
use crate::work::is_in_charge;

/// By the name of the forge.
type WebhookSecrets = HashMap<String, SecretString>;

/// What became of a delivery.
#[derive(Serialize, ToSchema)]
struct Acknowledgement {
    outcome: Outcome,
}

#[derive(Clone, Copy, PartialEq, Eq, Serialize, ToSchema)]
#[serde(rename_all = "lowercase")]
enum Outcome {
    Stored,
    Replayed,
    Ignored,
}

pub(crate) fn routes(secrets: WebhookSecrets) -> OpenApiRouter<Arc<App>> {
    OpenApiRouter::new().routes(routes!(receive)).layer(Extension(Arc::new(secrets)))
}

/// Takes a delivery of a forge's webhook.
///
/// It must be signed with the secret that `webhook_secret_env` names, in the way of that forge.
#[utoipa::path(
    post,
    path = "/webhooks/{forge}",
    tag = "webhooks",
    params(("forge" = String, Path, description = "The `name` in `[[forges]]`.")),
    request_body(content = Object, description = "The event, as the forge sends it."),
    security(()),
    responses(
        (status = 202, description = "The event is stored.", body = Acknowledgement),
        (status = 200, description = "It is a replay, or needs no run of the gate.", body = Acknowledgement),
        (status = 400, description = "It is malformed.", body = Problem),
        (status = 401, description = "The signature is missing or wrong.", body = Problem),
        (status = 403, description = "The config does not serve the repository.", body = Problem),
        (status = 404, description = "No forge of this name takes webhooks.", body = Problem),
        (status = 408, description = "The body came too slowly.", body = Problem),
        (status = 413, description = "The body is larger than 25 MiB.", body = Problem),
        (status = 503, description = "It could not be stored.", body = Problem),
    ),
)]
async fn receive(
    State(app): State<Arc<App>>,
    Extension(secrets): Extension<Arc<WebhookSecrets>>,
    Path(name): Path<String>,
    headers: HeaderMap,
    body: Bytes,
) -> Result<(StatusCode, Json<Acknowledgement>), Problem> {
    let forge = app.host.forges().iter().find(|forge| forge.name == name);
    let Some((forge, secret)) = forge.zip(secrets.get(&name)) else {
        let text = "no forge of this name takes webhooks; use the name in [[forges]], and set its webhook_secret_env";
        return Err(Problem::new(StatusCode::NOT_FOUND, text));
    };
    let result = take(&app, forge, secret, &headers, &body).await;
    let outcome = label(&result);
    app.metrics.delivered(&name, outcome);
    tracing::debug!(forge = name, outcome, "a webhook came");
    let outcome = result?;
    let status = if outcome == Outcome::Stored { StatusCode::ACCEPTED } else { StatusCode::OK };
    Ok((status, Json(Acknowledgement { outcome })))
}

async fn take(
    app: &App,
    forge: &ForgeAccess,
    secret: &SecretString,
    headers: &HeaderMap,
    body: &[u8],
) -> Result<Outcome, Problem> {
    let header = |name: &str| Some(headers.get(name)?.to_str().ok()?.to_owned());
    let event = read_delivery(forge.kind, secret.expose_secret(), &header, body, Timestamp::now());
    let Some(event) = event.map_err(refusal)? else { return Ok(Outcome::Ignored) };
    if !forge.serves(&event.repository) {
        let text = "the config does not serve this repository; add it to [[forges]] repositories";
        return Err(Problem::new(StatusCode::FORBIDDEN, text));
    }
    if !is_in_charge(&app.host, forge, &event.repository) {
        let text = "an earlier entry of [[forges]] serves this repository; send its webhooks to that entry's name";
        return Err(Problem::new(StatusCode::FORBIDDEN, text));
    }
    if app.bots.is_echo(&forge.name, &event) {
        return Ok(Outcome::Ignored);
    }
    app.activity.note(&forge.name, &event.repository);
    let is_new = app.store.enqueue(&forge.name, event).await?;
    Ok(if is_new { Outcome::Stored } else { Outcome::Replayed })
}

fn refusal(error: WebhookError) -> Problem {
    let status = match error {
        WebhookError::Unauthenticated => StatusCode::UNAUTHORIZED,
        _ => StatusCode::BAD_REQUEST,
    };
    Problem::new(status, error.to_string())
}

fn label(result: &Result<Outcome, Problem>) -> &'static str {
    match result.as_ref().map_err(Problem::status) {
        Ok(Outcome::Stored) => "stored",
        Ok(Outcome::Replayed) => "replayed",
        Ok(Outcome::Ignored) => "ignored",
        Err(StatusCode::UNAUTHORIZED) => "unauthenticated",
        Err(StatusCode::BAD_REQUEST) => "malformed",
        Err(StatusCode::FORBIDDEN) => "not_served",
        Err(_) => "failed",
    }
}
