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
use werkrevisor_core::{File, Outcome, ReadError, ReasonCode, Rule, Side, Subject};
use werkrevisor_manifests::{Compared, Layout};

pub(crate) struct Dependencies;

impl Rule for Dependencies {
    fn check(&self, subject: &Subject, outcome: &mut Outcome) {
        let (mut readable, mut compared) = (Vec::new(), Vec::new());
        for (file, layout) in
            subject.files().filter_map(|file| Some((file, Layout::of(&file.path)?)))
        {
            match [Side::New, Side::Old].into_iter().find_map(|side| file.read_error(side)) {
                Some(error) => {
                    assessing::assess(subject, file, layout, Err(error.to_string()), outcome)
                }
                None => {
                    let texts = [Side::Old, Side::New].map(|side| file.text(side));
                    compared.push(Compared { path: &file.change().path, layout, texts });
                    readable.push((file, layout));
                }
            }
        }
        let read = |path: &_| match subject.read(path) {
            Err(ReadError::NotFound) => None,
            text => Some(text.map_err(drop)),
        };
        for ((file, layout), edits) in
            readable.into_iter().zip(werkrevisor_manifests::edits(&compared, &read))
        {
            assessing::assess(subject, file, layout, edits.map_err(|it| it.to_string()), outcome);
        }
    }

    fn needs(&self, file: File<'_>, _: Side) -> bool {
        Layout::of(&file.path).is_some()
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
