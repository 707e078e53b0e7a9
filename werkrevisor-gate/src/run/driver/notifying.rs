//! Telling the receivers what is new. The state remembers what each has been told.

use werkrevisor_core::CommitId;
use werkrevisor_core::internal::render::plain_text;
use werkrevisor_core::internal::text;

use super::{Driver, GateError};
use crate::next_step::{Actor, GateBlocker, MergeBlocker, NextStep, Why};
use crate::notice::{Notice, Occasion};

const MAX_REMEMBERED: usize = 40;
const MAX_NAMED_REASONS: usize = 3;

impl Driver<'_> {
    /// Sends what the pull request's state calls for, and tells whether that has changed the state.
    pub(super) async fn notify(&mut self) -> Result<bool, GateError> {
        if self.gate.notifiers.is_empty() || !self.gate.publish {
            return Ok(false);
        }
        let (step, since) = (
            self.evaluate().next_step(&self.facts, self.policy),
            self.state.needs_human_since.clone(),
        );
        let notice = match step.why {
            // A push ends no wait, unless its review does.
            Why::GateClosed(GateBlocker::Unreviewed) | Why::Merged | Why::Closed => {
                return Ok(false);
            }
            Why::NotMerging(MergeBlocker::RedBase { .. }) => self.red_base_notice(),
            _ if matches!(step.who, Actor::Approver | Actor::Maintainer) => {
                let head = since.clone().unwrap_or_else(|| self.facts.pull_request.head.clone());
                Some(self.call_for_a_human(&step, head))
            }
            _ => None,
        };
        let is_over = notice.as_ref().is_none_or(|it| it.event != Occasion::NeedsHuman);
        if is_over && self.state.needs_human_since.take().is_some() {
            self.state.ended_waits = self.state.ended_waits.saturating_add(1);
        }
        Ok(self.send(notice).await? || since != self.state.needs_human_since)
    }

    /// Says that the commit `by` takes this pull request back, if the bot merged it.
    pub(super) async fn report_revert(&mut self, by: &CommitId) -> Result<(), GateError> {
        let (pull_request, redact) =
            (&self.facts.pull_request, |it: &str| self.gate.reviewer.redact(it));
        let notice = self.state.bot_has_merged(pull_request).then(|| {
            let (title, url) = (redact(&pull_request.title), redact(&pull_request.url));
            Notice::of_revert(pull_request.number, title, url, by)
        });
        if self.send(notice).await? {
            self.presume_the_revision();
            self.keep_the_state().await?;
        }
        Ok(())
    }

    fn red_base_notice(&self) -> Option<Notice> {
        let pull_request = &self.facts.pull_request;
        let red = self.facts.lookups.base.as_ref()?.red.as_ref()?.as_ref()?;
        Notice::of_red_base(&pull_request.base_branch, red, pull_request.repository_url())
            .filter(|_| self.policy.merge)
    }

    fn call_for_a_human(&mut self, step: &NextStep, since: CommitId) -> Notice {
        let (review, pull_request) = (self.evaluate().review, &self.facts.pull_request);
        let reasons = review.iter().flat_map(|it| &it.reasons).filter(|it| !it.is_hint());
        let reasons = reasons.take(MAX_NAMED_REASONS).map(|reason| {
            let place = reason.path.as_ref().map(|path| format!("{path}: ")).unwrap_or_default();
            format!("{place}{}. ", text::shorten(&reason.message, 200).trim_end_matches('.'))
        });
        let reason = format!("{}Next: {}", String::from_iter(reasons), plain_text(&step.what));
        let (verdict, redact) =
            (review.map(|it| it.verdict), |it: &str| self.gate.reviewer.redact(it));
        let wait = format!("{} {}", pull_request.number, self.state.ended_waits);
        let state = [
            wait.as_str(),
            since.as_str(),
            verdict.map_or("", |it| it.as_str()),
            if step.who == Actor::Approver { "approver" } else { "maintainer" },
        ];
        let notice = Notice {
            pull_request: Some(pull_request.number),
            title: Some(redact(&pull_request.title)),
            verdict,
            ..Notice::new(
                Occasion::NeedsHuman,
                &state,
                redact(&reason),
                Some(redact(&pull_request.url)),
            )
        };
        self.state.needs_human_since = Some(since);
        notice
    }

    /// Tells whether the state has something new to remember. A receiver that fails is a warning.
    async fn send(&mut self, notice: Option<Notice>) -> Result<bool, GateError> {
        let Some(notice) = notice else { return Ok(false) };
        let mut has_news = false;
        for notifier in &self.gate.notifiers {
            let mark = format!("{:.12}", text::digest(&[&notice.id, notifier.name()]));
            if self.state.notified.contains(&mark) {
                continue;
            }
            let is_shared = notice.pull_request.is_none() && !notifier.drops_repeats();
            if !(is_shared && self.has_another(&mark).await?)
                && let Err(cause) = notifier.send(&notice).await
            {
                self.run.warnings.push(format!("{cause}; the next run tries again"));
                continue;
            }
            let notified = &mut self.state.notified;
            notified.push(mark);
            notified.drain(..notified.len().saturating_sub(MAX_REMEMBERED));
            has_news = true;
        }
        Ok(has_news)
    }

    /// Whether a pull request that is open, or was merged onto the red base, has that mark.
    async fn has_another(&mut self, mark: &String) -> Result<bool, GateError> {
        let mut numbers =
            Vec::from_iter(self.open_pull_requests().await?.iter().map(|it| it.number));
        let red = self.facts.lookups.base.as_ref().and_then(|it| it.red.as_ref()?.as_ref()?.since);
        if let Some(since) = red {
            numbers.extend(self.gate.forge.merged_since(since).await?.iter().map(|it| it.0));
        }
        for number in numbers.into_iter().filter(|it| *it != self.facts.pull_request.number) {
            let other = self.gate.forge.pull_request(number).await?;
            if self.gate.store.load(&other).await?.is_some_and(|it| it.notified.contains(mark)) {
                return Ok(true);
            }
        }
        Ok(false)
    }
}
