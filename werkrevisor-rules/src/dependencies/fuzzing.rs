//! The two sides of a manifest, a lock file or a workflow.

use werkrevisor_core::internal::text;
use werkrevisor_manifests::{Compared, Layout, edits};

use super::samples::{ALL, filled};

const BETWEEN: &str = "\n=====\n";

/// Panics if `input`, a path and on the next lines the two texts, breaks an invariant.
pub fn check(input: &[u8]) {
    let input = text::decode(input);
    let Some((path, (old, new))) =
        input.split_once('\n').and_then(|(path, it)| Some((path.into(), it.split_once(BETWEEN)?)))
    else {
        return;
    };
    let Some(layout) = Layout::of(&path) else { return };
    let [there, back] = [[old, new], [new, old]].map(|texts| {
        edits(&[Compared { path: &path, layout, texts: texts.map(Some) }], &|_| None).remove(0)
    });
    assert_eq!(there.is_ok(), back.is_ok());
}

/// The inputs to start from.
pub fn seeds() -> Vec<Vec<u8>> {
    let seed = |(path, text): &(&str, &str)| {
        format!(
            "{path}\n{}{BETWEEN}{}",
            filled(text, "1.2.0", "1.0.0"),
            filled(text, "1.3.0", "1.1.0")
        )
    };
    ALL.into_iter().flatten().map(|file| seed(file).into()).collect()
}

#[test]
fn the_seeds_pass() {
    seeds().iter().for_each(|seed| check(seed));
}
