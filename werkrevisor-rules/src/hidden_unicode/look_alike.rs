//! Letters of other scripts that pass for Latin ones.

/// Cyrillic, then Greek, then others. Those that formulas use, such as alpha and rho, are left out.
const LETTERS: &str = "\u{430}\u{435}\u{43e}\u{440}\u{441}\u{443}\u{445}\u{456}\u{458}\u{455}\u{501}\u{51b}\u{51d}\u{4bb}\u{4cf}\
    \u{410}\u{412}\u{415}\u{41a}\u{41c}\u{41d}\u{41e}\u{420}\u{421}\u{422}\u{425}\u{406}\u{408}\u{405}\
    \u{3bf}\u{391}\u{392}\u{395}\u{396}\u{397}\u{399}\u{39a}\u{39c}\u{39d}\u{39f}\u{3a1}\u{3a4}\u{3a5}\u{3a7}\
    \u{251}\u{261}\u{1c3}\u{578}\u{57d}\u{585}";

pub(super) fn is_one(c: char) -> bool {
    // Python reads full-width and mathematical letters as plain ones.
    matches!(c, '\u{ff21}'..='\u{ff3a}' | '\u{ff41}'..='\u{ff5a}' | '\u{1d400}'..='\u{1d6a3}')
        || !c.is_ascii() && LETTERS.contains(c)
}

/// The look-alikes in words that have nothing but Latin letters besides.
pub(super) fn in_latin_words(text: &str) -> impl Iterator<Item = char> {
    let words = text.split(|c: char| !c.is_alphanumeric() && !matches!(c, '_' | '\\' | '%'));
    let words = words.flat_map(|word| {
        // The letter of `\n` or `%s` is no part of the word after it.
        let parts = word.split(['\\', '%']).enumerate();
        parts.map(|(index, part)| if index == 0 { part } else { part.get(1..).unwrap_or(part) })
    });
    let is_mixed = |word: &&str| {
        // Two letters meet in a range such as `[A-Z\u{430}-\u{44f}]`.
        word.chars().count() > 2
            && word.contains(|c: char| c.is_ascii_alphabetic())
            && word.chars().all(|c| c.is_ascii() || is_one(c))
    };
    words.filter(is_mixed).flat_map(str::chars).filter(|c| !c.is_ascii())
}
