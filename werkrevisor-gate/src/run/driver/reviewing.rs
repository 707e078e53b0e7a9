//! Fetching the change, and reviewing it where that is due.

use std::sync::Arc;

use async_trait::async_trait;
use jiff::SignedDuration;
use werkrevisor_core::internal::codes;
use werkrevisor_core::{Call, Ledger, LedgerError, Reason, Review, Screening, Spent, Usd, Verdict};

use super::{Driver, GateError};
use crate::facts::{Base, Fetched};
use crate::forge::{Action, Compared, Context, PullRequest, StatusState};
use crate::freshness::{self, Stale};
use crate::run::Trigger;
use crate::state::{Reviewed, Revision, config_digest, later};

/// The reasons that a revert gets for the tests and lines that it takes back.
const TAKING_BACK: [&str; 3] = ["test_weakened", "size_lines", "size_files"];
const LOOKUPS_HOLD_FOR: SignedDuration = SignedDuration::from_hours(1);
/// How many of its updates the bot can tell from other pushes.
const MAX_OWN_HEADS: usize = 100;

impl Driver<'_> {
    pub(super) async fn review_if_due(&mut self) -> Result<(), GateError> {
        self.ask_for_writers().await?;
        let remembered =
            self.state.result.as_ref().filter(|it| it.revision.fits(&self.facts.pull_request));
        match (remembered, self.is_open()) {
            (Some(result), false) => {
                (self.facts.fetched, self.run.review) =
                    (Some(result.into()), Some(result.review.clone()));
                return Ok(());
            }
            (None, true) if self.gate.publish => self.close_the_gate().await?,
            _ => {}
        }

        let (mut screening, fetched) = self.fetch().await?;
        self.ask_host().await?;
        self.observe();
        self.recognise_the_update(&fetched.revision).await?;
        for lift in &self.state.lifts {
            if lift.revision.has_patch_of(&fetched.revision) || self.is_updated() {
                screening.lift(&lift.reasons, lift.by.as_str());
            }
        }
        let has_news = self.look_up_again(&mut screening).await;
        let kept = self.keepable_answers(&fetched, has_news).cloned();
        if !self.is_due(kept.is_some() || has_news) {
            let shown = self.evaluate().review.cloned();
            self.run.review = Some(shown.unwrap_or_else(|| unreviewed(screening)));
            return Ok(());
        }

        self.state.abandoned = None;
        if self.gate.publish && kept.is_none() {
            self.facts.is_reviewing = true;
            self.apply(self.plan()).await?;
            self.facts.is_reviewing = false;
        }
        let Fetched { revision, config, is_rescue } = fetched;
        let restricted = self.state.is_restricted(&self.facts, &revision, self.policy);
        if !restricted {
            let earlier = self.state.result.as_ref().and_then(|it| it.review.lookups.as_ref());
            self.gate.reviewer.look_up(&mut screening, earlier).await;
        }
        let request = screening.request();
        let (subject, source) = (request.subject.clone(), request.source.clone());
        let screening =
            screening.with_earlier(self.state.earlier(&revision, subject.change(), &*source));
        let review = if restricted {
            screening.into_review()
        } else {
            self.complete(screening, kept.as_ref()).await
        };
        (self.run.review, self.run.is_new) = (Some(review.clone()), true);
        let (is_kept, change, at) = (kept.is_some(), subject.change(), self.gate.now);
        let fixed =
            if is_kept { Default::default() } else { self.fixed_holds(&review, &*source).await };
        let reviewed = Reviewed {
            revision,
            config,
            review,
            restricted,
            is_rescue,
            is_kept,
            fixed,
            change,
            at,
        };
        self.state.record(reviewed, &*source, &self.facts, self.policy);
        if self.gate.publish {
            self.gate.store.save(&self.facts.pull_request, &self.state).await?;
            self.read_all().await?;
        }
        Ok(())
    }

    /// A push or a retarget closes the gate even if git then fails.
    async fn close_the_gate(&mut self) -> Result<(), GateError> {
        self.state.notice_retarget(&self.facts.pull_request);
        self.state.forget_refusals(&self.facts, self.policy);
        let is_closed = self.facts.pull_request.checks.iter().any(|it| {
            it.name.eq_ignore_ascii_case(Context::Gate.as_str()) && it.state >= StatusState::Pending
        });
        let mut plan = self.plan();
        plan.actions.retain(|action| match action {
            Action::SetStatus { .. } => !is_closed,
            Action::WithdrawApproval(_) => true,
            // The result will most likely be the same in a moment.
            Action::EditComment(..) => !self.state.awaits_update(),
            _ => false,
        });
        self.apply(plan).await
    }

    /// Takes the change and the base's tip from git, and runs the rules under the config of that tip.
    pub(super) async fn fetch(&mut self) -> Result<(Screening, Fetched), GateError> {
        let pull_request = &mut self.facts.pull_request;
        let Compared { change, source, tip } = self.gate.mirror.change(pull_request).await?;
        let revision = Revision::of(pull_request, &change);
        let is_in_the_head = change.base.as_ref() == Some(&tip);
        pull_request.base_tip = Some(tip.clone());
        let known = self.facts.lookups.base.take().filter(|it| it.tip == tip);
        self.facts.lookups.base =
            Some(known.unwrap_or(Base { tip, is_in_the_head, ..Base::default() }));

        let ledger = WithOwnSpending { others: self.gate.ledger.clone(), own: self.state.spent };
        let screening = self.gate.reviewer.screen(pull_request.describing(change), source);
        let mut screening = screening.with_ledger(Arc::new(ledger));
        let takes_back =
            |it: &Reason| it.verdict == Verdict::Yellow && TAKING_BACK.contains(&it.code.as_str());
        let is_rescue = self.is_open()
            && screening.reasons_mut().iter().any(takes_back)
            && self.is_rescue().await?;
        for reason in screening.reasons_mut().iter_mut().filter(|it| is_rescue && takes_back(it)) {
            reason.verdict = Verdict::Green;
            reason.message +=
                ", as the exact revert of the bot's own merge into a base that is red";
        }
        let config = config_digest(screening.request().subject.config());
        let fetched = Fetched { revision, config, is_rescue };
        self.facts.fetched = Some(fetched.clone());
        Ok((screening, fetched))
    }

    /// Not every forge guards an update with the head, and the author can forge its parents. So git
    /// must show that the new head is the reviewed one with the base, and nothing else.
    async fn recognise_the_update(&mut self, now: &Revision) -> Result<(), GateError> {
        let awaited =
            self.state.update.as_mut().filter(|it| it.to.is_none() && it.from != now.head);
        let (Some(update), Some(result)) = (awaited, &self.state.result) else { return Ok(()) };
        let before = &result.revision;
        if (&before.head, &before.base_branch) != (&update.from, &now.base_branch) {
            return Ok(());
        }
        let parents = self.gate.mirror.clean_merge(&now.head).await?;
        let updated =
            parents.filter(|[_, base]| Some(base) == now.merge_base.as_ref()).map(|[head, _]| head);
        let PullRequest { pushes, bot, .. } = &self.facts.pull_request;
        // Git cannot tell whose a rebase is, and the author's may put the edits in another place.
        let is_by_the_bot = pushes.last().is_some_and(|push| {
            push.by == *bot && push.commit.as_ref().is_none_or(|commit| *commit == now.head)
        });
        let is_rebase =
            is_by_the_bot && before.merge_base != now.merge_base && before.has_patch_of(now);
        if updated.as_ref() == Some(&update.from) || is_rebase {
            update.to = Some(now.head.clone());
        }
        let is_accepted = update.is_accepted;
        // Beside a push that slipped in, it needs a review but is still the bot's.
        let is_unnamed = is_accepted && pushes.iter().all(|push| push.commit.is_none());
        let mut own = Vec::from_iter(
            (updated.is_some() || is_rebase || is_unnamed).then(|| now.head.clone()),
        );
        let named =
            pushes.iter().filter(|push| push.by == *bot).filter_map(|push| push.commit.as_ref());
        for commit in named.filter(|it| **it != now.head && !self.state.own_heads.contains(it)) {
            // A forced push may have taken it away.
            let parents = self.gate.mirror.clean_merge(commit).await.ok().flatten();
            own.extend(
                parents.is_some_and(|[head, _]| head == before.head).then(|| commit.clone()),
            );
        }
        own.retain(|commit| !self.state.own_heads.contains(commit));
        self.state.own_heads.extend(own);
        self.state.own_heads.truncate(MAX_OWN_HEADS);
        Ok(())
    }

    /// Whether the head is the bot's own update of the one that was reviewed last.
    fn is_updated(&self) -> bool {
        let update = self.state.update_to(&self.facts.pull_request.head);
        update
            .zip(self.state.result.as_ref())
            .is_some_and(|(it, result)| it.from == result.revision.head)
    }

    /// Repeats the look-ups of a fresh result where that is due, and tells whether they differ.
    /// Every merge comes after this, so none rests on advisories that are older than an hour.
    async fn look_up_again(&mut self, screening: &mut Screening) -> bool {
        let (now, is_fresh) = (self.gate.now, freshness::check(&self.state, &self.facts).is_ok());
        let Some(result) = self.state.result.as_mut().filter(|_| is_fresh) else { return false };
        let Some(old) = &result.review.lookups else { return false };
        if now < later(old.at, LOOKUPS_HOLD_FOR) && result.next_lookup().is_none_or(|at| now < at) {
            return false;
        }
        match self.gate.reviewer.look_up(screening, Some(old)).await {
            Some(new) if new.outcome == old.outcome => {
                (result.review.lookups, result.looked_up_at) = (Some(new.clone()), Some(now));
                false
            }
            _ => true,
        }
    }

    /// The stored review, if nothing has changed that its model was asked about.
    fn keepable_answers(&self, now: &Fetched, has_news: bool) -> Option<&Review> {
        let result =
            self.state.result.as_ref().filter(|it| it.is_whole && it.config == now.config)?;
        let is_same = match freshness::check(&self.state, &self.facts) {
            Err(Stale::NewHead) => {
                self.is_updated() && result.revision.base_branch == now.revision.base_branch
            }
            Err(Stale::NewBaseColour) => true,
            Ok(_) => has_news,
            Err(_) => false,
        };
        (is_same && !self.state.review_requested).then_some(&result.review)
    }

    fn is_due(&self, is_free: bool) -> bool {
        let waits = self.facts.pull_request.is_draft() || !self.is_open();
        let is_outdated = freshness::check(&self.state, &self.facts).ok().is_none_or(|result| {
            result.is_worth_a_retry() && self.evaluate().approved_by.is_none()
        });
        // Who only looks gets a review of a draft too.
        !(waits && self.gate.publish)
            && (self.state.review_requested
                || is_free
                || (is_outdated && self.gate.trigger == Trigger::Change))
    }
}

/// What the rules say of a head that has no review.
fn unreviewed(mut screening: Screening) -> Review {
    let message = "this head is not reviewed yet, or not under today's config and base";
    screening.reasons_mut().insert(0, codes::NOT_REVIEWED.reason(message));
    screening.into_review()
}

/// A CI job has no ledger, but the state knows what its pull request has cost.
struct WithOwnSpending {
    others: Option<Arc<dyn Ledger>>,
    own: Usd,
}

#[async_trait]
impl Ledger for WithOwnSpending {
    async fn spent(&self) -> Result<Spent, LedgerError> {
        let mut spent = match &self.others {
            Some(ledger) => ledger.spent().await?,
            None => Spent::default(),
        };
        spent.on_pull_request = spent.on_pull_request.max(self.own);
        Ok(spent)
    }

    fn note(&self, call: &Call) {
        if let Some(ledger) = &self.others {
            ledger.note(call);
        }
    }
}
