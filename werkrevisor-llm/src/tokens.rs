//! Token counts without the model's tokenizer.

/// What a prompt of `bytes` probably costs. It errs on the high side.
pub(crate) fn estimate(bytes: usize, factor: f64) -> u64 {
    (bytes as f64 / 4.0 * factor).ceil() as u64
}

/// The largest prompt whose [`estimate`] is within `tokens`.
pub(crate) fn bytes_for(tokens: u32, factor: f64) -> usize {
    (f64::from(tokens) * 4.0 / factor) as usize
}

/// The pieces that tokenizers split `text` into before they merge anything: words, groups of three
/// digits, runs of punctuation and line breaks. No token spans two of them.
fn pieces(text: &str) -> u64 {
    #[derive(Clone, Copy, PartialEq)]
    enum Class {
        Letter,
        Digit,
        Mark,
        Break,
        Space,
    }
    let class = |byte: &u8| match byte {
        b'\n' => Class::Break,
        b'0'..=b'9' => Class::Digit,
        _ if byte.is_ascii_punctuation() => Class::Mark,
        _ if byte.is_ascii_whitespace() => Class::Space,
        _ => Class::Letter,
    };
    let (mut pieces, mut previous) = (0, (Class::Space, 0));
    for run in text.as_bytes().chunk_by(|a, b| class(a) == class(b)) {
        let current = run.first().map_or(Class::Space, class);
        pieces += match (previous, current) {
            // A word takes one mark before it along, and marks take the line break after them.
            ((Class::Mark, 1), Class::Letter)
            | ((Class::Mark, _), Class::Break)
            | (_, Class::Space) => 0,
            (_, Class::Digit) => run.len().div_ceil(3),
            _ => 1,
        };
        previous = (current, run.len());
    }
    pieces as u64
}

/// Whether a server that counted `reported` prompt tokens dropped a part of the `texts`.
///
/// Some servers cut a prompt to their context size and answer as if nothing had happened. A slight
/// cut stays above any lower bound, but on a `self_hosted` server it shows as a usual context size.
pub(crate) fn was_cut(reported: u64, texts: &[&str], self_hosted: bool) -> bool {
    let at_least = texts.iter().copied().map(pieces).sum::<u64>() * 8 / 10;
    let is_context_size = |tokens: u64| tokens >= 2048 && tokens.is_power_of_two();
    let fills_a_context = is_context_size(reported) || is_context_size(reported.saturating_add(1));
    reported > 0 && (reported < at_least || self_hosted && fills_a_context)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_count_below_the_words_or_at_a_context_size_is_a_cut() {
        let code = "12 12  let total = price * 3;\n".repeat(500);
        let texts = &["Review this.", &code];
        for (reported, cut) in [(0, false), (3000, true), (4095, true), (4096, true), (4097, false)]
        {
            assert_eq!(was_cut(reported, texts, true), cut, "{reported}");
        }
        assert!(was_cut(3000, texts, false) && !was_cut(4096, texts, false));
    }
}
