//! Looking at the branches that the bot merges into: was a merge reverted, or did it break one?

use std::collections::HashMap;
use std::error::Error;
use std::sync::Arc;
use std::time::Duration;

use jiff::{SignedDuration, Timestamp};
use tokio::time::{Instant, sleep};
use werkrevisor_core::CommitId;
use werkrevisor_gate::{BaseHealth, Notice, reverts};

use super::Work;
use crate::outbox;
use crate::store::{Branch, MergeEntry, PullRequestId};

const TICK: Duration = Duration::from_secs(1);
/// How often a branch is looked at when nothing is polled and no webhook comes.
const WITHOUT_POLLING: Duration = Duration::from_secs(300);
/// After the bot's last merge into a branch.
const WATCHED_FOR: SignedDuration = SignedDuration::from_hours(30 * 24);
/// How many commits are read for reverts: at a server's first look, and at most at later ones.
const COMMITS: [usize; 2] = [50, 500];

/// What this server knows of one branch.
struct Watch {
    tip: Option<CommitId>,
    passed: Option<CommitId>,
    has_news: bool,
    /// It grows with the calls that the last look took.
    not_before: Instant,
}

pub(super) async fn run(work: &Arc<Work>) {
    let every = match work.app.host.config().server.poll_seconds {
        0 => WITHOUT_POLLING,
        seconds => Duration::from_secs(seconds.into()),
    };
    let (mut watches, mut next_round) = (HashMap::<Branch, Watch>::new(), Instant::now());
    loop {
        let (active, is_round) = (work.app.activity.take(), Instant::now() >= next_round);
        if (is_round || !active.is_empty())
            && let Ok(branches) = work.app.store.merged_into(Timestamp::now() - WATCHED_FOR).await
        {
            watches.retain(|known, _| branches.contains(known));
            for branch in branches {
                let is_active = active.contains(&(branch.forge.clone(), branch.repository.clone()));
                let anew =
                    Watch { tip: None, passed: None, has_news: true, not_before: Instant::now() };
                watches.entry(branch).or_insert(anew).has_news |= is_active || is_round;
            }
            next_round = if is_round { Instant::now() + every } else { next_round };
        }
        let is_due = |watch: &Watch| watch.has_news && Instant::now() >= watch.not_before;
        for (branch, watch) in watches.iter_mut().filter(|(_, watch)| is_due(watch)) {
            let calls = look(work, branch, watch).await.unwrap_or_else(|error| {
                tracing::warn!(repository = branch.repository, %error, "its base branch is not watched");
                60
            });
            (watch.has_news, watch.not_before) = (false, Instant::now() + TICK * (2 + calls));
        }
        sleep(TICK).await;
    }
}

/// Tells how many commits it has asked the forge about.
async fn look(
    work: &Arc<Work>,
    branch: &Branch,
    watch: &mut Watch,
) -> Result<u32, Box<dyn Error + Send + Sync>> {
    let (app, id) = (&*work.app, PullRequestId::new(&branch.forge, &branch.repository, 0));
    let Some(access) = work.repositories.access(&id).cloned() else { return Ok(0) };
    let url = format!("{}/{}", access.url, branch.repository);
    let (shared, name) = (work.clone(), branch.repository.clone());
    let connecting = move || shared.repositories.connection(&access, &name);
    let connection = tokio::task::spawn_blocking(connecting).await??;
    let (forge, mirror) = (&*connection.forge, &*connection.mirror);
    let (tip, about) =
        (mirror.tip(&branch.name).await?, Some((&*branch.forge, &*branch.repository)));

    let last = COMMITS[usize::from(watch.tip.is_some())];
    for revert in reverts(mirror, &tip, watch.tip.as_ref(), last).await? {
        for commit in &revert.commits {
            let Some(merge) = app.store.merge_of(branch, commit).await? else { continue };
            let MergeEntry { pull_request, title, url, .. } = merge.entry;
            outbox::post(app, about, &Notice::of_revert(pull_request, title, url, &revert.by))
                .await?;
            app.store.note_revert(&merge.id, &revert.by).await?;
        }
    }
    watch.tip = Some(tip.clone());

    let host = app.host.for_repository(&id.scope());
    let gate = &host.config().gate;
    let health =
        BaseHealth::of(forge, mirror, &tip, gate.checks_of_the_base(), watch.passed.as_ref())
            .await?;
    for commit in &health.breakers {
        if let Some(merge) = app.store.merge_of(branch, commit).await?.filter(|it| !it.broke_base) {
            app.store.note_broken_base(&merge.id).await?;
        }
    }
    if let Some(notice) = health.notice(&branch.name, &url).filter(|_| gate.merge) {
        outbox::post(app, about, &notice).await?;
    }
    watch.passed = health.passed;
    Ok(health.asked)
}
