//! Decides which files hold tests, and reads their two sides.

use werkrevisor_core::{File, FileStatus, Hunk, Kind, Line, LineKind, RepoPath, Side};

use super::discovery::{drops_out, is_named_as_test, is_setup};
use super::inventory::{Effect, Inventory, Reading};
use super::language::Language;
use super::suspicion::{self, Suspicion};

/// A changed file that may hold tests on at least one side.
pub(super) struct TestFile<'a> {
    pub(super) file: File<'a>,
    old: Option<Role>,
    new: Option<Role>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
struct Role {
    language: Language,
    /// It is a test file, not Rust code with tests inside.
    all_tests: bool,
}

impl Role {
    fn of(path: &RepoPath, kind: Kind) -> Option<Self> {
        let language = Language::of(path)?;
        let is_data = |folder| matches!(folder, "fixtures" | "__fixtures__" | "testdata");
        let all_tests = kind == Kind::Tests;
        let may_hold_tests = all_tests || language == Language::Rust && kind == Kind::Main;
        (may_hold_tests && (is_named_as_test(path) || !path.folder().split('/').any(is_data)))
            .then_some(Self { language, all_tests })
    }
}

impl<'a> TestFile<'a> {
    pub(super) fn of(file: File<'a>) -> Option<Self> {
        // The source of a copy is still there.
        let old_path =
            if file.status != FileStatus::Copied { file.path_on(Side::Old) } else { None };
        let old = old_path.and_then(|path| Role::of(path, file.kinds().last()?));
        let new = file.path_on(Side::New).and_then(|path| Role::of(path, file.kind()));
        let new = new
            .filter(|_| old.is_none() || !old_path.is_some_and(|old| drops_out(old, &file.path)));
        (old.is_some() || new.is_some()).then_some(Self { file, old, new })
    }

    /// Whether it held tests, and is now gone or where no runner finds it.
    pub(super) fn leaves_the_tests(&self) -> bool {
        self.old.is_some() && self.new.is_none()
    }

    /// What its changed lines leave room for.
    pub(super) fn suspicion(&self) -> Suspicion {
        self.file.remembered(|| match self.may_lose() {
            true => Suspicion::Loses,
            false if self.may_disable() => Suspicion::Disables,
            false => Suspicion::Harmless,
        })
    }

    pub(super) fn is_suspect(&self) -> bool {
        self.suspicion() != Suspicion::Harmless
    }

    /// Whether the changed lines leave room for a loss. It errs towards yes.
    fn may_lose(&self) -> bool {
        let Some(role) = self.new else { return true };
        let delimiters = role.language.block_delimiters();
        let reading = Reading {
            language: role.language,
            fragment: true,
            all_tests: true,
            tests_by_name: true,
        };
        let is_conftest = self.file.path.file_name() == "conftest.py";
        let is_suspect = |line: Line<'_>| {
            let mut found = Inventory::default();
            found.read(reading, line.text, 1);
            let text = line.text.trim_start();
            // A line can also be a link of a chain, or a part of a test's head.
            let is_part = || {
                text.starts_with('.') && role.all_tests
                    || (text.contains("test") || text.contains("Test"))
                        && !["import ", "package ", "//"]
                            .iter()
                            .any(|start| text.starts_with(start))
            };
            // An argument on a line of its own is a marker only with the lines around it.
            let is_option =
                ["enabled", "Skip", "skip", "only", "ignore"].iter().any(|s| text.starts_with(s));
            let may_be_ignored_path = is_conftest
                && (text.starts_with(['"', '\'']) || text.starts_with("collect_ignore"));
            !found.markers.is_empty()
                || may_be_ignored_path
                || is_option
                || line.kind == LineKind::Removed && (is_part() || !found.is_empty())
                || self.old.is_some() && delimiters.iter().any(|sign| has_unpaired(text, sign))
        };
        self.file.lines().filter(|line| line.kind != LineKind::Context).any(is_suspect)
    }

    /// Whether a changed line may take the effect from tests that stay as they are.
    fn may_disable(&self) -> bool {
        let Some(Role { language, .. }) = self.new else { return false };
        let hunks = self.file.hunks();
        self.file.path.file_name() == "conftest.py"
            || language == Language::Go && hunks.iter().any(|it| it.body().contains("TestMain("))
            || self.old.is_some() && hunks.iter().any(|hunk| suspicion::may_disable(language, hunk))
    }

    /// Whether the whole text on `side` tells more than the hunks.
    pub(super) fn needs(&self, side: Side) -> bool {
        let is_in_the_diff = matches!(self.file.status, FileStatus::Added | FileStatus::Deleted);
        !is_in_the_diff && self.role(side).is_some() && self.is_suspect()
    }

    fn role(&self, side: Side) -> Option<Role> {
        if side == Side::Old { self.old } else { self.new }
    }

    /// The old and the new side, both from whole texts or both from the hunks.
    pub(super) fn read(&self) -> [Inventory; 2] {
        let sides = [Side::Old, Side::New];
        let has_texts =
            sides.iter().all(|&side| self.role(side).is_none() || self.file.text(side).is_some());
        let is_whole = matches!(self.file.status, FileStatus::Added | FileStatus::Deleted);
        let tests_by_name = !match self.file.text(Side::Old) {
            Some(text) => text.contains("@Test"),
            None => self
                .file
                .lines()
                .any(|line| (is_whole || line.old.is_some()) && line.text.contains("@Test")),
        };
        sides.map(|side| {
            let mut inventory = Inventory::default();
            let Some(Role { language, all_tests }) = self.role(side) else { return inventory };
            let mut reading = Reading { language, fragment: false, all_tests, tests_by_name };
            if let Some(text) = self.file.text(side)
                && has_texts
            {
                inventory.read(reading, text, 1);
            } else {
                reading.fragment = !is_whole;
                for hunk in self.file.hunks() {
                    reading.all_tests |= !is_whole && is_inside_test_module(hunk);
                    inventory.read(reading, &hunk.text(side), hunk.range(side).start);
                }
            }
            inventory.is_whole = !reading.fragment;
            // A program that the tests start may end as it likes.
            let path = &self.file.path;
            if inventory.tests.is_empty() && !is_named_as_test(path) && !is_setup(path) {
                inventory.markers.retain(|marker| marker.effect != Effect::Exit);
            }
            // A new file with a build constraint is how Go splits tests by platform.
            if language == Language::Go && self.file.status == FileStatus::Added {
                inventory.markers.retain(|it| it.effect != Effect::SkipIf || it.block.is_some());
            }
            inventory
        })
    }
}

/// Whether a changed or removed line of a Rust file may belong to its tests.
pub(super) fn rewrites_inline_tests(file: File<'_>) -> bool {
    let mut lines = file.text(Side::Old).unwrap_or_default().lines().zip(1..);
    let tests_start =
        lines.find(|(line, _)| line.contains("cfg(test)") || line.contains("#[test]"));
    let shows_tests = |hunk: &Hunk| {
        tests_start.is_some_and(|(_, start)| hunk.range(Side::Old).end > start)
            || ["test]", "cfg(test)", "assert"].iter().any(|sign| hunk.body().contains(sign))
    };
    file.hunks().iter().any(|hunk| hunk.removed() > 0 && shows_tests(hunk))
}

/// Whether `delimiter` opens or closes a block that reaches beyond `line`.
fn has_unpaired(line: &str, delimiter: &str) -> bool {
    let count = |sign| line.matches(sign).count();
    match delimiter {
        "/*" | "*/" => line.contains(delimiter) && count("/*") != count("*/"),
        _ => line.contains(delimiter) && count(delimiter) % 2 == 1,
    }
}

/// A Rust test module runs to the end of its file, by convention.
fn is_inside_test_module(hunk: &Hunk) -> bool {
    hunk.body().contains("    #[test]") && !hunk.body().contains("cfg(test)")
}
