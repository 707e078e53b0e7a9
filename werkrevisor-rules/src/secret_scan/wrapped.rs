//! Values that stand on a line below their name.

use std::ops::Range;

use super::run_end;

/// In a diff, removed lines may stand between a name and its value.
const MAX_LINES: usize = 6;
const MAX_NAME: usize = 80;

/// Where values begin, and whether in quotes, if the name that ends in `keyword` ends its line
/// as in `API_KEY = (` or in Kubernetes' `name: DB_PASSWORD`.
pub(super) fn value_starts(text: &[u8], keyword: Range<usize>) -> Vec<(usize, bool)> {
    let mut starts = Vec::new();
    let mut end = run_end(text, keyword.end, |byte| b" \t\r\"':=(".contains(&byte));
    if text.get(end) != Some(&b'\n') {
        return starts;
    }
    let lead = match text[keyword.end..end].trim_ascii() {
        [.., b'=' | b':', b' ', b'('] | [.., b'=', b'('] => "",
        [] | [b'"' | b'\''] if follows_name_field(&text[..keyword.start]) => "value:",
        _ => return starts,
    };
    for _ in 0..MAX_LINES {
        // A diff puts a sign before each line, and an excerpt numbers too.
        let margin_end = run_end(text, end + 1, |it| it.is_ascii_digit() || b" \t+-".contains(&it));
        let line = text.get(margin_end..).unwrap_or_default();
        let start = run_end(text, margin_end + lead.len(), |byte| byte == b' ');
        let is_quoted = matches!(text.get(start), Some(b'"' | b'\''));
        if line.starts_with(lead.as_bytes()) && (is_quoted || !lead.is_empty()) {
            starts.push((start + usize::from(is_quoted), is_quoted));
        } else if !text[end..margin_end].contains(&b'-') || line.starts_with(b"name:") {
            break;
        }
        let Some(length) = memchr::memchr(b'\n', line) else { break };
        end = margin_end + length;
    }
    starts
}

fn follows_name_field(before: &[u8]) -> bool {
    let before = without_name(before);
    ["name: ", "name: \"", "name: '"].iter().any(|field| before.ends_with(field.as_bytes()))
}

/// `before` without the first words of the name that it ends in.
pub(super) fn without_name(before: &[u8]) -> &[u8] {
    let is_name = |byte: &&u8| byte.is_ascii_alphanumeric() || b"_-.".contains(byte);
    &before[..before.len() - before.iter().rev().take(MAX_NAME).take_while(is_name).count()]
}
