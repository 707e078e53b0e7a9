//! `/werkrevisor review`, `dismiss`, `lift` and `help`, in the conversation or as a reply on a line.

use std::collections::BTreeMap;

use werkrevisor_core::internal::config::{GatePolicy, Login};
use werkrevisor_core::internal::text::shorten;

use crate::facts::Facts;
use crate::forge::{Comment, InlineComment, PullRequest};
use crate::freshness::{self, Stale};
use crate::markers;
use crate::state::{Command, GateState, Handled, Lift, Refusal};

const PREFIX: &str = "/werkrevisor";
const MAX_REASON_CHARS: usize = 300;
/// Of commands that had an effect, and as many others, so that those cannot push these out.
const MAX_LOGGED: usize = 20;
const MAX_REPLIES: usize = 200;
/// A word with so many hex digits is meant as an id, also if it is mistyped.
const ID_CHARS: usize = 7;

/// A comment that begins with the prefix. A quote or a code block does not.
pub(crate) struct Given<'a> {
    pub(crate) comment: &'a Comment,
    words: Vec<&'a str>,
    /// The bot's comments that it replies to. A forge may put all on one line into one thread.
    below: Vec<&'a InlineComment>,
}

/// The commands that have not been handled yet.
pub(crate) fn new<'a>(state: &GateState, pull_request: &'a PullRequest) -> Vec<Given<'a>> {
    let mut replies = BTreeMap::new();
    for inline in &pull_request.inline_comments {
        for reply in inline.replies.iter().filter(|it| {
            it.id > state.replies_handled_up_to && !state.handled_replies.contains(&it.id)
        }) {
            replies.entry(reply.id).or_insert((reply, Vec::new())).1.push(inline);
        }
    }
    let comments = pull_request.comments.iter().filter(|it| it.id > state.handled_up_to);
    let all = comments.map(|comment| (comment, Vec::new())).chain(replies.into_values());
    let given = all.filter(|(it, _)| it.by != pull_request.bot).filter_map(|(comment, below)| {
        let rest = comment.body.trim_start_matches(['\r', '\n']).strip_prefix(PREFIX)?;
        let is_whole = rest.is_empty() || rest.starts_with(char::is_whitespace);
        is_whole.then(|| Given { comment, words: rest.split_whitespace().collect(), below })
    });
    given.collect()
}

pub(crate) fn handle_new(state: &mut GateState, facts: &Facts, policy: &GatePolicy) {
    for given in new(state, &facts.pull_request) {
        let Comment { id, by, edited, .. } = given.comment;
        let outcome = match given.parse(state) {
            Ok(Command::Help) => Ok(Command::Help),
            _ if !facts.is_approver(by, policy) => Err(Refusal::NoApprover),
            _ if *edited => Err(Refusal::Edited),
            command => command.and_then(|command| carry_out(command, by, state, facts)),
        };
        let handled = Handled { comment: *id, by: by.clone(), outcome, at: Some(facts.now) };
        let mut alike =
            state.log.iter().enumerate().filter(|(_, it)| it.has_effect() == handled.has_effect());
        if let Some((oldest, _)) = alike.next()
            && alike.count() + 1 >= MAX_LOGGED
        {
            state.log.remove(oldest);
        }
        state.log.push(handled);
        if given.below.is_empty() {
            state.handled_up_to = *id;
        } else {
            state.handled_replies.insert(*id);
            if state.handled_replies.len() > MAX_REPLIES {
                state.replies_handled_up_to = state.handled_replies.pop_first().unwrap_or(*id);
            }
        }
    }
}

impl Given<'_> {
    pub(crate) fn parse(&self, state: &GateState) -> Result<Command, Refusal> {
        let reason = |words: &[&str]| match words {
            [] => Err(Refusal::Malformed),
            _ => Ok(shorten(&words.join(" "), MAX_REASON_CHARS).into_owned()),
        };
        let is_on_a_line = !self.below.is_empty();
        let bare =
            |word: &str| word.trim_matches(|c: char| c.is_ascii_punctuation()).to_lowercase();
        let is_id = |word: &str| {
            word.bytes().filter(u8::is_ascii_hexdigit).count() >= ID_CHARS
                && (word.contains(|c: char| c.is_ascii_digit())
                    || bare(word).bytes().all(|it| it.is_ascii_hexdigit()))
        };
        match &self.words[..] {
            [] | ["help", ..] => Ok(Command::Help),
            ["dismiss", id, why @ ..] if !is_on_a_line || is_id(id) => {
                Ok(Command::Dismiss { finding: bare(id), reason: reason(why)? })
            }
            ["dismiss", why @ ..] => {
                Ok(Command::Dismiss { reason: reason(why)?, finding: self.finding_above(state)? })
            }
            ["review" | "lift", ..] if is_on_a_line => Err(Refusal::OnALine),
            ["review", ..] => Ok(Command::Review),
            ["lift", why @ ..] => Ok(Command::Lift { reason: reason(why)? }),
            _ => Err(Refusal::Malformed),
        }
    }

    fn finding_above(&self, state: &GateState) -> Result<String, Refusal> {
        let is_above = |hold| self.below.iter().any(|it| markers::is_about(&it.body, hold));
        match Vec::from_iter(state.holds.iter().filter(|hold| is_above(hold)))[..] {
            [only] => Ok(only.id.clone()),
            _ => Err(Refusal::WhichFinding),
        }
    }
}

fn carry_out(
    command: Command,
    by: &Login,
    state: &mut GateState,
    facts: &Facts,
) -> Result<Command, Refusal> {
    match &command {
        Command::Help => {}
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
