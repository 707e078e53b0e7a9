//! What the gate did or would do, for a terminal.

use werkrevisor_core::internal::render::Palette;
use werkrevisor_core::internal::text::{count, printable};
use werkrevisor_gate::GateRun;
use werkrevisor_gate::forge::Action;

/// The actions of `run`, one on each line, and the next step.
pub(crate) fn gate_run(run: &GateRun, published: bool, palette: Palette) -> String {
    let title =
        if published { "Done on the pull request" } else { "With --publish, this would be done" };
    let mut steps: Vec<_> =
        run.actions.iter().map(|action| format!("  {}\n", printable(&step(action)))).collect();
    steps.dedup();
    if steps.is_empty() {
        steps.push("  nothing\n".into());
    }
    let next = if run.failure.is_none() { run.next_step.as_ref() } else { None };
    let next =
        next.map(|step| format!("{} {}\n", palette.bold("Next:"), printable(&step.to_string())));
    format!("\n{}\n{}{}", palette.bold(title), steps.concat(), next.unwrap_or_default())
}

fn step(action: &Action) -> String {
    match action {
        Action::SetStatus { commit, context, status } => {
            let state = format!("{:?}", status.state).to_lowercase();
            format!(
                "set {} on {} to {state}: {}",
                context.as_str(),
                commit.short(),
                status.description
            )
        }
        Action::PostComment(_) => "post the comment".into(),
        Action::EditComment(..) => "update the comment".into(),
        Action::DeleteComment(_) => "delete a second comment".into(),
        Action::Reply(_) => "answer a command".into(),
        Action::PostInline(drafts) => format!("post {}", count(drafts.len(), "inline comment")),
        Action::ResolveInline(comment, _) => {
            format!("mark the inline comment {} as resolved", comment.id)
        }
        Action::RequestReview(user) => format!("request a review from {user}"),
        Action::Approve => "approve".into(),
        Action::WithdrawApproval(_) => "withdraw the bot's approval".into(),
        Action::Merge(_) => "merge".into(),
        Action::LeaveQueue => "take it out of the merge queue".into(),
        Action::Update => "update it with the base branch".into(),
        Action::Retarget(number, branch) => format!("move pull request {number} to {branch}"),
    }
}
