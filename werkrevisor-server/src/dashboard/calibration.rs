//! The marks, and what a calibration still needs.

use std::sync::Arc;

use askama::Template;
use axum::Extension;
use axum::extract::State;
use werkrevisor_host::calibration::{MIN_OF_EACH, MIN_SAMPLE};

use super::page::{Answer, Frame, html};
use super::words;
use crate::app::App;
use crate::store::MarkedFinding;

const MAX_LISTED: u32 = 200;

#[derive(Template)]
#[template(path = "calibration.html")]
struct CalibrationPage {
    frame: Frame,
    marks: Vec<MarkedFinding>,
    /// Of the judged findings: those labelled real, and false.
    labelled: [u64; 2],
    /// How many more of each it takes at least.
    missing: [u64; 2],
    missing_in_all: u64,
}

pub(super) async fn show(
    State(app): State<Arc<App>>,
    Extension(frame): Extension<Frame>,
) -> Answer {
    let (marks, labelled) =
        tokio::try_join!(app.store.marked_findings(MAX_LISTED), app.store.count_labels())?;
    let missing = labelled.map(|count| (MIN_OF_EACH as u64).saturating_sub(count));
    let missing_in_all =
        (MIN_SAMPLE as u64).saturating_sub(labelled.iter().sum()).max(missing.iter().sum());
    Ok(html(&CalibrationPage { frame, marks, labelled, missing, missing_in_all }))
}
