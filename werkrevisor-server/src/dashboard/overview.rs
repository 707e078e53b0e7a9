//! The first page: what needs a human, what the bot did, and the figures.

use std::sync::Arc;

use askama::Template;
use axum::Extension;
use axum::extract::{Query, State};
use axum::http::StatusCode;
use serde::Deserialize;
use werkrevisor_core::internal::config::{ForgeAccess, ForgeKind};
use werkrevisor_core::internal::text::shorten;
use werkrevisor_core::{Review, Verdict};
use werkrevisor_gate::Stage;

use super::bound;
use super::inert::web_link;
use super::page::{Answer, Frame, Problem, html};
use super::statistics::{PERIODS, Statistics};
use super::words::{self, Badge, Moment};
use crate::app::App;
use crate::store::{DatabaseError, ReviewFilter, Store, Tracked};

const FOR_A_HUMAN: [Stage; 2] = [Stage::AwaitsApproval, Stage::AwaitsMaintainer];
const BY_THE_BOT: [Stage; 2] = [Stage::MergedAlone, Stage::MergedApproved];
const UNDER_WAY: [Stage; 2] = [Stage::Unreviewed, Stage::AwaitsMachine];
/// How many pull requests a list shows at first, and on request.
const SHORT_LIST: u32 = 6;
const LONG_LIST: u32 = 200;
const MAX_POINTS: usize = 3;
const MAX_POINT_CHARS: usize = 200;

#[derive(Deserialize)]
pub(super) struct Choice {
    days: Option<String>,
    /// Present for the long lists.
    all: Option<String>,
}

#[derive(Template)]
#[template(path = "overview.html")]
struct OverviewPage {
    frame: Frame,
    in_trouble: List,
    waiting: List,
    waiting_colours: Vec<(Verdict, u64)>,
    with_authors: List,
    authors_colours: Vec<(Verdict, u64)>,
    open_audits: u64,
    under_way: List,
    merged: List,
    would_merge: List,
    is_long: bool,
    statistics: Statistics,
}

#[derive(Template)]
#[template(path = "welcome.html")]
struct WelcomePage<'a> {
    frame: Frame,
    forges: &'a [ForgeAccess],
    poll_seconds: u32,
}

/// The first pull requests of some kind.
struct List {
    rows: Vec<Row>,
    has_more: bool,
}

struct Row {
    tracked: Tracked,
    since: Moment,
    badge: Option<Badge>,
    /// Its review, or else its page on the forge.
    link: Option<String>,
    forge_link: Option<String>,
    /// The first of its reasons, or of its hints if it is GREEN.
    points: Vec<(Verdict, String)>,
    more_points: usize,
}

pub(super) async fn show(
    State(app): State<Arc<App>>,
    Extension(frame): Extension<Frame>,
    Query(choice): Query<Choice>,
) -> Answer {
    let days = choice.days.map_or(Some(30), |days| days.parse().ok());
    let days = days.filter(|days| PERIODS.contains(days)).ok_or_else(|| {
        Problem::new(StatusCode::BAD_REQUEST, "There is no such period", "Choose 7, 30 or 90 days.")
    })?;
    let (store, is_long) = (&app.store, choice.all.is_some());
    let limit = if is_long { LONG_LIST } else { SHORT_LIST };
    let in_stages = |stages: &'static [Stage]| async move {
        List::read(store, store.in_stages(stages, limit + 1).await?, limit).await
    };
    let page = OverviewPage {
        frame,
        in_trouble: List::read(store, store.in_trouble(limit + 1).await?, limit).await?,
        waiting: in_stages(&FOR_A_HUMAN).await?,
        waiting_colours: store.count_colours(&FOR_A_HUMAN).await?,
        with_authors: in_stages(&[Stage::AwaitsAuthor]).await?,
        authors_colours: store.count_colours(&[Stage::AwaitsAuthor]).await?,
        open_audits: store.count_open_audits().await?,
        under_way: in_stages(&UNDER_WAY).await?,
        merged: in_stages(&BY_THE_BOT).await?,
        would_merge: in_stages(&[Stage::WouldMerge]).await?,
        is_long,
        statistics: Statistics::read(store, days).await?,
    };
    if page.lists_nothing() && store.reviews(&ReviewFilter::default(), 1).await?.is_empty() {
        let (forges, poll_seconds) = (app.host.forges(), app.host.config().server.poll_seconds);
        return Ok(html(&WelcomePage { frame: page.frame, forges, poll_seconds }));
    }
    Ok(html(&page))
}

impl OverviewPage {
    fn lists_nothing(&self) -> bool {
        let Self { in_trouble, waiting, with_authors, under_way, merged, would_merge, .. } = self;
        let lists = [in_trouble, waiting, with_authors, under_way, merged, would_merge];
        lists.iter().all(|list| list.rows.is_empty())
    }
}

impl WelcomePage<'_> {
    /// The events to tick, in the words of that forge's form.
    fn events(forge: &ForgeAccess) -> &'static str {
        match forge.kind {
            ForgeKind::Gitea => "all pull request events and statuses",
            ForgeKind::GitHub => {
                "pull requests, their reviews and review comments, issue comments, statuses, check runs and \
                 merge groups"
            }
            ForgeKind::GitLab => "merge requests, comments, pipelines and jobs",
        }
    }
}

impl List {
    async fn read(store: &Store, found: Vec<Tracked>, limit: u32) -> Result<Self, DatabaseError> {
        let has_more = found.len() > limit as usize;
        let mut rows = Vec::new();
        for tracked in found.into_iter().take(limit as usize) {
            // Without a verdict, its latest review is about an earlier commit.
            let id = if tracked.summary.verdict.is_some() { tracked.review.as_ref() } else { None };
            let stored = match id {
                Some(id) => store.review(id).await?,
                None => None,
            };
            let record = stored.map(|stored| stored.record);
            rows.push(Row::new(tracked, record.as_ref().map(|it| (it.id.as_str(), &it.review))));
        }
        Ok(Self { rows, has_more })
    }
}

impl Row {
    fn new(tracked: Tracked, review: Option<(&str, &Review)>) -> Self {
        let by_a_model = review.is_some_and(|(_, review)| words::is_by_a_model(review));
        let is_merged = BY_THE_BOT.contains(&tracked.summary.stage);
        let mut reasons: Vec<_> = review.iter().flat_map(|(_, review)| &review.reasons).collect();
        if !is_merged && reasons.iter().any(|reason| !reason.is_hint()) {
            reasons.retain(|reason| !reason.is_hint());
        }
        let points = reasons.iter().take(MAX_POINTS).map(|reason| {
            let place = reason.path.as_ref().map(|path| format!("{path}: ")).unwrap_or_default();
            (reason.verdict, shorten(&(place + &reason.message), MAX_POINT_CHARS).into_owned())
        });
        // A GREEN whose review is no longer kept is not shown: it may have been one of the rules alone.
        let verdict =
            tracked.summary.verdict.filter(|it| review.is_some() || *it != Verdict::Green);
        let forge_link = web_link(&tracked.summary.url);
        Self {
            since: tracked.since.into(),
            badge: verdict.map(|verdict| Badge::new(verdict, by_a_model)),
            link: review.map(|(id, _)| words::review_path(id)).or(forge_link.clone()),
            forge_link,
            points: points.collect(),
            more_points: reasons.len().saturating_sub(MAX_POINTS),
            tracked,
        }
    }
}
