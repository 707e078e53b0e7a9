//! The text of the gate's comments.

use werkrevisor_core::internal::config::{GatePolicy, Login};
use werkrevisor_core::internal::render::{self, code_span, inert_markdown};
use werkrevisor_core::{RecheckState, Review};

use crate::evaluation::Evaluation;
use crate::facts::Facts;
use crate::forge::{Lifecycle, PullRequest};
use crate::markers::{MARKER, result_marker};
use crate::next_step::{GateBlocker, name};
use crate::state::{Command, GateState, Handled, Hold, Refusal};

const MAX_LISTED_HOLDS: usize = 10;
const HELP: &str = "\
Begin a new comment with one of these. All but `help` are for approvers.

| Command | What it does |
|---|---|
| `/werkrevisor review` | Reviews the latest commit again. |
| `/werkrevisor dismiss <finding id> <reason>` | Says that a finding needs no fix. In a reply to the finding's own comment, leave the id out. |
| `/werkrevisor lift <reason>` | Turns RED into YELLOW, so that it can be approved. |
| `/werkrevisor help` | Shows this list. |";

/// The one comment. `early` are the approvers who have to approve again.
pub(crate) fn body(
    state: &GateState,
    evaluation: &Evaluation<'_>,
    early: &[&Login],
    facts: &Facts,
    policy: &GatePolicy,
) -> String {
    let pull_request = &facts.pull_request;
    let headline = evaluation
        .review
        .map_or_else(|| "## ⏳ Not reviewed yet".into(), render::markdown_headline);
    let mut blocks = vec![format!("{MARKER}\n{headline}")];

    blocks.push(match pull_request.lifecycle {
        Lifecycle::Merged => "**Merged.**".into(),
        _ => format!("**Next:** {}", evaluation.next_step(facts, policy)),
    });
    if pull_request.lifecycle == Lifecycle::Open && facts.is_stopped(policy) {
        blocks.push(
            "Someone has stopped all merging on the dashboard, so the bot neither approves nor merges.".into(),
        );
    }
    let again =
        if facts.forge.can_approve_twice { "approve again" } else { "revoke it and approve again" };
    blocks.extend(early.iter().map(|user| {
        format!(
            "{} approved before this review was posted, so that does not count. Please {again}.",
            name(user)
        )
    }));
    if evaluation.result.is_some()
        && evaluation.approved_by.is_none()
        && evaluation.gate_blocker != Some(GateBlocker::Red)
    {
        blocks.extend(holds(state, evaluation, facts));
    }
    let approvals = evaluation.approvals.iter();
    let approvals = approvals.map(|it| format!("- {} {}", name(&it.by), it.what.as_approval()));
    let commands = state
        .log
        .iter()
        .filter_map(|it| Some(format!("- {} {}", name(&it.by), done(it.outcome.as_ref().ok()?)?)));
    let record = commands.chain(approvals).collect::<Vec<_>>().join("\n");
    blocks.extend((!record.is_empty()).then(|| format!("**On the record**\n\n{record}")));
    if let Some(result) = evaluation.result {
        blocks.extend([with_dismissals(result.details.trim_end(), state), result_marker(result)]);
    } else if let Some(review) = evaluation.review {
        let reasons = review.reasons.iter();
        blocks.extend(
            reasons.map(|it| format!("{}: {}", code_span(&it.code), inert_markdown(&it.message))),
        );
    }
    blocks.join("\n\n")
}

/// Each finding in `details` ends with its id.
fn with_dismissals(details: &str, state: &GateState) -> String {
    let dismissed = state.holds.iter().filter(|hold| hold.dismissed);
    dismissed.fold(details.to_owned(), |details, hold| {
        let end = format!("id {}</sub>", hold.id);
        details.replacen(&end, &format!("{end}<br>{}", dismissal(hold, state)), 1)
    })
}

/// Who dismissed `hold`, and why.
pub(crate) fn dismissal(hold: &Hold, state: &GateState) -> String {
    let command = state.log.iter().rfind(
        |it| matches!(&it.outcome, Ok(Command::Dismiss { finding, .. }) if *finding == hold.id),
    );
    let by = command.map(|it| format!(" by {}", name(&it.by))).unwrap_or_default();
    format!("**Dismissed**{by}: {}", inert_markdown(&hold.dismissal))
}

/// What holds the pull request, where neither the colour nor the list of findings shows it.
fn holds(state: &GateState, evaluation: &Evaluation<'_>, facts: &Facts) -> Option<String> {
    let is_the_cause = evaluation.gate_blocker == Some(GateBlocker::Held);
    let reported = |id: &str| {
        evaluation.result.is_some_and(|result| result.review.findings.iter().any(|it| it.id == id))
    };
    let is_said = |title: &str| {
        let mut reasons = evaluation.result.iter().flat_map(|result| &result.review.reasons);
        reasons.any(|it| it.message.starts_with(title.trim_end_matches('…')))
    };
    let findings = state
        .holds
        .iter()
        .filter(|hold| hold.is_in_force(facts) && (is_the_cause || !reported(&hold.id)));
    let findings = findings.take(MAX_LISTED_HOLDS).map(|hold| {
        let place = hold
            .path
            .as_ref()
            .map(|path| format!(" in {}", code_span(path.as_str())))
            .unwrap_or_default();
        let when = if reported(&hold.id) || is_said(&hold.title) { "the" } else { "an earlier" };
        let recheck =
            evaluation.review.and_then(|review| recheck(review, &hold.id)).unwrap_or_default();
        format!(
            "- {when} finding {}{place}: {}{recheck}",
            code_span(&hold.id),
            inert_markdown(&hold.title)
        )
    });
    let others = [
        (
            state.changes_required.is_some() && is_the_cause,
            "- the model's advice to change this first",
        ),
        (
            state.lost,
            "- the bot has lost its record of this pull request, so earlier findings may be missing",
        ),
    ];
    let items: Vec<_> = findings
        .chain(others.into_iter().filter(|(applies, _)| *applies).map(|(_, text)| text.to_owned()))
        .collect();
    (!items.is_empty()).then(|| format!("**Held by**\n\n{}", items.join("\n")))
}

/// Why the latest review has not ended the hold with this id.
fn recheck(review: &Review, id: &str) -> Option<String> {
    let answers = review.earlier.iter().filter(|it| it.id == id);
    let answer = answers.min_by_key(|it| it.state == RecheckState::Fixed)?;
    let said = match answer.state {
        RecheckState::Fixed => {
            "The model calls it fixed, but that is not confirmed by a change in the code."
        }
        RecheckState::Unsure => "The model cannot tell whether it is fixed.",
        _ => "The model does not call it fixed.",
    };
    Some(format!("<br>{said} {}", inert_markdown(&answer.why)).trim_end().to_owned())
}

/// The help, or the answer to a refused command, unless it has been posted.
pub(crate) fn missing_reply(handled: &Handled, pull_request: &PullRequest) -> Option<String> {
    let text = match handled.outcome {
        Ok(Command::Help) => HELP.to_owned(),
        Ok(_) => return None,
        Err(why) => format!("The command of {} was refused: {}", name(&handled.by), refused(why)),
    };
    let marker = format!("<!-- werkrevisor:reply {} -->", handled.comment);
    let is_posted = pull_request
        .comments
        .iter()
        .any(|it| it.by == pull_request.bot && it.body.starts_with(&marker));
    (!is_posted).then(|| format!("{marker}\n{text}"))
}

/// A command that had an effect, for the record in the comment.
fn done(command: &Command) -> Option<String> {
    Some(match command {
        Command::Help => return None,
        Command::Review => "asked for a review".into(),
        Command::Dismiss { finding, reason } => {
            format!("dismissed the finding {}: {}", code_span(finding), inert_markdown(reason))
        }
        Command::Lift { reason } => format!("lifted RED: {}", inert_markdown(reason)),
    })
}

fn refused(refusal: Refusal) -> &'static str {
    match refusal {
        Refusal::NoApprover => {
            "only approvers can give commands: those in `[gate] approvers`, or without that list, anyone with write access."
        }
        Refusal::Edited => {
            "its comment was edited, and any writer can edit one. Post it again as a new comment."
        }
        Refusal::Malformed => {
            "the commands are `/werkrevisor review`, `/werkrevisor dismiss <finding id> <reason>` and `/werkrevisor lift <reason>`."
        }
        Refusal::Involved => {
            "nobody can dismiss or lift on a pull request that they opened or pushed to. Ask another approver."
        }
        Refusal::NoSuchFinding => {
            "no medium or high finding of this pull request has that id. The bot's comment shows the ids."
        }
        Refusal::OnALine => "on a line, only `dismiss` works. Post this one in the conversation.",
        Refusal::WhichFinding => {
            "that thread is not about exactly one open finding. Name it: `/werkrevisor dismiss <finding id> <reason>`."
        }
        Refusal::NothingToLift => {
            "the bot's comment did not show RED for the latest commit at that time. If it does now, post the command again."
        }
    }
}
