//! What every crate does with text.

mod comparing;
mod decoding;
mod escaping;
mod wording;

pub use comparing::{digest, hex, nearest, squeeze};
pub use decoding::{decode, is_binary, without_byte_order_mark};
pub use escaping::{inert_json, is_hidden, is_unprintable, percent_encoded, printable};
pub use wording::{count, gist, shorten};
