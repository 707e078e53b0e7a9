//! The search for a literal text.

use std::fmt::Write;
use std::ops::ControlFlow;

use memchr::memmem::Finder;
use werkrevisor_core::internal::text::{count, printable};
use werkrevisor_core::{ReadError, RepoPath, ReviewRequest};

use super::push_line;

const MAX_HITS: usize = 60;
const MAX_HIT_CHARS: usize = 300;
/// A larger file is data, and a hit in it would tell nothing.
const MAX_FILE_BYTES: usize = 1 << 20;
const MAX_SEARCHED_BYTES: usize = 256 << 20;

/// The lines of `paths` that hold `text` once their secrets are out.
///
/// Redacting is slow, so the real text tells which files are worth it. Nothing else may depend on
/// that, or a model could guess a secret piece by piece.
pub(super) fn search(
    request: &ReviewRequest<'_>,
    text: &str,
    paths: &[&RepoPath],
    failed: impl Fn(&RepoPath, ReadError),
) -> String {
    let finder =
        Finder::new(text.split("[REDACTED]").max_by_key(|part| part.len()).unwrap_or(text));
    let (mut hits, mut searched_bytes, mut too_large) = (Vec::new(), 0, 0);
    let end = paths.iter().try_for_each(|path| {
        let holds_it = |real: &str| {
            searched_bytes += real.len();
            finder.find(real.as_bytes()).is_some()
        };
        match request.redacted_if(path, MAX_FILE_BYTES, holds_it) {
            Ok(redacted) => {
                let lines = (1_usize..).zip(redacted.iter().flat_map(|it| it.lines()));
                for (number, line) in lines.filter(|(_, line)| line.contains(text)) {
                    if hits.len() == MAX_HITS {
                        return ControlFlow::Break("there are more hits");
                    }
                    let mut hit = format!("{}:{number}: ", printable(path.as_str()));
                    push_line(&mut hit, line.trim_start(), MAX_HIT_CHARS);
                    hits.push(hit);
                }
            }
            Err(ReadError::TooLarge { .. }) => too_large += 1,
            Err(error) => failed(path, error),
        }
        if searched_bytes > MAX_SEARCHED_BYTES {
            ControlFlow::Break("the rest was not searched")
        } else {
            ControlFlow::Continue(())
        }
    });
    let mut result =
        if hits.is_empty() { "No line holds this text.\n".into() } else { hits.concat() };
    if let ControlFlow::Break(why) = end {
        let _ = writeln!(result, "Cut: {why}. Name a path, or a longer text.");
    }
    if too_large > 0 {
        let _ = writeln!(result, "Not searched: {} above 1 MiB.", count(too_large, "file"));
    }
    result
}
