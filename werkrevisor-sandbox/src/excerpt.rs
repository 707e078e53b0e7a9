//! Cutting what a box printed. Secrets are redacted later, and half of one would not be found.

use werkrevisor_core::internal::text::shorten;

fn may_be_secret(c: char) -> bool {
    c.is_ascii_alphanumeric() || "-_+/=.%~".contains(c)
}

/// At most `max_chars` characters from the start, without a word that was cut.
pub(crate) fn start(text: &str, max_chars: usize) -> String {
    let short = shorten(text, max_chars);
    match short.strip_suffix('…') {
        Some(kept) if short != text => {
            format!("{}…", kept.trim_end_matches(may_be_secret).trim_end())
        }
        _ => short.into(),
    }
}

/// At most `max_chars` characters from the end, in whole lines or else in whole words.
pub(crate) fn end(text: &str, max_chars: usize) -> &str {
    let Some((cut, dropped)) = text.char_indices().nth_back(max_chars) else { return text };
    match text[cut..].split_once('\n').filter(|(_, lines)| !lines.trim().is_empty()) {
        Some((_, lines)) => lines,
        None => text[cut + dropped.len_utf8()..].trim_start_matches(may_be_secret),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn no_cut_leaves_a_part_of_a_word() {
        let word = "XY_1-2.3/4";
        for text in [format!("é a='{word}' é\n"), format!("é\nkey: {word}\nend…")] {
            for max in 0..=text.chars().count() {
                for part in [&start(&text, max), end(&text, max)] {
                    let is_cut = part.contains(['X', '4']) && !part.contains(word);
                    assert!(!is_cut && part.chars().count() <= max + 1, "{part}");
                }
            }
            assert_eq!((&*start(&text, 99), end(&text, 99)), (&*text, &*text));
        }
        assert_eq!((&*start("one two", 5), end("key = a\nb\n", 6)), ("one…", "b\n"));
    }
}
