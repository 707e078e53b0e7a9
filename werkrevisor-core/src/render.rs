//! Reports of a [`Review`](crate::Review). What a change or a model wrote stays text in each.

mod inert;
mod json;
mod markdown;
pub(crate) mod outline;
mod sarif;
mod terminal;

pub use json::json;
pub use markdown::markdown;
pub use sarif::sarif;
pub use terminal::{Palette, terminal};

/// What only [`crate::internal`] shows.
pub(crate) mod internal {
    pub use super::inert::{code_span, inert_markdown, plain_text};
    pub use super::json::json_document;
    pub use super::markdown::{
        Linker, NO_LINKS, markdown_details, markdown_finding, markdown_headline,
    };
}
