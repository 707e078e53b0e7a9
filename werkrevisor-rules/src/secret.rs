//! Secrets in a change.

mod in_diff;
#[cfg(test)]
mod samples;
#[cfg(test)]
mod tests;

use std::collections::{BTreeMap, HashSet};

use in_diff::Hit;
use werkrevisor_core::Verdict::{Red, Yellow};
use werkrevisor_core::internal::codes;
use werkrevisor_core::{
    Change, File, FileChange, FileStatus, HistoryGap, Kind, LineKind, Outcome, Reason, ReasonCode,
    RepoPath, Rule, Side, Subject,
};

use crate::secret_scan::{Certainty, secrets};
use crate::test_weakened::InlineTests;

const SECRET: ReasonCode =
    ReasonCode::new("secret", Red, "The change adds an access token or a private key.").explained(
        "An added line holds a private key, or a token with a provider's prefix, length and \
         alphabet and a random body.\n\
         Revoke it first: whoever can read the branch has it, even after another commit.\n\
         Then take it out of the commits, and load the new one from the environment or a vault.\n\n\
         If it is harmless, write `werkrevisor:allow` in a comment on its line or above it.\n\
         That makes it YELLOW.",
    );

const POSSIBLE: ReasonCode =
    ReasonCode::new("possible_secret", Yellow, "The change may leak a secret.").explained(
        "One of these holds:\n\n\
         - An added line has a random value for a password, secret or token, a password in a URL, \
         a JSON Web Token or Key, an encrypted or encoded private key, or a key that may be meant for tests or for \
         the public.\n\
         - A token or key is in a test, fixture or example, is marked as harmless, or only moved.\n\
         - A token is in a commit message or a file name.\n\
         - An earlier commit added a secret and a later one removed it. It is still in the history.\n\n\
         Have a human check it, and rotate it if it is real.",
    );

/// Words that make a folder or file one of tests or made-up data, beyond the kind `tests`.
const FIXTURE_WORDS: [&str; 14] = [
    "test", "tests", "testing", "testdata", "fixture", "fixtures", "example", "examples", "sample",
    "samples", "mock", "mocks", "demo", "dummy",
];

pub(crate) struct Secrets;

impl Rule for Secrets {
    /// The hunks may not show that a token is in a test module.
    fn needs(&self, file: File<'_>, side: Side) -> bool {
        let is_red = |it: &Hit| it.is_added_secret() && it.certainty == Certainty::Certain;
        side == Side::New
            && file.status != FileStatus::Added
            && InlineTests::may_be_in(file)
            && in_diff::hits(&file).iter().any(is_red)
    }

    fn check(&self, subject: &Subject, outcome: &mut Outcome) {
        let hits: Vec<_> = subject.files().map(|file| in_diff::hits(&file)).collect();
        if hits.iter().flatten().any(Hit::is_confidential) {
            outcome.mark_secret();
        }
        let removed = removed_values(&hits);
        for (file, hits) in subject.files().zip(&hits) {
            if hits.is_empty() {
                continue;
            }
            let is_all_fixture = file.kind() == Kind::Tests || has_fixture_name(&file.path);
            let tests = InlineTests::of(file);
            let is_fixture = |line| is_all_fixture || tests.hold(line);
            let reasons = added_reasons(hits, &removed, is_fixture);
            outcome.extend(reasons.map(|reason| reason.at(&file.path)));
        }
        check_names_and_messages(subject.change(), outcome);
        let in_diff = hits.iter().flatten().map(|it| it.value.clone());
        check_history(subject.change(), in_diff.collect(), outcome);
    }

    fn codes(&self) -> &'static [ReasonCode] {
        &[SECRET, POSSIBLE]
    }
}

/// Why a secret on an added line is not RED, the gravest case first.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Doubt {
    None,
    Marked,
    Fixture,
    Moved,
    OnlyLikely,
}

/// One reason for each kind of secret that a file adds, at the first of its gravest lines.
fn added_reasons(
    hits: &[Hit],
    removed: &HashSet<&str>,
    is_fixture: impl Fn(u32) -> bool,
) -> impl Iterator<Item = Reason> {
    let mut lines_by_name = BTreeMap::<_, Vec<_>>::new();
    for hit in hits.iter().filter(|it| it.is_added_secret()) {
        let doubt = match hit.certainty {
            Certainty::Certain if removed.contains(hit.value.as_str()) => Doubt::Moved,
            Certainty::Certain if hit.is_marked => Doubt::Marked,
            Certainty::Certain if hit.line.is_some_and(&is_fixture) => Doubt::Fixture,
            Certainty::Certain => Doubt::None,
            _ => Doubt::OnlyLikely,
        };
        lines_by_name.entry(hit.name).or_default().push((doubt, hit.line));
    }
    lines_by_name.into_iter().filter_map(|(name, mut lines)| {
        lines.dedup_by_key(|&mut (doubt, line)| (doubt, line));
        let &(doubt, line) = lines.iter().min()?;
        let what = match lines.len() {
            1 => name.to_owned(),
            count => format!("{name} ({count} lines)"),
        };
        let possible = |how: String| POSSIBLE.reason(format!("{how}; rotate it if it is real"));
        let reason = match doubt {
            Doubt::None => {
                SECRET.reason(format!("adds {what}; revoke it, then take it out of the commits"))
            }
            Doubt::Marked => possible(format!("adds {what}, marked as harmless")),
            Doubt::Fixture => possible(format!("adds {what} to a test or example")),
            Doubt::Moved => possible(format!("moves {what} that the base already has")),
            Doubt::OnlyLikely => possible(format!("adds what looks like {what}")),
        };
        Some(reason.on_line(line))
    })
}

fn check_names_and_messages(change: &Change, outcome: &mut Outcome) {
    let paths = change.files.iter().filter(|file| is_new_name(file));
    let paths: String = paths.flat_map(|file| [file.path.as_str(), "\n"]).collect();
    let message = format!("{}\n{}", change.title, change.description);
    for (place, text) in [("a file name", paths), ("the title or description", message)] {
        if let Some(found) = secrets(&text).iter().find(|it| it.certainty == Certainty::Certain) {
            let message = format!("{place} holds {}; rotate it if it is real", found.name);
            outcome.report(POSSIBLE.reason(message));
        }
    }
}

fn is_new_name(file: &FileChange) -> bool {
    file.path_on(Side::Old) != Some(&file.path)
}

/// Reports what a commit added and the diff no longer shows. `known` values need no more words.
fn check_history(change: &Change, mut known: HashSet<String>, outcome: &mut Outcome) {
    for commit in &change.history.commits {
        let hits: Vec<_> = commit.files.iter().map(in_diff::hits).collect();
        let moved = removed_values(&hits);
        for (file, hits) in commit.files.iter().zip(&hits) {
            let mut names = HashSet::new();
            for hit in hits.iter().filter(|it| it.is_added_secret()) {
                // Made-up values come and go while a test is written.
                let is_made_up = hit.certainty != Certainty::Certain
                    && (hit.is_marked || has_fixture_name(&file.path));
                if !is_made_up
                    && !moved.contains(hit.value.as_str())
                    && known.insert(hit.value.clone())
                    && names.insert(hit.name)
                {
                    let message = format!(
                        "commit {} added {}, which is gone now but stays in the history; rotate it",
                        commit.id.short(),
                        hit.name
                    );
                    outcome.report(POSSIBLE.reason(message).at(&file.path));
                }
            }
        }
    }
    if let Some(gap) = change.history.gap {
        let why = match gap {
            HistoryGap::TooLarge => "they are too many or too large; squash or split the change",
            _ => "an object is missing; fetch the whole branch, without a depth or a filter",
        };
        let message = format!("not all earlier commits were searched for secrets: {why}");
        outcome.report(codes::CONTEXT_INCOMPLETE.reason(message));
    }
}

fn removed_values(hits: &[Vec<Hit>]) -> HashSet<&str> {
    let removed = hits.iter().flatten().filter(|it| it.kind == LineKind::Removed);
    removed.map(|it| it.value.as_str()).collect()
}

fn has_fixture_name(path: &RepoPath) -> bool {
    // `com/example` is a Java package that real applications keep from their template.
    let path = path.as_str().to_ascii_lowercase();
    let path =
        if path.contains("src/main/") { path.rsplit('/').next().unwrap_or("") } else { &path };
    path.split(|c: char| !c.is_ascii_alphabetic()).any(|word| FIXTURE_WORDS.contains(&word))
}
