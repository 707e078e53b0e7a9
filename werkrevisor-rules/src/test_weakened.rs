//! Finds tests that a change deletes, thins out or switches off.
//!
//! Both sides of a file become an [`Inventory`]. Tests are paired across the whole change, so that
//! a rename or a move is no loss, and what is left over is reported.

mod discovery;
mod flow;
mod frameworks;
mod inline;
mod inventory;
mod language;
mod lexer;
mod losses;
mod modules;
mod pairing;
mod scan;
mod sides;
mod suspicion;
mod tautology;
#[cfg(test)]
mod tests;
mod token;

use std::collections::BTreeSet;
use werkrevisor_core::Verdict::Yellow;
use werkrevisor_core::internal::text::{count, shorten};
use werkrevisor_core::{
    File, FileStatus, Kind, Outcome, Reason, ReasonCode, Redactor, Rule, Side, Subject,
};

pub(crate) use self::inline::InlineTests;
use self::inventory::{Effect, Inventory};
use self::losses::{Bag, Losses};
use self::sides::TestFile;
use self::suspicion::Suspicion;

const WEAKENED: ReasonCode = ReasonCode::new(
    "test_weakened",
    Yellow,
    "The change deletes a test, loses assertions, or keeps a test from running or failing.",
)
.explained(
    "The tests then prove less than before, so a human confirms that this is meant.\n\
     Assertions are counted per file, and code that is commented out is lost.\n\
     So is an assertion that cannot fail, is not reached or is swallowed.\n\
     A skip or focus marker counts, as do a second test of the same name, a name that runners pass \
     over, an exit with code 0 and a pytest hook that selects tests or sets results.\n\
     A conditional skip that holds only for new tests does not.\n\
     A new value, a new layout, a rename and a move to another file are no loss.\n\
     The review model checks the other changed test lines.",
);

const INSTRUCTION: &str = "Check the changed and removed test lines for a weakened test: \
    a looser or missing check, a lost case, or an expected value that was bent to fit a fault.";

const MAX_NAMES: usize = 3;
const MAX_NAME_CHARS: usize = 80;

pub(crate) struct TestWeakened;

impl Rule for TestWeakened {
    fn needs(&self, file: File<'_>, side: Side) -> bool {
        TestFile::of(file).is_some_and(|file| file.needs(side))
    }

    fn check(&self, subject: &Subject, outcome: &mut Outcome) {
        let mut files = Vec::new();
        for file in subject.files() {
            let test_file = TestFile::of(file);
            let suspicion = test_file.as_ref().map(TestFile::suspicion);
            let needs_a_look = if file.kinds().any(|kind| kind == Kind::Tests) {
                file.removed() > 0 || suspicion == Some(Suspicion::Loses)
            } else {
                test_file.is_some() && sides::rewrites_inline_tests(file)
            };
            if needs_a_look {
                outcome.instruct_model(&file.path, INSTRUCTION);
            }
            files.extend(test_file);
        }
        let (suspects, others): (Vec<_>, Vec<_>) =
            files.into_iter().partition(TestFile::is_suspect);
        let mut files = Vec::from_iter(suspects.into_iter().map(Versions::read));
        // The other files matter only if a test, an assertion or a marker may have moved there.
        let is_clean = !others.is_empty()
            && files.iter().all(Versions::keeps_its_tests)
            && reasons(&files).is_empty();
        if !is_clean {
            files.extend(others.into_iter().map(Versions::read));
            outcome.extend(reasons(&files));
        }
    }

    fn codes(&self) -> &'static [ReasonCode] {
        &[WEAKENED]
    }
}

fn reasons(files: &[Versions<'_>]) -> Vec<Reason> {
    let suspects = files.iter().zip(losses::of(files)).filter(|(file, _)| file.source.is_suspect());
    let reasons = suspects.flat_map(|(file, losses)| {
        file.reasons(&losses).into_iter().map(|reason| reason.at(&file.source.file.path))
    });
    reasons.collect()
}

/// What a file holds before and after the change.
struct Versions<'a> {
    source: TestFile<'a>,
    old: Inventory,
    new: Inventory,
}

impl<'a> Versions<'a> {
    fn read(source: TestFile<'a>) -> Self {
        let [old, new] = source.read();
        Self { source, old, new }
    }

    fn on(&self, side: Side) -> &Inventory {
        if side == Side::Old { &self.old } else { &self.new }
    }

    /// Whether each old test has a new one of its name.
    fn keeps_its_tests(&self) -> bool {
        let mut names = Bag::of(self.new.tests.iter().map(|test| &test.name));
        self.old.tests.iter().all(|test| names.take(&&test.name))
    }

    /// The index of the hunk that shows `line` of `side`.
    fn hunk_at(&self, side: Side, line: u32) -> Option<usize> {
        let hunks = self.source.file.hunks();
        let index = hunks.partition_point(|hunk| hunk.range(side).end <= line);
        hunks.get(index)?.range(side).contains(&line).then_some(index)
    }

    fn reasons(&self, losses: &Losses<'_>) -> Vec<Reason> {
        let tests = count(losses.tests.len(), "test")
            + &names(": ", losses.tests.iter().map(|test| &test.name));
        if self.source.leaves_the_tests() {
            return Vec::from_iter(self.departure(losses, &tests));
        }
        let mut reasons = Vec::new();
        for module in &losses.modules {
            let reason = WEAKENED
                .reason(format!("drops the test module{}", names(" ", [&module.name].into_iter())));
            reasons.push(reason.on_line(self.source.file.line_at_head(module.line)));
        }
        if let Some(first) = losses.tests.first() {
            let reason = WEAKENED.reason(format!("loses {tests}"));
            reasons.push(reason.on_line(self.source.file.line_at_head(first.line)));
        }
        if losses.assertions > 0 {
            let line = losses.assertion_line.and_then(|line| self.source.file.line_at_head(line));
            reasons.push(lost_assertions(losses).on_line(line));
        }
        for (verb, noun) in BTreeSet::from_iter(losses.markers.iter().map(|it| wording(it.effect)))
        {
            let mut markers = losses.markers.clone();
            markers.retain(|marker| wording(marker.effect) == (verb, noun));
            let marked = markers.iter().filter_map(|marker| self.new.tests.get(marker.test?));
            let message = format!(
                "{verb} {}{}{}",
                count(markers.len(), noun),
                names(": ", markers.iter().map(|marker| &marker.name)),
                names(" on ", marked.map(|test| &test.name)),
            );
            reasons.push(WEAKENED.reason(message).on_line(markers.iter().map(|it| it.line).min()));
        }
        reasons
    }

    /// The reason for a file that is deleted or moved out of the tests. A helper gives none.
    fn departure(&self, losses: &Losses<'_>, tests: &str) -> Option<Reason> {
        let file = self.source.file;
        let how = match &file.old_path {
            Some(old_path) => format!("moves {old_path} out of the tests"),
            None => "deletes the file".to_owned(),
        };
        let is_unread = file.status == FileStatus::Renamed && file.text(Side::Old).is_none();
        if is_unread {
            let had_tests =
                !self.old.tests.is_empty() || file.names().any(discovery::is_named_as_test);
            had_tests.then(|| WEAKENED.reason(how))
        } else if !losses.tests.is_empty() {
            Some(WEAKENED.reason(format!("{how}, and with it {tests}")))
        } else {
            (losses.assertions > 0 && !losses.thinned.is_empty()).then(|| lost_assertions(losses))
        }
    }
}

/// The verb and the noun for a new marker.
fn wording(effect: Effect) -> (&'static str, &'static str) {
    match effect {
        Effect::Skip | Effect::SkipIf => ("adds", "skip marker"),
        Effect::Focus => ("adds", "focus marker"),
        Effect::Idle => ("leaves no way to fail for", "assertion"),
        Effect::Exit => ("can end the run as passed in", "place"),
        Effect::Shadow => ("hides an earlier test by reusing", "name"),
        Effect::Hook(_) => ("decides which tests run or pass in", "hook"),
    }
}

fn lost_assertions(losses: &Losses<'_>) -> Reason {
    let thinned = names(" in ", losses.thinned.iter().map(|test| &test.name));
    WEAKENED.reason(format!("loses {}{thinned}", count(losses.assertions, "assertion")))
}

/// The first few different names after `lead`, or nothing if there are none.
fn names<'a>(lead: &str, names: impl Iterator<Item = &'a String>) -> String {
    let mut shown = Vec::new();
    for name in names.filter(|name| !name.is_empty()) {
        let name = format!("`{}`", shorten(&crate::SecretRedactor.redact(name), MAX_NAME_CHARS));
        if shown.contains(&name) {
            continue;
        } else if shown.len() == MAX_NAMES {
            return format!("{lead}{} and more", shown.join(", "));
        }
        shown.push(name);
    }
    if shown.is_empty() { String::new() } else { format!("{lead}{}", shown.join(", ")) }
}
