//! Passwords that follow a command's short option.

use memchr::memmem;

use super::randomness::{is_random, is_reference};
use super::{Certainty, Found, run_end};

/// Each option, with the commands for which it takes a password.
pub(super) const OPTIONS: &[(&str, &[&str])] = &[
    (" -u", &["curl"]),
    (" --user", &["curl"]),
    (" -a", &["http", "redis-cli"]),
    (" -p", &["mysql", "mariadb", "mongo", "sshpass", " login"]),
    (" -P", &["sqlcmd"]),
];

/// The most that stands between a command and its option, or in a password.
const MAX_BYTES: usize = 200;

/// The password of the option that starts `at`.
pub(super) fn find(text: &[u8], at: usize) -> Option<Found> {
    let (option, commands) =
        OPTIONS.iter().find(|(it, _)| text[at..].starts_with(it.as_bytes()))?;
    let before = &text[at.saturating_sub(MAX_BYTES)..at];
    let mut breaks = memchr::memrchr_iter(b'\n', before);
    let line = breaks.find(|&end| !before[..end].trim_ascii_end().ends_with(b"\\"));
    let command = &before[line.unwrap_or(0)..];
    commands.iter().find(|name| memmem::find(command, name.as_bytes()).is_some())?;
    let text = &text[..text.len().min(at + MAX_BYTES)];
    let start = run_end(text, at + option.len(), |byte| b" =\"'".contains(&byte));
    let end = run_end(text, start, |byte| byte.is_ascii_graphic() && !b"\"'`\\".contains(&byte));
    let start = match memchr::memchr(b':', &text[start..end]) {
        // A key may stand in the place of the user.
        Some(colon) if start + colon + 1 == end => return judge(text, start, end - 1),
        Some(colon) => start + colon + 1,
        None if option.contains('u') => return None,
        None => start,
    };
    judge(text, start, end)
}

fn judge(text: &[u8], start: usize, end: usize) -> Option<Found> {
    let value = &text[start..end];
    (is_random(value) && !is_reference(value))
        .then(|| Found::new(start..end, "a password", Certainty::Likely))
}
