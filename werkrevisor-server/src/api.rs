//! The JSON routes below `/api`.

mod labels;
mod merges;
mod merging;
mod plausible;
mod reviews;
mod schemas;
mod stats;
mod usage;

use std::sync::Arc;

use utoipa_axum::router::OpenApiRouter;
use utoipa_axum::routes;

use crate::app::App;

/// The routes that read, and the switch. The caller guards them with the access token.
pub(crate) fn reading() -> OpenApiRouter<Arc<App>> {
    OpenApiRouter::new()
        .routes(routes!(reviews::list_reviews))
        .routes(routes!(reviews::show_review))
        .routes(routes!(stats::stats))
        .routes(routes!(merges::list_merges))
        .routes(routes!(labels::labels))
        .routes(routes!(labels::labelled_records))
        .routes(routes!(merging::show_merging, merging::switch_merging))
}

/// What a command with `[usage] url` needs. The caller guards it with either token.
pub(crate) fn delivering() -> OpenApiRouter<Arc<App>> {
    OpenApiRouter::new().routes(routes!(usage::deliver)).routes(routes!(usage::spent))
}
