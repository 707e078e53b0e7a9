//! Go's `testing`, testify and Ginkgo.

use crate::test_weakened::inventory::{Effect, Marker};
use crate::test_weakened::scan::Scan;
use crate::test_weakened::token::{Cursor, MAX_BLOCK_TOKENS, has_stem};

pub(super) fn read(scan: &mut Scan<'_>, at: Cursor<'_, '_>) {
    if !at.is_call() {
        return;
    }
    let (receiver, word) = (at.receiver(), at.code());
    let is_declared = at.previous().is("func") || at.previous().is(")") && !at.starts_line();
    // `t.`, or `suite.T().`
    let on_tester = matches!(receiver, "t" | "tb" | "b" | "f" | "s" | "suite")
        || receiver == ")" && matches!(at.step(-4).code(), "T" | "Require" | "Assert");
    match word {
        _ if is_declared => {
            let is_test = ["Test", "Fuzz", "Example"].iter().any(|stem| has_stem(word, stem));
            scan.function(at, is_test && word != "TestMain");
            let (runner, body) = (at.step(2).code(), at.next().after_group());
            let body = body.until(body.after_group());
            if word == "TestMain"
                && body.len() > 1
                && !body.iter().take(MAX_BLOCK_TOKENS).any(|it| it.text == runner)
            {
                scan.marker(at, Effect::Exit, word);
            }
        }
        "Skip" | "Skipf" | "SkipNow"
            if on_tester && !at.step(2).code().starts_with(char::is_numeric) =>
        {
            scan.marker(at, Effect::SkipIf, word);
        }
        "It" | "XIt" | "PIt" | "FIt" | "XDescribe" | "PDescribe" | "FDescribe" | "XContext"
        | "PContext" | "FContext" => {
            if word.ends_with("It") {
                scan.test(at.step(2).text().unwrap_or_default(), at.line());
            }
            if word != "It" {
                let effect = if word.starts_with('F') { Effect::Focus } else { Effect::Skip };
                scan.marker(at, effect, word);
            }
        }
        "New" => {}
        _ if matches!(receiver, "assert" | "require")
            || on_tester && is_check(word)
            || ["assert", "Assert", "Expect"].iter().any(|stem| has_stem(word, stem))
                && !at.step(2).is(")") =>
        {
            scan.assertion(at);
        }
        _ => {}
    }
}

/// The constraint above `package` that keeps a whole file out of some builds, or of all.
pub(in crate::test_weakened) fn build_marker(text: &str, first_line: u32) -> Option<Marker> {
    let mut head = text
        .lines()
        .zip(first_line..=u32::MAX)
        .take_while(|(text, _)| !text.starts_with("package "));
    let (tags, line) = head.find_map(|(text, line)| {
        Some((text.strip_prefix("//go:build ").or(text.strip_prefix("// +build "))?, line))
    })?;
    let is_ignored = !tags.contains("||") && tags.split([' ', '&', ',']).any(|tag| tag == "ignore");
    let effect = if is_ignored { Effect::Skip } else { Effect::SkipIf };
    let marker =
        Marker { effect, name: format!("//go:build {tags}"), line, test: None, block: None };
    (tags != "!ignore").then_some(marker)
}

fn is_check(method: &str) -> bool {
    let stems =
        ["Error", "Fatal", "Fail", "Equal", "No", "Nil", "True", "False", "Contains", "Empty"];
    stems.iter().any(|stem| method.starts_with(stem))
}
