//! Dart's and Flutter's tests, with Mockito.

use crate::test_weakened::inventory::Effect;
use crate::test_weakened::scan::Scan;
use crate::test_weakened::token::{Cursor, has_stem};

pub(super) fn read(scan: &mut Scan<'_>, at: Cursor<'_, '_>) {
    let word = at.code();
    let is_option = at.next().is(":") && at.previous().is(",") && !at.step(2).is("false");
    match word {
        "skip" if is_option => {
            let is_constant = at.step(2).is("true") || at.step(2).text().is_some();
            scan.marker(at, if is_constant { Effect::Skip } else { Effect::SkipIf }, "skip:");
        }
        "testOn" if is_option => scan.marker(at, Effect::SkipIf, "testOn:"),
        "solo" if is_option => scan.marker(at, Effect::Focus, "solo:"),
        "Skip" if at.previous().is("@") => scan.marker(at, Effect::Skip, "@Skip"),
        "Skip" | "TestOn" | "markTestSkipped" if at.is_call() => {
            scan.marker(at, Effect::SkipIf, word)
        }
        _ if !at.is_call() || at.is_member() => {}
        "test" | "testWidgets" | "testGoldens" | "blocTest" => {
            scan.test(at.step(2).text().unwrap_or_default(), at.line());
        }
        _ if ["expect", "verify", "assert", "fail"].iter().any(|stem| has_stem(word, stem)) => {
            scan.assertion(at)
        }
        _ => {}
    }
}
