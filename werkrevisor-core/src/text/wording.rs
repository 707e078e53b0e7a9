//! Short texts for messages.

use std::borrow::Cow;

/// `1 file`, `2 files`.
pub fn count(number: usize, noun: &str) -> String {
    format!("{number} {noun}{}", if number == 1 { "" } else { "s" })
}

/// At most `max_chars` characters of `text`, with an ellipsis where it was cut.
pub fn shorten(text: &str, max_chars: usize) -> Cow<'_, str> {
    match text.char_indices().nth(max_chars) {
        Some((end, _)) => format!("{}…", text[..end].trim_end()).into(),
        None => text.into(),
    }
}

/// Three lines of what a failed command printed, from the first that speaks of an error.
///
/// There are none if no line does.
pub fn gist(output: &str) -> Vec<&str> {
    const NPM: [&str; 2] = ["npm error", "npm ERR!"];
    let marks = ["error:", "error[", "Error:", "ERROR:", "[ERROR]", "ERR_PNPM_"].iter().chain(&NPM);
    let lines = output.lines().filter(|line| {
        !line.trim().is_empty() && !line.starts_with('>') && !NPM.contains(&line.trim())
    });
    let is_error =
        |line: &str| line.starts_with("error ") || marks.clone().any(|mark| line.contains(mark));
    lines.skip_while(|line| !is_error(line)).take(3).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn shortening_counts_characters() {
        assert_eq!(shorten("ääää", 2), "ää…");
        assert_eq!(shorten("ää", 2), "ää");
    }
}
