//! Reports of a [`Review`](crate::Review). What a change or a model wrote stays text in each.

mod calibration;
mod checkup;
mod evaluation;
mod gate_run;
mod history;
mod inert;
mod json;
mod markdown;
pub mod outline;
mod reference;
mod sarif;
mod table;
mod terminal;

pub use calibration::calibration;
pub use checkup::checkup;
pub use evaluation::{evaluation, prompt_evaluation};
pub use gate_run::gate_run;
pub use history::dry_run;
pub(crate) use inert::{code_span, inert_markdown, plain_text};
pub use json::json;
pub use markdown::markdown;
pub(crate) use markdown::{markdown_details, markdown_finding, markdown_headline};
pub(crate) use outline::meaning;
pub use reference::{explanation, reason_reference};
pub use sarif::sarif;
pub use table::{Cell, Medium, Page};
pub use terminal::{Palette, terminal};
