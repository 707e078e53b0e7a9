//! What every crate does with text.

mod comparing;
mod decoding;
mod escaping;
mod tool_output;
mod wording;

pub use comparing::{digest, nearest, squeeze};
pub use decoding::{UNDECODED, decode, decode_file, is_binary, is_undecoded};
pub use escaping::{URL_PART, inert_json, is_hidden, is_unprintable, percent_encoded, printable};
pub use tool_output::missing_program;
pub use wording::{count, gist, shorten};
