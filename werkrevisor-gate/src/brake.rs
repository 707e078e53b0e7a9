//! When the base branch is red.

use jiff::Timestamp;
use werkrevisor_core::CommitId;

use crate::forge::CheckResult;

/// How many commits of the base are asked for a result. Each costs a call.
pub const LOOK_BACK: usize = 20;

/// What Gitea puts in brackets behind a job's name. Other brackets hold a matrix, and count.
const EVENTS: [&str; 6] =
    ["push", "pull_request", "pull_request_target", "merge_group", "schedule", "workflow_dispatch"];

/// A base on which the newest result of a check is a failure.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct RedBase {
    /// Each such check, with the commit of that failure. Never empty.
    pub(crate) failures: Vec<(String, CommitId)>,
    /// When the first of them failed, if the forge tells.
    pub(crate) since: Option<Timestamp>,
    /// The commits since it was last green, newest first.
    pub(crate) suspects: Vec<CommitId>,
    /// Where a failing check last passed, if that is within reach. Results that come in late leave it as it is.
    pub(crate) last_pass: Option<CommitId>,
}

/// Whether two names are one check, whichever event started it.
pub fn is_same_check(one: &str, other: &str) -> bool {
    fn bare(name: &str) -> &str {
        let parts = name.strip_suffix(')').and_then(|it| it.rsplit_once(" ("));
        parts.filter(|(_, event)| EVENTS.contains(event)).map_or(name, |(job, _)| job)
    }
    bare(one).eq_ignore_ascii_case(bare(other))
}

/// The newest result of `check`. Of two at one time it is the failure.
fn newest<'a>(results: &'a [CheckResult], check: &str) -> Option<&'a CheckResult> {
    let named = results.iter().filter(|it| is_same_check(&it.name, check));
    named.max_by_key(|it| (it.at, !it.has_passed))
}

pub(crate) fn has_failed(results: &[CheckResult], check: &str) -> bool {
    newest(results, check).is_some_and(|it| !it.has_passed)
}

/// Whether all of `checks` passed, unless that is open.
pub(crate) fn verdict_of(results: &[CheckResult], checks: &[String]) -> Option<bool> {
    if checks.iter().any(|check| has_failed(results, check)) {
        return Some(false);
    }
    checks.iter().all(|check| newest(results, check).is_some()).then_some(true)
}

/// Goes back from the tip, until each check has passed once.
pub(crate) struct Search<'a> {
    unpassed: Vec<&'a String>,
    /// The commits so far, newest first.
    visited: Vec<CommitId>,
    found: RedBase,
}

impl<'a> Search<'a> {
    pub(crate) fn new(checks: &'a [String]) -> Self {
        let found =
            RedBase { failures: Vec::new(), since: None, suspects: Vec::new(), last_pass: None };
        Self { unpassed: checks.iter().collect(), visited: Vec::new(), found }
    }

    pub(crate) fn is_over(&self) -> bool {
        self.unpassed.is_empty()
    }

    /// Takes in the next older commit.
    pub(crate) fn visit(&mut self, commit: CommitId, results: &[CheckResult]) {
        let RedBase { failures, since, suspects, last_pass } = &mut self.found;

        let is_red =
            |failures: &[(String, CommitId)], check: &str| failures.iter().any(|it| it.0 == check);
        self.unpassed.retain(|check| match newest(results, check) {
            Some(result) if !result.has_passed => {
                if !is_red(failures, check) {
                    failures.push(((*check).clone(), commit.clone()));
                }
                *since = since.iter().copied().chain(result.at).min();

                true
            }
            Some(_) => {
                if is_red(failures, check) {
                    last_pass.get_or_insert_with(|| commit.clone());
                }
                false
            }
            None => true,
        });
        self.visited.push(commit);
        if self.unpassed.iter().any(|check| is_red(failures, check)) {
            suspects.clone_from(&self.visited);
        }
    }

    pub(crate) fn outcome(self) -> Option<RedBase> {
        (!self.found.failures.is_empty()).then_some(self.found)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Each commit has one letter, newest first: `f` failed, `p` passed, `-` has no result.
    fn search(history: &str) -> Option<(String, usize, i64)> {
        let checks = ["CI / test (pull_request)".to_owned()];
        let mut search = Search::new(&checks);
        for (age, letter) in (0..).zip(history.chars()) {
            let at = Timestamp::from_second(100 - age).ok();
            let result =
                CheckResult { name: "CI / test (push)".into(), has_passed: letter == 'p', at };
            if !search.is_over() {
                search.visit(
                    CommitId::new(age.to_string()),
                    (letter != '-').then_some(result).as_slice(),
                );
            }
        }
        let red = search.outcome()?;
        Some((red.failures[0].1.to_string(), red.suspects.len(), red.since.unwrap().as_second()))
    }

    #[test]
    fn the_newest_result_decides_and_all_commits_since_the_last_pass_are_suspects() {
        assert_eq!([search("pf"), search("--pf"), search("---")], [None, None, None]);
        assert_eq!(search("fp"), Some(("0".into(), 1, 100)));
        assert_eq!(search("-f-f-pf"), Some(("1".into(), 5, 97)));
    }

    #[test]
    fn only_an_event_in_brackets_is_left_out_of_a_name() {
        assert!(is_same_check("CI / test (linux) (push)", "ci / test (linux)"));
        assert!(!is_same_check("test (linux)", "test (windows)"));
    }

    #[test]
    fn a_red_spell_keeps_its_last_pass_while_results_come_in() {
        let last_pass = |history: &str| {
            let checks = ["ci".to_owned()];
            let mut search = Search::new(&checks);
            for (age, letter) in history.chars().enumerate() {
                let result = CheckResult { name: "ci".into(), has_passed: letter == 'p', at: None };
                search.visit(
                    CommitId::new(age.to_string()),
                    (letter != '-').then_some(result).as_slice(),
                );
            }
            search.outcome().unwrap().last_pass.unwrap().to_string()
        };
        assert_eq!(["f-pp", "ffpp", "fppp"].map(last_pass), ["2", "2", "1"]);
    }
}
