//! The addresses of a change's lines on its forge.

use percent_encoding::{AsciiSet, CONTROLS, utf8_percent_encode};
use werkrevisor_core::internal::text::percent_encoded;
use werkrevisor_core::{Change, RepoPath, Side};

use crate::facts::Facts;
use crate::forge::FilePages;

/// What would end the address of a Markdown link.
const ENDS_A_LINK: &AsciiSet =
    &CONTROLS.add(b' ').add(b'(').add(b')').add(b'<').add(b'>').add(b'\\');

/// The page of `path` with `lines` marked. Only a file of the change surely has one.
pub(crate) fn to_lines(
    facts: &Facts,
    change: &Change,
    path: &RepoPath,
    side: Side,
    lines: Option<[u32; 2]>,
) -> Option<String> {
    let file = change.file_named(path)?;
    let side = if file.path_on(Side::New).is_none() { Side::Old } else { side };
    let commit = if side == Side::Old { change.base.as_ref()? } else { &facts.pull_request.head };
    let path = Vec::from_iter(file.path_on(side)?.as_str().split('/').map(percent_encoded));
    let FilePages { route, as_source, up_to } = facts.forge.file_pages;
    let anchor = match lines {
        None => String::new(),
        Some([first, last]) if first == last => format!("?{as_source}#L{first}"),
        Some([first, last]) => format!("?{as_source}#L{first}{up_to}{last}"),
    };
    let repository = utf8_percent_encode(facts.pull_request.repository_url()?, ENDS_A_LINK);
    Some(format!("{repository}/{route}/{commit}/{}{anchor}", path.join("/")))
}
