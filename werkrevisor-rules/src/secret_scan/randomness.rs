//! Tells a generated value from one that a person made up.

use memchr::memmem;

use super::starts_with_word;

/// A value with one of these asks to be replaced.
const PLACEHOLDERS: &[&str] = &[
    "example",
    "sample",
    "dummy",
    "placeholder",
    "redacted",
    "changeme",
    "replace",
    "insert",
    "invalid",
    "foobar",
    "deadbeef",
    "qwerty",
    "xxxxx",
    "****",
    "...",
];

/// Too short to count in a long value, where chance would spell them.
const SHORT_PLACEHOLDERS: &[&str] = &["your", "fake", "mock", "todo", "xxxx"];
const MAX_SHORT_VALUE: usize = 64;

/// Parts of the values that providers and standards print in their manuals.
const DOCUMENTED: &[&str] = &[
    // The claims of the JSON Web Tokens on jwt.io and in RFC 7519.
    "eyJzdWIiOiIxMjM0NTY3ODkw",
    "eyJpc3MiOiJqb2Ui",
    // Stripe.
    "4eC39HqLyjWD",
    "BQokikJOvBiI",
    // Flask.
    "192b9bdd22ab",
    // GitHub.
    "16C7e42F292c",
    "1B4a2e77838347a7",
    // The emulators of Azure Storage and Cosmos DB.
    "Eby8vdM02xNO",
    "C2y6yDjf5/R+",
    // The tokens and the client secret in RFC 6749.
    "2YotnFZFEjr1",
    "tGzv3JOkF0XG",
    "7Fjfp0ZBr1Kt",
    // Basic authentication in RFC 6749 and RFC 7617, and as `user:pass` and `username:pass`.
    "czZCaGRSa3F0",
    "QWxhZGRpbjpv",
    "dXNlcjpwYXNz",
    "dXNlcm5hbWU6cGFz",
];

/// For each letter, those that often follow it in English words and in names in code.
const FOLLOWERS: [&str; 26] = [
    "bcdgiklmnprstuvwy",
    "aeiloruy",
    "acehiklortu",
    "adeiorsu",
    "acdefglmnpqrstvwxy",
    "aefiloru",
    "aehinoru",
    "aeiot",
    "abcdefglmnoprstvz",
    "aeos",
    "eis",
    "adeilostuy",
    "abeimopu",
    "acdefgikostuv",
    "bcdfgklmnoprstuvw",
    "aehiloprstu",
    "u",
    "acdegimnorstuvy",
    "acehiopstuwy",
    "aehiorstuy",
    "abcdeilmnprst",
    "aei",
    "aehior",
    "pt",
    "nps",
    "ae",
];

/// This many characters that repeat or count up are no chance.
const PATTERN_LENGTH: usize = 6;
/// The start of a long value tells enough.
const MAX_JUDGED: usize = 256;

/// Whether `value` has a word such as `example`, is from a manual, or repeats or counts.
pub(super) fn is_placeholder(value: &[u8]) -> bool {
    let value = &value[..value.len().min(MAX_JUDGED)];
    let short = if value.len() <= MAX_SHORT_VALUE { SHORT_PLACEHOLDERS } else { &[] };
    let has_word = (0..value.len()).any(|at| {
        let mut words = PLACEHOLDERS.iter().chain(short).chain(DOCUMENTED);
        words.any(|word| starts_with_word(&value[at..], word))
    });
    has_word || has_pattern(value) || variety(value) < (value.len() / 3).min(9)
}

/// Finds `000000`, `abcdef` and `a1b2c3d4e5f6`.
fn has_pattern(value: &[u8]) -> bool {
    [(1, 0), (1, 1), (2, 1)].into_iter().any(|(stride, step)| {
        value.windows(stride * (PATTERN_LENGTH - 1) + 1).any(|window| {
            let chars = window.iter().step_by(stride).map(u8::to_ascii_lowercase);
            chars.clone().zip(chars.skip(1)).all(|(a, b)| b.wrapping_sub(a) == step)
        })
    })
}

fn variety(value: &[u8]) -> usize {
    value.iter().fold(0_u128, |seen, byte| seen | 1 << (byte & 127)).count_ones() as usize
}

/// The percentage of neighbouring characters that read like a part of a word.
///
/// It is about 80 for names in code, and about 25 for generated values.
pub(super) fn wordiness(value: &[u8]) -> usize {
    let (mut pairs, mut wordy) = (0, 0);
    for (&a, &b) in value.iter().zip(value.iter().skip(1)).take(MAX_JUDGED) {
        let is_number = a.is_ascii_digit() && b.is_ascii_digit();
        if is_number || !a.is_ascii_alphanumeric() || !b.is_ascii_alphanumeric() {
            continue;
        }
        pairs += 1;
        if a.is_ascii_alphabetic() && !(a.is_ascii_lowercase() && b.is_ascii_uppercase()) {
            let followers = FOLLOWERS[usize::from(a.to_ascii_lowercase() - b'a')];
            wordy += usize::from(followers.as_bytes().contains(&b.to_ascii_lowercase()));
        }
    }
    (100 * wordy).checked_div(pairs).unwrap_or(0)
}

/// Whether `value` looks generated even with no provider's prefix to vouch for it.
pub(super) fn is_random(value: &[u8]) -> bool {
    let has = |class: fn(&u8) -> bool| value.iter().any(class);
    let is_mixed = if has(u8::is_ascii_digit) {
        has(u8::is_ascii_alphabetic)
    } else {
        value.len() >= 20 && has(u8::is_ascii_lowercase) && has(u8::is_ascii_uppercase)
    };
    // Names and dates fall into short parts, as in `db_v2_2024_eu1`.
    let parts = value.split(|byte| b"_-.:/".contains(byte));
    let has_long_part = parts.map(<[u8]>::len).any(|length| length >= 10);
    is_mixed && has_long_part && wordiness(value) < 45 && !is_placeholder(value)
}

/// Whether `value` stands for another one, as `$PASSWORD`, `{{ key }}` and `<token>` do.
pub(super) fn is_reference(value: &[u8]) -> bool {
    const BRACKETS: [[u8; 2]; 4] = [*b"{}", *b"<>", *b"[]", *b"()"];
    const TEMPLATES: [(&str, &str); 5] =
        [("${", "}"), ("#{", "}"), ("{{", "}}"), ("$(", ")"), ("%(", ")s")];
    let is_template = TEMPLATES.iter().any(|(open, close)| {
        memmem::find(value, open.as_bytes())
            .is_some_and(|at| memmem::find(&value[at..], close.as_bytes()).is_some())
    });
    let is_enclosed = matches!(value, [open, .., close] if BRACKETS.contains(&[*open, *close]));
    let has_sigil = value.first().is_some_and(|first| b"$%@{<[(*\\".contains(first));
    let has_pair = BRACKETS.iter().any(|pair| pair.iter().all(|sign| value.contains(sign)));
    // A generated value has signs anywhere, but fewer than a pattern or a format string.
    let is_generated = || {
        2 * value.iter().filter(|byte| byte.is_ascii_alphanumeric()).count() > value.len()
            && is_random(value)
    };
    is_template
        || is_enclosed
        || has_sigil && !has_password_signs(value)
        || (has_sigil || has_pair) && !is_generated()
}

/// Whether `value` has a sign that password generators use, and names and digests do not.
pub(super) fn has_password_signs(value: &[u8]) -> bool {
    value.iter().any(|byte| b"!#^&".contains(byte))
}
