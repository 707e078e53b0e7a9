//! Showing in the pending status what the checks are doing.

use futures_channel::mpsc;
use futures_util::StreamExt;
use futures_util::future::join;
use werkrevisor_core::{Review, Screening};

use super::Driver;
use crate::forge::{Action, Context, Status, StatusState};

impl Driver<'_> {
    /// Completes the review, with the answers of an `earlier` one if they still hold.
    pub(super) async fn complete(
        &self,
        mut screening: Screening,
        earlier: Option<&Review>,
    ) -> Review {
        let (sender, mut phases) = mpsc::unbounded();
        // Where answers are kept, the status may be a success that still holds.
        if self.gate.publish && earlier.is_none() {
            let sender = sender.clone();
            screening.progress_mut().listen(move |phase| drop(sender.unbounded_send(phase)));
        }
        let reviewing = async {
            let review = match earlier {
                Some(earlier) => self.gate.reviewer.complete_from(screening, earlier).await,
                None => self.gate.reviewer.complete(screening).await,
            };
            sender.close_channel();
            review
        };
        let showing = async {
            let pull_request = &self.facts.pull_request;
            while let Some(phase) = phases.next().await {
                let description = format!("reviewing: {phase}");
                let action = Action::SetStatus {
                    commit: pull_request.head.clone(),
                    context: Context::Gate,
                    status: Status { state: StatusState::Pending, description },
                };
                // The statuses that count are set after the review, which reports their failure.
                if self.gate.forge.apply(pull_request, &action).await.is_err() {
                    break;
                }
            }
        };
        join(reviewing, showing).await.0
    }
}
