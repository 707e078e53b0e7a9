//! The log of merges, what became of them, and their audits.

#[cfg(test)]
mod tests;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;
use werkrevisor_core::internal::config::Login;
use werkrevisor_core::internal::text;
use werkrevisor_core::{CommitId, Verdict};
use werkrevisor_gate::{Decision, Stage};

use super::columns::{from_word, name, unsigned};
use super::{DatabaseError, PullRequestId, Query, Store, stage_name, storable, time_of};

/// A query for the rows that [`Store::logged`] reads.
macro_rules! merges_where {
    ($condition:literal) => {
        concat!(
            "SELECT id, entry, reverted_by, broke_base, audit, audited_at FROM merges WHERE ",
            $condition
        )
    };
}

/// How one pull request came to be merged. It is stored as JSON, to which fields are only added.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(default)]
pub(crate) struct MergeEntry {
    #[schema(value_type = String, format = DateTime)]
    pub(crate) time: Timestamp,
    pub(crate) forge: String,
    pub(crate) repository: String,
    pub(crate) pull_request: u64,
    pub(crate) title: String,
    pub(crate) url: String,
    #[schema(value_type = String)]
    pub(crate) author: Login,
    pub(crate) branch: String,
    /// The commit that was reviewed and merged.
    #[schema(value_type = String)]
    pub(crate) head: CommitId,
    /// The commit that the merge put on the branch.
    #[schema(value_type = Option<String>)]
    pub(crate) commit: Option<CommitId>,
    /// `merged_alone`, `merged_approved` or `merged_by_hand`.
    #[schema(value_type = String)]
    pub(crate) way: Stage,
    #[schema(value_type = Option<String>)]
    pub(crate) merged_by: Option<Login>,
    /// Null if that commit had no review.
    #[schema(value_type = Option<String>)]
    pub(crate) verdict: Option<Verdict>,
    /// The id of the review.
    pub(crate) review: Option<String>,
    /// Who approved, lifted or dismissed, each with `by`, `decided` and `at`.
    #[schema(value_type = Vec<Object>)]
    pub(crate) decisions: Vec<Decision>,
    /// The model that reviewed.
    pub(crate) model: Option<String>,
    /// The digest of the version and of all config that bears on the review, the repository's too.
    pub(crate) config: Option<String>,
    /// What the host config set for the repository, as lines of TOML.
    pub(crate) settings: Vec<String>,
    /// That of werkrevisor.
    pub(crate) version: String,
}

/// A merge, with what became of it.
#[derive(Clone, Debug, Serialize, ToSchema)]
pub(crate) struct LoggedMerge {
    pub(crate) id: String,
    #[serde(flatten)]
    pub(crate) entry: MergeEntry,
    /// The commit that takes it back.
    #[schema(value_type = Option<String>)]
    pub(crate) reverted_by: Option<CommitId>,
    /// Whether it turned the base branch red.
    pub(crate) broke_base: bool,
    /// Null unless it was drawn for an audit.
    pub(crate) audit: Option<Audit>,
    #[schema(value_type = Option<String>, format = DateTime)]
    pub(crate) audited_at: Option<Timestamp>,
}

/// What a human made of a merge that was drawn.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Audit {
    Open,
    Fine,
    NotFine,
}

/// What became of some merges without a human.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Outcomes {
    pub(crate) merges: u64,
    pub(crate) reverted: u64,
    pub(crate) broke_base: u64,
    /// Either of the two.
    pub(crate) went_wrong: u64,
    pub(crate) audited: u64,
    pub(crate) not_fine: u64,
}

/// A branch that the bot merges into.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Branch {
    pub(crate) forge: String,
    pub(crate) repository: String,
    pub(crate) name: String,
}

impl Audit {
    fn as_str(self) -> &'static str {
        match self {
            Self::Open => "open",
            Self::Fine => "fine",
            Self::NotFine => "not_fine",
        }
    }
}

fn merge_id(id: &PullRequestId) -> String {
    format!("{:.32}", text::digest(&["merge", &id.to_string()]))
}

impl Store {
    pub(crate) async fn has_merge(&self, id: &PullRequestId) -> Result<bool, DatabaseError> {
        let known = self.query("SELECT time FROM merges WHERE id = $1").bind(merge_id(id));
        Ok(!self.rows::<(i64,)>(known).await?.is_empty())
    }

    /// A merge is logged once, and so has one chance to be `drawn` for an audit.
    pub(crate) async fn log_merge(
        &self,
        entry: &MergeEntry,
        drawn: bool,
    ) -> Result<(), DatabaseError> {
        let id = PullRequestId::new(&entry.forge, &entry.repository, entry.pull_request);
        let [model, config] = [&entry.model, &entry.config].map(|it| it.as_deref());
        let setup =
            format!("{}, config {:.8}", model.unwrap_or("no model"), config.unwrap_or("unknown"));
        let logging = self.query(
            "INSERT INTO merges (id, time, forge, repository, branch, merge_commit, way, setup, entry, audit)
             VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10) ON CONFLICT DO NOTHING",
        );
        let logging = logging
            .bind(merge_id(&id))
            .bind(entry.time.as_millisecond())
            .bind(id.forge)
            .bind(id.repository)
            .bind(storable(&entry.branch))
            .bind(entry.commit.as_ref().map(|it| storable(it.as_str())))
            .bind(stage_name(entry.way))
            .bind(name(&setup))
            .bind(serde_json::to_string(entry)?)
            .bind(drawn.then(|| Audit::Open.as_str().to_owned()));
        self.write(logging).await.map(drop)
    }

    /// The latest `limit` that came before the merge with the id `before`, newest first.
    pub(crate) async fn merges(
        &self,
        before: Option<&str>,
        limit: u32,
    ) -> Result<Vec<LoggedMerge>, DatabaseError> {
        let page = match before {
            None => self.query(merges_where!("TRUE ORDER BY time DESC, id DESC LIMIT $1")),
            Some(_) => self.query(merges_where!(
                "(time, id) < ((SELECT time FROM merges WHERE id = $2), $2)
                 ORDER BY time DESC, id DESC LIMIT $1"
            )),
        };
        let page =
            before.into_iter().fold(page.bind(i64::from(limit)), |page, id| page.bind(name(id)));
        self.logged(page).await
    }

    /// Those whose audit stands so: the oldest open ones, or the latest that were marked.
    pub(crate) async fn audits(
        &self,
        are_open: bool,
        limit: u32,
    ) -> Result<Vec<LoggedMerge>, DatabaseError> {
        let listing = if are_open {
            merges_where!("audit = 'open' ORDER BY time, id LIMIT $1")
        } else {
            merges_where!("audit IN ('fine', 'not_fine') ORDER BY audited_at DESC LIMIT $1")
        };
        self.logged(self.query(listing).bind(i64::from(limit))).await
    }

    pub(crate) async fn count_open_audits(&self) -> Result<u64, DatabaseError> {
        let count = self.query("SELECT COUNT(*) FROM merges WHERE audit = 'open'");
        Ok(self.rows::<(i64,)>(count).await?.pop().map_or(0, |(count,)| unsigned(count)))
    }

    /// It is false for a merge that was not drawn: one picked by hand would bias the sample.
    pub(crate) async fn set_audit(&self, id: &str, audit: Audit) -> Result<bool, DatabaseError> {
        let marking = self.query(
            "UPDATE merges SET audit = $2, audited_at = CASE WHEN $2 <> 'open' THEN {now} END
             WHERE id = $1 AND audit IS NOT NULL",
        );
        Ok(self.write(marking.bind(name(id)).bind(audit.as_str())).await? > 0)
    }

    /// Of the merges without a human `since` then.
    pub(crate) async fn outcomes(&self, since: Timestamp) -> Result<Outcomes, DatabaseError> {
        let counts = self.query(
            "SELECT COUNT(*), COUNT(reverted_by), COUNT(CASE WHEN broke_base = 1 THEN 1 END),
                 COUNT(CASE WHEN broke_base = 1 OR reverted_by IS NOT NULL THEN 1 END),
                 COUNT(CASE WHEN audit <> 'open' THEN 1 END), COUNT(CASE WHEN audit = 'not_fine' THEN 1 END)
             FROM merges WHERE way = 'merged_alone' AND time >= $1",
        );
        let counts =
            self.rows::<(i64, i64, i64, i64, i64, i64)>(counts.bind(since.as_millisecond()));
        let counts = <[i64; 6]>::from(counts.await?.pop().unwrap_or_default()).map(unsigned);
        let [merges, reverted, broke_base, went_wrong, audited, not_fine] = counts;
        Ok(Outcomes { merges, reverted, broke_base, went_wrong, audited, not_fine })
    }

    /// For each of the latest models and configs, how many audits it had and how many were not fine.
    pub(crate) async fn audits_by_setup(&self) -> Result<Vec<(String, u64, u64)>, DatabaseError> {
        let counts = self.query(
            "SELECT setup, COUNT(*), COUNT(CASE WHEN audit = 'not_fine' THEN 1 END) FROM merges
             WHERE audit IN ('fine', 'not_fine') GROUP BY setup ORDER BY MAX(time) DESC LIMIT 20",
        );
        let rows = self.rows::<(String, i64, i64)>(counts).await?.into_iter();
        Ok(rows.map(|(setup, all, bad)| (setup, unsigned(all), unsigned(bad))).collect())
    }

    /// The branches that the bot has merged into `since` then.
    pub(crate) async fn merged_into(&self, since: Timestamp) -> Result<Vec<Branch>, DatabaseError> {
        let branches = self.query(
            "SELECT DISTINCT forge, repository, branch FROM merges
             WHERE way IN ('merged_alone', 'merged_approved') AND time >= $1",
        );
        let rows = self.rows(branches.bind(since.as_millisecond())).await?.into_iter();
        Ok(rows.map(|(forge, repository, name)| Branch { forge, repository, name }).collect())
    }

    /// The bot's merge that put `commit` on `branch`.
    pub(crate) async fn merge_of(
        &self,
        branch: &Branch,
        commit: &CommitId,
    ) -> Result<Option<LoggedMerge>, DatabaseError> {
        let finding = self.query(merges_where!(
            "merge_commit = $1 AND forge = $2 AND repository = $3 AND branch = $4 AND way <> 'merged_by_hand'"
        ));
        let values = [commit.as_str(), &branch.forge, &branch.repository, &branch.name];
        Ok(self
            .logged(values.into_iter().fold(finding, |it, value| it.bind(storable(value))))
            .await?
            .pop())
    }

    pub(crate) async fn note_revert(&self, id: &str, by: &CommitId) -> Result<(), DatabaseError> {
        let noting = self.query("UPDATE merges SET reverted_by = $2 WHERE id = $1");
        self.write(noting.bind(id.to_owned()).bind(by.to_string())).await.map(drop)
    }

    pub(crate) async fn note_broken_base(&self, id: &str) -> Result<(), DatabaseError> {
        let noting = self.query("UPDATE merges SET broke_base = 1 WHERE id = $1");
        self.write(noting.bind(id.to_owned())).await.map(drop)
    }

    async fn logged(&self, query: Query) -> Result<Vec<LoggedMerge>, DatabaseError> {
        type Row = (String, String, Option<String>, i64, Option<String>, Option<i64>);
        let logged = |(id, entry, reverted_by, broke_base, audit, audited_at): Row| {
            Ok(LoggedMerge {
                id,
                entry: serde_json::from_str(&entry)?,
                reverted_by: reverted_by.map(CommitId::new),
                broke_base: broke_base != 0,
                audit: audit.map(from_word).transpose()?,
                audited_at: audited_at.map(time_of),
            })
        };
        self.rows(query).await?.into_iter().map(logged).collect()
    }
}
