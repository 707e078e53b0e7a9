//! `/werkrevisor review`, `dismiss` and `lift` in comments.

use werkrevisor_core::internal::config::{GatePolicy, Login};
use werkrevisor_core::internal::text::shorten;

use crate::facts::Facts;
use crate::forge::Comment;
use crate::freshness::{self, Stale};
use crate::state::{Command, GateState, Handled, Lift, Refusal};

const PREFIX: &str = "/werkrevisor";
const MAX_REASON_CHARS: usize = 300;
/// Of commands that were carried out, and as many refused ones, so that those cannot push these out.
const MAX_LOGGED: usize = 20;

/// The words after the prefix, if the comment begins with it. A quote or a code block does not.
pub(crate) fn words(comment: &Comment) -> Option<Vec<&str>> {
    let rest = comment.body.trim_start_matches(['\r', '\n']).strip_prefix(PREFIX)?;
    (rest.is_empty() || rest.starts_with(char::is_whitespace))
        .then(|| rest.split_whitespace().collect())
}

pub(crate) fn handle_new(state: &mut GateState, facts: &Facts, policy: &GatePolicy) {
    for comment in &facts.pull_request.comments {
        let is_new = comment.id > state.handled_up_to && comment.by != facts.pull_request.bot;
        let (true, Some(words)) = (is_new, words(comment)) else { continue };
        let outcome = if !facts.is_approver(&comment.by, policy) {
            Err(Refusal::NoApprover)
        } else if comment.edited {
            Err(Refusal::Edited)
        } else {
            parse(&words).and_then(|command| carry_out(command, &comment.by, state, facts))
        };
        let mut alike =
            state.log.iter().enumerate().filter(|(_, it)| it.outcome.is_ok() == outcome.is_ok());
        if let Some((oldest, _)) = alike.next()
            && alike.count() + 1 >= MAX_LOGGED
        {
            state.log.remove(oldest);
        }
        state.log.push(Handled { comment: comment.id, by: comment.by.clone(), outcome });
        state.handled_up_to = comment.id;
    }
}

fn parse(words: &[&str]) -> Result<Command, Refusal> {
    let reason = |words: &[&str]| shorten(&words.join(" "), MAX_REASON_CHARS).into_owned();
    match words {
        ["review", ..] => Ok(Command::Review),
        ["dismiss", finding, why @ ..] if !why.is_empty() => Ok(Command::Dismiss {
            finding: finding.trim_matches('`').to_owned(),
            reason: reason(why),
        }),
        ["lift", why @ ..] if !why.is_empty() => Ok(Command::Lift { reason: reason(why) }),
        _ => Err(Refusal::Malformed),
    }
}

fn carry_out(
    command: Command,
    by: &Login,
    state: &mut GateState,
    facts: &Facts,
) -> Result<Command, Refusal> {
    match &command {
        Command::Review => state.request_review(&facts.pull_request.head),
        _ if facts.is_involved(by) => return Err(Refusal::Involved),
        Command::Dismiss { finding, reason } => {
            let hold = state.holds.iter_mut().find(|hold| hold.id == *finding);
            let hold = hold.ok_or(Refusal::NoSuchFinding)?;
            (hold.dismissed, hold.dismissal) = (true, reason.clone());
        }
        Command::Lift { .. } => {
            // Only what the approver can have seen: a lift never covers a later push's RED.
            let shown = match freshness::check(state, facts) {
                Ok(_) | Err(Stale::NewConfig | Stale::NewBaseColour) => state.result.as_ref(),
                Err(_) => None,
            };
            let result = shown
                .filter(|it| it.earlier_votes.is_some() && !it.blocking.is_empty())
                .ok_or(Refusal::NothingToLift)?;
            let lift = Lift {
                by: by.clone(),
                revision: result.revision.clone(),
                reasons: result.blocking.clone(),
            };
            state.lifts.push(lift);
            state.request_review(&facts.pull_request.head);
        }
    }
    // Any command asks for another try.
    state.refusals = None;
    state.update.take_if(|it| it.from == facts.pull_request.head);
    if let Some(stay) = state.queued.as_mut().filter(|it| it.has_joined) {
        (stay.has_joined, stay.removals) = (false, stay.removals + 1);
    }
    Ok(command)
}
