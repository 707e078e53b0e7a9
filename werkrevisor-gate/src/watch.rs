//! What became of a base branch after merges: which commits were taken back, and which broke it.

use jiff::{SignedDuration, Timestamp};
use werkrevisor_core::CommitId;

use crate::brake::{LOOK_BACK, RedBase, Search, verdict_of};
use crate::forge::{Forge, ForgeError, Mirror};
use crate::notice::Notice;
use crate::state::later;

/// How many commits may lie between a merge and its revert.
const REVERT_REACH: usize = 300;

/// A commit that takes others back exactly.
#[derive(Clone, Debug)]
pub struct Revert {
    /// The commit.
    pub by: CommitId,
    /// What it takes back.
    pub commits: Vec<CommitId>,
    /// When the oldest of those was made.
    pub since: Timestamp,
}

/// What the checks said of the latest commits of a branch.
#[derive(Debug, Default)]
pub struct BaseHealth {
    /// The commits that turned it red. Where some had no result, all of them are suspects.
    pub breakers: Vec<CommitId>,
    /// The newest commit that passed.
    pub passed: Option<CommitId>,
    /// How many commits the forge was asked about.
    pub asked: u32,
    red: Option<RedBase>,
}

/// The reverts among the `last` commits of `tip`, as far as they came after the commit `seen`.
pub async fn reverts(
    mirror: &dyn Mirror,
    tip: &CommitId,
    seen: Option<&CommitId>,
    last: usize,
) -> Result<Vec<Revert>, ForgeError> {
    let (history, mut found) = (mirror.history(tip, last + 1).await?, Vec::new());
    for pair in history.windows(2).take_while(|pair| Some(&pair[0]) != seen) {
        let reverted = mirror.reverted_by(&pair[0], &pair[1], REVERT_REACH).await?;
        let by = pair[0].clone();
        found.extend(reverted.map(|it| Revert { by, commits: it.commits, since: it.since }));
    }
    Ok(found)
}

impl Revert {
    /// The numbers of the pull requests whose merges it takes back.
    pub async fn pull_requests(&self, forge: &dyn Forge) -> Result<Vec<u64>, ForgeError> {
        let mut numbers = Vec::new();
        // The clocks of git and the forge may differ.
        for (number, _) in
            forge.merged_since(later(self.since, SignedDuration::from_hours(-1))).await?
        {
            let commit = forge.merge_of(number).await?.commit;
            numbers.extend(commit.is_some_and(|it| self.commits.contains(&it)).then_some(number));
        }
        Ok(numbers)
    }
}

impl BaseHealth {
    /// Goes back to the commit that had `passed` last time, so that no short red spell is missed.
    pub async fn of(
        forge: &dyn Forge,
        mirror: &dyn Mirror,
        tip: &CommitId,
        checks: &[String],
        passed: Option<&CommitId>,
    ) -> Result<Self, ForgeError> {
        let (mut health, mut search) = (Self::default(), Search::new(checks));
        if checks.is_empty() {
            return Ok(health);
        }
        let (mut verdicts, mut is_known) = (Vec::new(), false);
        for commit in mirror.history(tip, LOOK_BACK).await? {
            let results = forge.results_on(&commit).await?;
            let verdict = verdict_of(&results, checks);
            search.visit(commit.clone(), &results);
            health.asked += 1;
            is_known |= Some(&commit) == passed;
            verdicts.push((commit, verdict));
            if is_known && verdict == Some(true) {
                break;
            }
        }
        health.passed = verdicts.iter().find(|it| it.1 == Some(true)).map(|it| it.0.clone());
        (health.breakers, health.red) = (breakers(verdicts), search.outcome());
        Ok(health)
    }

    /// That merging into `branch` has stopped, if it has. The repository has its page at `url`.
    pub fn notice(&self, branch: &str, url: &str) -> Option<Notice> {
        Notice::of_red_base(branch, self.red.as_ref()?, Some(url))
    }
}

/// `verdicts` has the newest commit first.
fn breakers(verdicts: Vec<(CommitId, Option<bool>)>) -> Vec<CommitId> {
    let is_whole = verdicts.len() < LOOK_BACK;
    let (mut breakers, mut suspects, mut was_passing) = (Vec::new(), Vec::new(), None);
    for (commit, verdict) in verdicts.into_iter().rev() {
        match (verdict, was_passing) {
            (None, _) => suspects.push(commit),
            (Some(false), Some(true)) => breakers.extend(suspects.drain(..).chain([commit])),
            // Nothing before it has a result, so it alone is known to fail.
            (Some(false), None) if is_whole || !suspects.is_empty() => breakers.push(commit),
            (Some(_), _) => suspects.clear(),
        }
        was_passing = verdict.or(was_passing);
    }
    breakers
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Each commit has one letter, newest first: `f` failed, `p` passed, `-` has no result.
    fn blamed(history: &str) -> String {
        let verdicts = history.chars().enumerate().map(|(age, letter)| {
            (CommitId::new(age.to_string()), (letter != '-').then_some(letter == 'p'))
        });
        breakers(verdicts.collect()).iter().map(CommitId::as_str).collect()
    }

    #[test]
    fn each_red_spell_blames_the_commits_from_the_last_pass_to_its_first_failure() {
        assert_eq!(["p-p", "ffp", "pf-pfp", "-f--"].map(blamed), ["", "1", "421", "1"]);
        assert_eq!(blamed(&"f".repeat(LOOK_BACK)), "");
    }
}
