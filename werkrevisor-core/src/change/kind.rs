//! The kinds of files and changes.

use std::fmt;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// What a file, or a whole change, is for.
#[derive(
    Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema,
)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Kind {
    /// The product's code.
    Main,
    /// Tests and their fixtures.
    Tests,
    /// Documentation.
    Docs,
    /// How the product is built.
    Build,
    /// What the product depends on.
    Dependencies,
    /// A file of no known kind. It is approvable when `mixed` is.
    Other,
    /// A change of several kinds, unless it is main code with its tests or docs. Never one file.
    Mixed,
}

impl Kind {
    /// Whether a compiler or an interpreter reads such a file.
    #[doc(hidden)]
    pub fn is_code(self) -> bool {
        matches!(self, Self::Main | Self::Tests | Self::Build)
    }

    /// The kind of a change whose files have `kinds`; none for an empty change.
    pub(crate) fn of_change(kinds: impl Iterator<Item = Self>) -> Option<Self> {
        let mut kinds: Vec<Self> = kinds.collect();
        kinds.sort_unstable();
        kinds.dedup();
        match kinds[..] {
            [] => None,
            [only] => Some(only),
            [Self::Main, Self::Tests | Self::Docs] | [Self::Main, Self::Tests, Self::Docs] => {
                Some(Self::Main)
            }
            _ => Some(Self::Mixed),
        }
    }
}

impl fmt::Display for Kind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Main => "main",
            Self::Tests => "tests",
            Self::Docs => "docs",
            Self::Build => "build",
            Self::Dependencies => "dependencies",
            Self::Other => "other",
            Self::Mixed => "mixed",
        })
    }
}

#[cfg(test)]
mod tests {
    use super::Kind::*;
    use super::*;

    #[test]
    fn main_code_with_its_tests_or_docs_is_main_and_any_other_blend_is_mixed() {
        for (kinds, expected) in [
            (&[][..], None),
            (&[Build, Build], Some(Build)),
            (&[Docs, Main, Tests], Some(Main)),
            (&[Tests, Main], Some(Main)),
            (&[Tests, Docs], Some(Mixed)),
            (&[Main, Other], Some(Mixed)),
            (&[Main, Tests, Dependencies], Some(Mixed)),
        ] {
            assert_eq!(Kind::of_change(kinds.iter().copied()), expected, "{kinds:?}");
        }
    }
}
