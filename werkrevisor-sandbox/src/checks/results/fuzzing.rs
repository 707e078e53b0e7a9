//! What the code under test writes: test reports, coverage, and the answer to a smoke request.

use werkrevisor_core::internal::text;

use super::samples::*;
use super::{MAX_ID_CHARS, MAX_MESSAGE_CHARS, MAX_PLACES, jest, junit, printed};
use crate::checks::coverage::Hits;

/// Panics if `input` breaks an invariant.
pub fn check(input: &[u8]) {
    let text = &*text::decode(input);
    let (of_junit, of_jest) = (junit::parse(text).ok().flatten(), jest::parse(text).ok());
    // A report that was cut off would show only the tests that passed before the cut.
    let start = &text[..text.floor_char_boundary(text.len() * 3 / 4)];
    if let Ok(Some(part)) = junit::parse(start) {
        assert!(of_junit.as_ref().is_none_or(|whole| whole.starts_with(&part)));
        assert!(start.contains("</") || start.contains("/>"));
    }
    assert!(of_jest.is_none() || jest::parse(start).ok().is_none_or(|it| Some(it) == of_jest));

    for test in [of_junit, of_jest, Some(printed(text))].into_iter().flatten().flatten() {
        assert!(test.id.chars().count() <= MAX_ID_CHARS + 1);
        assert!(test.failure.message.is_none_or(|it| it.chars().count() <= MAX_MESSAGE_CHARS + 1));
        assert!(test.failure.places.len() <= MAX_PLACES + 1);
    }
    Hits::parse(text).ok();
}

/// The inputs to start from.
pub fn seeds() -> Vec<Vec<u8>> {
    let others = [
        "<coverage><source>/ws</source><class filename='a'><line number='1' hits='1'/></class></coverage>",
    ];
    let samples = [CARGO, GO, JEST, MOCHA, NODE, PYTEST, SUREFIRE, VITEST, COVERAGE];
    samples.into_iter().chain(others).map(Vec::from).collect()
}

#[test]
fn the_seeds_pass() {
    seeds().iter().for_each(|seed| check(seed));
}
