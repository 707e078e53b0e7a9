//! A quick look at a hunk, which tells whether its file is worth reading whole.

use werkrevisor_core::{Hunk, LineKind};

use super::language::Language::{self, *};

/// What the changed lines of a file may do to its tests.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Suspicion {
    Harmless,
    /// Take the effect from tests that stay as they are.
    Disables,
    Loses,
}

/// Whether a line of `hunk` may swallow a failure, leave a test early, or hide one.
pub(super) fn may_disable(language: Language, hunk: &Hunk) -> bool {
    let mut removes_a_head = false;
    hunk.lines().filter(|line| line.kind != LineKind::Context).any(|line| {
        let text = line.text.trim().trim_start_matches(['}', ' ']);
        let first = text.split(|c: char| !c.is_ascii_alphabetic()).next().unwrap_or_default();
        let has = |words: &[&str]| words.iter().any(|word| text.contains(word));
        let is_head = || has(&["void ", "fun ", "function ", "Task "]);
        if line.kind == LineKind::Removed {
            removes_a_head =
                removes_a_head || matches!(language, Java | Kotlin | CSharp | Php) && is_head();
            return matches!(first, "raise" | "throw" | "rethrow")
                || language == Go && has(&["m.Run("]);
        }
        match (language, first) {
            (_, "return") | (Ruby, "next") => has_plain_value(language, &text[first.len()..]),
            (_, "if" | "while") => has(&["false", "False", "true", "True", " 0:", "(0)", "return"]),
            (Python | Ruby, "def" | "async") => has(&["def test", "def __init__"]),
            (Python, "except" | "class" | "del" | "test")
            | (Ruby, "rescue" | "private" | "protected")
            | (Dart, "on") => true,
            (Python, "with") => has(&["suppress(", "(Assert", "(Exception"]),
            (Python | Ruby | Go, _) => false,
            _ => {
                has(&["atch"]) && has(&["catch", "Catching"])
                    || removes_a_head && has(&["private ", "static ", "protected "]) && is_head()
            }
        }
    })
}

/// Whether what follows a `return` could stand in a test, and checks nothing.
fn has_plain_value(language: Language, rest: &str) -> bool {
    let value = rest.split(['#', '/', ';']).next().unwrap_or_default().trim();
    match language {
        Cpp | CSharp | Go | Java | Kotlin => value.is_empty(),
        Rust => matches!(value, "" | "Ok(())"),
        _ => {
            !value.contains(['(', '.']) || value.starts_with("if ") || value.starts_with("unless ")
        }
    }
}
