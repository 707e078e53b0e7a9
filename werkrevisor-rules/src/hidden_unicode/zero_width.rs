//! Characters without a shape, which emoji and many scripts need, and which can also hide data.

fn is_selector(c: char) -> bool {
    matches!(c, '\u{fe00}'..='\u{fe0f}' | '\u{e0100}'..='\u{e01ef}')
}

/// Languages take these for letters, so one alone is a name.
fn is_filler(c: char) -> bool {
    matches!(c, '\u{115f}' | '\u{1160}' | '\u{3164}' | '\u{ffa0}')
}

/// Hyphenation and the direction of text, which stand beside Latin letters for good reason.
fn is_typographic(c: char) -> bool {
    matches!(c, '\u{ad}' | '\u{200e}' | '\u{200f}')
}

fn is_shapeless(c: char) -> bool {
    is_selector(c)
        || is_filler(c)
        || is_typographic(c)
        || matches!(c, '\u{34f}' | '\u{180e}' | '\u{200b}'..='\u{200d}' | '\u{2060}'..='\u{2064}' | '\u{206a}'..='\u{206f}' | '\u{feff}' | '\u{1d173}'..='\u{1d17a}')
}

/// Those in `text` that no script or emoji explains.
pub(super) fn misused(text: &str, is_code: bool) -> Vec<char> {
    let chars = Vec::from_iter(text.trim_start_matches('\u{feff}').chars());
    let (mut found, mut end) = (Vec::new(), 0);
    for run in chars.chunk_by(|&a, &b| is_shapeless(a) == is_shapeless(b)) {
        let neighbours =
            [chars[..end].last(), chars.get(end + run.len())].map(|c| *c.unwrap_or(&' '));
        end += run.len();
        if !is_shapeless(run[0]) {
            continue;
        }
        let is_in_ascii = neighbours.iter().all(char::is_ascii);
        let is_in_word = is_in_ascii && neighbours.iter().any(char::is_ascii_alphanumeric);
        // An emoji needs two in a row at most: a selector and a joiner.
        if run.len() > 3
            || is_in_ascii && (run.len() > 2 || run.iter().any(|&c| is_filler(c)))
            || is_code && is_in_word && !run.iter().all(|&c| is_typographic(c))
        {
            found.extend(run);
        }
    }
    found
}
