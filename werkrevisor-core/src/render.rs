//! Reports of a [`Review`](crate::Review). What a change or a model wrote stays text in each.

mod calibration;
mod checkup;
mod evaluation;
mod gate_run;
mod history;
mod inert;
mod json;
mod markdown;
pub(crate) mod outline;
mod reference;
mod sarif;
mod table;
mod terminal;

pub(crate) use inert::{code_span, inert_markdown, plain_text};
pub use json::json;
pub use markdown::markdown;
pub(crate) use markdown::{markdown_details, markdown_finding, markdown_headline};
pub(crate) use outline::meaning;
pub use sarif::sarif;
pub use terminal::{Palette, terminal};

/// What only [`crate::internal`] shows.
pub(crate) mod internal {
    pub use super::calibration::calibration;
    pub use super::checkup::checkup;
    pub use super::evaluation::{evaluation, prompt_evaluation};
    pub use super::gate_run::gate_run;
    pub use super::history::dry_run;
    pub use super::json::json_document;
    pub use super::reference::{explanation, reason_reference};
    pub use super::table::Medium;
}
