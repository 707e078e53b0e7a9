//! GoogleTest, Catch2 and doctest.

use crate::test_weakened::inventory::Effect;
use crate::test_weakened::scan::Scan;
use crate::test_weakened::token::{Cursor, has_stem};

pub(super) fn read(scan: &mut Scan<'_>, at: Cursor<'_, '_>) {
    if !at.is_call() {
        return;
    }
    match at.code() {
        "TEST" | "TEST_F" | "TEST_P" | "TYPED_TEST" | "TYPED_TEST_P" => {
            let (suite, name) = (at.step(2).code(), at.step(4).code());
            scan.test(&format!("{suite}.{name}"), at.line());
            if suite.starts_with("DISABLED_") || name.starts_with("DISABLED_") {
                scan.marker(at, Effect::Skip, "DISABLED_");
            }
        }
        "TEST_CASE" | "SCENARIO" => {
            scan.test(at.step(2).text().unwrap_or_default(), at.line());
            let tags = at.step(4).text().unwrap_or_default();
            if let Some(tag) =
                ["[.", "[!mayfail", "[!shouldfail"].iter().find(|t| tags.contains(*t))
            {
                scan.marker(at, Effect::Skip, &format!("{tag}]"));
            }
        }
        word @ ("GTEST_SKIP" | "SKIP") => scan.marker(at, Effect::SkipIf, word),
        word => {
            let stems = [
                "EXPECT",
                "ASSERT",
                "REQUIRE",
                "CHECK",
                "FAIL",
                "TEST_ASSERT",
                "assert",
                "static_assert",
            ];
            if stems.iter().any(|stem| has_stem(word, stem)) {
                scan.assertion(at);
            }
        }
    }
}
