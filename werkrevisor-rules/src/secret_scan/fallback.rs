//! Values that stand further from their name: a default, or the value of an XML entry.

use super::{run_end, starts_with_word};

/// What leads to the default of a setting.
const DEFAULTS: [&str; 11] =
    ["||", "??", "?:", " or ", "default", "fallback", "unwrap_or", "orElse", ") {", "\",", "',"];

/// What leads from the end of an entry's name to its value, white space and diff markers aside.
const ENTRIES: [&[&str]; 8] = [
    &[">", "<![CDATA["],
    &["\"", "value=\""],
    &["'", "value='"],
    &["\"", "serializeAs=\"String\">", "<value>"],
    &["\">", "<value>"],
    &["</name>", "<value>"],
    &["</key>", "<string>"],
    &["\">"],
];

/// Where the value of an XML entry begins in the `gap` after its name.
pub(super) fn entry_value(gap: &[u8]) -> Option<usize> {
    if !matches!(gap.first(), Some(b'"' | b'\'' | b'<' | b'>')) {
        return None;
    }
    ENTRIES.iter().find_map(|parts| {
        parts.iter().try_fold(0, |at, part| {
            let at = run_end(gap, at, |byte| byte.is_ascii_whitespace() || b"+-".contains(&byte));
            starts_with_word(&gap[at..], part).then_some(at + part.len())
        })
    })
}

/// Where a default in quotes begins in the `gap` after a name.
pub(super) fn default_value(gap: &[u8]) -> Option<usize> {
    let line = &gap[..memchr::memchr2(b'\n', b';', gap).unwrap_or(gap.len())];
    if line.first().is_none_or(|&byte| byte.is_ascii_alphanumeric() || byte == b'_') {
        return None;
    }
    memchr::memchr3(b'"', b'\'', b'`', gap)?;
    let is_wrapped = line.trim_ascii_end().len() == 2;
    let reads_environment =
        |at: usize| line[..at].windows(3).any(|it| it.eq_ignore_ascii_case(b"env"));
    (0..line.len()).find_map(|at| {
        let lead = DEFAULTS
            .iter()
            .find(|lead| lead.as_bytes()[0] == line[at] && starts_with_word(&line[at..], lead))?;
        // After any other call, a second argument is no default.
        if lead.ends_with(',') && !is_wrapped && !reads_environment(at) {
            return None;
        }
        let name_end =
            run_end(line, at + lead.len(), |byte| byte.is_ascii_alphabetic() || byte == b'_');
        // A formatter may put the value on the next line, behind a diff marker.
        let quote = run_end(gap, name_end, |byte| b" =:(|_\r\n\t+".contains(&byte));
        matches!(gap.get(quote), Some(b'"' | b'\'' | b'`')).then_some(quote + 1)
    })
}

/// Where the default begins in a `value` such as `${NAME:-default}` or `${name:default}`.
pub(super) fn shell_default(value: &[u8]) -> Option<usize> {
    let name = value.strip_prefix(b"${")?;
    let end = 2 + run_end(name, 0, |byte| byte.is_ascii_alphanumeric() || b"_.".contains(&byte));
    match value.get(end..)? {
        [b':', b'-' | b'=', ..] => Some(end + 2),
        [b':', b'?' | b'+', ..] => None,
        [b':' | b'-', ..] => Some(end + 1),
        _ => None,
    }
}
