//! Reads the edits of manifests, lock files and workflows, and allows the known harmless ones.

mod assessing;
mod codes;
#[cfg(any(test, fuzzing))]
pub mod fuzzing;
mod origins;
#[cfg(any(test, fuzzing))]
mod samples;
#[cfg(test)]
mod tests;
mod verifying;

use std::collections::BTreeMap;

use jiff::Timestamp;
use werkrevisor_core::internal::releases::{Facts, Query};
use werkrevisor_core::{Outcome, ReadError, ReasonCode, Rule, Side, Subject};
use werkrevisor_manifests::{Compared, Layout};

/// Lock files outgrow what a review reads of other files.
const MAX_BYTES: usize = 32 << 20;

pub(crate) struct Dependencies;

impl Rule for Dependencies {
    fn check(&self, subject: &Subject, outcome: &mut Outcome) {
        let mut readable = Vec::new();
        for (file, layout) in
            subject.files().filter_map(|file| Some((file, Layout::of(&file.path)?)))
        {
            let text = |side| {
                file.path_on(side).map(|path| subject.read(side, path, MAX_BYTES)).transpose()
            };
            match text(Side::Old).and_then(|old| Ok([old, text(Side::New)?])) {
                Ok(texts) => readable.push((file, layout, texts)),
                Err(error) => {
                    assessing::assess(subject, file, layout, Err(error.to_string()), outcome)
                }
            }
        }
        let compared = readable.iter().map(|(file, layout, texts)| Compared {
            path: &file.path,
            layout: *layout,
            texts: texts.each_ref().map(Option::as_deref),
        });
        let read = |path: &_| match subject.read(Side::New, path, MAX_BYTES) {
            Err(ReadError::NotFound) => None,
            text => Some(text.map_err(drop)),
        };
        for ((file, layout, _), edits) in
            readable.iter().zip(werkrevisor_manifests::edits(&Vec::from_iter(compared), &read))
        {
            assessing::assess(subject, *file, *layout, edits.map_err(|it| it.to_string()), outcome);
        }
    }

    fn check_releases(
        &self,
        subject: &Subject,
        facts: &BTreeMap<Query, Facts>,
        now: Timestamp,
        outcome: &mut Outcome,
    ) {
        verifying::verify(subject, facts, now, outcome);
    }

    fn codes(&self) -> &'static [ReasonCode] {
        &[codes::SUSPECT, codes::CHANGE, codes::TOO_YOUNG, codes::UNVERIFIED]
    }
}
