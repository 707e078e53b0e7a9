//! All routes, each behind its guard.

use axum::http::header::{CONTENT_LENGTH, CONTENT_TYPE};
use axum::response::Response;
use std::sync::Arc;
use werkrevisor_core::internal::text::inert_json;

use axum::extract::DefaultBodyLimit;
use axum::middleware::{from_fn_with_state, map_request, map_request_with_state, map_response};
use axum::{Extension, Router};
use utoipa::openapi::security::{Http, HttpAuthScheme, SecurityRequirement, SecurityScheme};
use utoipa::openapi::{Components, Info, OpenApi};
use utoipa_axum::router::OpenApiRouter;

use crate::app::App;
use crate::bodies::{self, Room};
use crate::guards::{self, Tokens};
use crate::operations::{self, Description};
use crate::secrets::Secrets;
use crate::{api, dashboard, intake, problem};

const BEARER: &str = "bearer";

pub(crate) fn all(app: &Arc<App>, secrets: Secrets) -> Router {
    let Secrets { access_token, usage_token, webhooks, .. } = secrets;
    // Strangers have a room of their own, so that they cannot fill that of a token's bearer.
    let [for_strangers, for_bearers] =
        [Room::default(), Room::default()].map(|room| from_fn_with_state(room, bodies::read_whole));
    let guarded = |routes: OpenApiRouter<Arc<App>>, tokens| {
        routes.layer(for_bearers.clone()).layer(map_request_with_state(tokens, guards::api))
    };
    let reading = api::reading().merge(operations::guarded());
    let (described, document) = intake::routes(webhooks)
        .merge(operations::open())
        .layer(for_strangers.clone())
        .merge(guarded(reading, Tokens::new(&access_token)))
        .merge(guarded(api::delivering(), Tokens::new(access_token.iter().chain(&usage_token))))
        .layer(DefaultBodyLimit::max(bodies::MAX_BYTES))
        .split_for_parts();

    let has_login = access_token.is_some();
    let pages = dashboard::routes(app, access_token).layer(for_strangers);
    let pages = if has_login { pages } else { pages.layer(map_request(guards::local)) };
    described
        .layer(Extension(describe(document)))
        .merge(pages)
        .layer(map_response(problem::as_json))
        .layer(map_response(escape_json))
        .layer(from_fn_with_state(app.clone(), operations::observe))
        .with_state(app.clone())
}

/// A route needs the token unless it says otherwise.
fn describe(mut document: OpenApi) -> Description {
    document.info = Info::new("werkrevisor", env!("CARGO_PKG_VERSION"));
    document.info.description = Some(env!("CARGO_PKG_DESCRIPTION").into());
    let mut bearer = Http::new(HttpAuthScheme::Bearer);
    bearer.description =
        Some("The access token. The usage token opens only /api/usage and /api/spent.".into());
    let components = document.components.get_or_insert_with(Components::new);
    components.add_security_scheme(BEARER, SecurityScheme::Http(bearer));
    document.security = Some(vec![SecurityRequirement::new(BEARER, [""; 0])]);
    Description(document.to_json().unwrap_or_default().into())
}

/// Escapes what JSON allows in a string and a terminal would obey.
async fn escape_json(response: Response) -> Response {
    if response.headers().get(CONTENT_TYPE).is_none_or(|kind| kind != "application/json") {
        return response;
    }
    let (mut head, body) = response.into_parts();
    // The body is text of ours that is in memory already.
    let json = axum::body::to_bytes(body, usize::MAX).await.unwrap_or_default();
    head.headers.remove(CONTENT_LENGTH);
    Response::from_parts(head, inert_json(String::from_utf8_lossy(&json).into_owned()).into())
}
