//! Whether the stored result counts for the pull request as it is now.

use crate::facts::Facts;
use crate::state::{GateState, ReviewResult};

/// Why no stored result counts.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Stale {
    NeverReviewed,
    /// The review of this head was given up.
    Abandoned,
    NewHead,
    NewBaseBranch,
    /// Git has not shown this head in this run, so its merge base and config are unknown.
    NotFetched,
    NewMergeBase,
    NewConfig,
    /// The base has turned red or green, which decides what an exact revert is excused from.
    NewBaseColour,
    /// A review that replaces it is about to begin.
    BeingReplaced,
}

/// The stored result if it is fresh, and else why it is not.
pub(crate) fn check<'a>(state: &'a GateState, facts: &Facts) -> Result<&'a ReviewResult, Stale> {
    let pull_request = &facts.pull_request;
    if state.given_up(pull_request).is_some() {
        return Err(Stale::Abandoned);
    }
    let result = state.result.as_ref().ok_or(Stale::NeverReviewed)?;
    if result.revision.head != pull_request.head {
        return Err(Stale::NewHead);
    }
    if result.revision.base_branch != pull_request.base_branch {
        return Err(Stale::NewBaseBranch);
    }
    let fetched = facts.fetched.as_ref().filter(|it| it.revision.fits(pull_request));
    match fetched {
        None => Err(Stale::NotFetched),
        Some(now) if now.revision != result.revision => Err(Stale::NewMergeBase),
        Some(now) if now.config != result.config => Err(Stale::NewConfig),
        Some(now) if now.is_rescue != result.is_rescue => Err(Stale::NewBaseColour),
        Some(_) if facts.is_reviewing => Err(Stale::BeingReplaced),
        Some(_) => Ok(result),
    }
}
