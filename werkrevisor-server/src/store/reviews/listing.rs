//! Pages of reviews.

use jiff::Timestamp;
use sqlx::any::AnyRow;
use sqlx::{AssertSqlSafe, Row, query, query_scalar};
use werkrevisor_core::Usd;

use super::{Listed, ReviewFilter};
use crate::store::columns::{from_word, name, repository, signed, unsigned, usd};
use crate::store::{DatabaseError, Query, Store, in_time};

/// A WHERE clause with only the conditions that were asked for, so that the right index is taken.
#[derive(Default)]
struct Conditions {
    table: &'static str,
    sql: String,
    values: Vec<Bound>,
}

enum Bound {
    Text(String),
    Number(i64),
}

impl Conditions {
    /// All of `filter` but the page.
    fn of(filter: &ReviewFilter) -> Self {
        let table = if filter.reason.is_some() { "review_reasons" } else { "reviews" };
        let mut conditions = Self { table, ..Self::default() };
        let named = filter.repository.as_deref().map(|name| repository(Some(name)));
        conditions.equal("repository", named.map(Bound::Text));
        conditions.equal("pull_request", filter.pull_request.map(signed).map(Bound::Number));
        conditions.equal("verdict", filter.verdict.map(|it| Bound::Text(it.to_string())));
        conditions.equal("code", filter.reason.as_deref().map(name).map(Bound::Text));
        if let Some(since) = filter.since {
            let since = conditions.placeholder(Bound::Number(since.as_millisecond()));
            conditions.sql += &format!(" AND time >= {since}");
        }
        conditions
    }

    /// `around` makes the statement from the words that follow `FROM`.
    fn query(self, around: impl FnOnce(String) -> String) -> Query {
        let statement =
            query(AssertSqlSafe(around(format!("{} WHERE TRUE{}", self.table, self.sql))));
        self.values.into_iter().fold(statement, |statement, value| match value {
            Bound::Text(text) => statement.bind(text),
            Bound::Number(number) => statement.bind(number),
        })
    }

    fn placeholder(&mut self, value: Bound) -> String {
        self.values.push(value);
        format!("${}", self.values.len())
    }

    fn equal(&mut self, column: &'static str, value: Option<Bound>) {
        if let Some(value) = value {
            let value = self.placeholder(value);
            self.sql += &format!(" AND {column} = {value}");
        }
    }

    fn older_than(&mut self, time: i64, id: String) {
        let (time, id) = (self.placeholder(Bound::Number(time)), self.placeholder(Bound::Text(id)));
        self.sql += &format!(" AND (time, id) < ({time}, {id})");
    }
}

impl Store {
    /// Newest first. Nothing follows a review that is not kept.
    pub(crate) async fn reviews(
        &self,
        filter: &ReviewFilter,
        limit: u32,
    ) -> Result<Vec<Listed>, DatabaseError> {
        in_time(async {
            let mut conditions = Conditions::of(filter);
            if let Some(id) = filter.before.as_deref().map(name) {
                let time = query_scalar("SELECT time FROM reviews WHERE id = $1").bind(&id);
                let Some(time) = time.fetch_optional(&self.reader).await? else {
                    return Ok(Vec::new());
                };
                conditions.older_than(time, id);
            }
            let page = conditions.query(|matching| {
                format!(
                    "SELECT id, time, repository, pull_request, title, verdict, by_a_model, reasons, cost,
                         (SELECT stage FROM pull_requests WHERE forge = reviews.forge
                             AND repository = reviews.repository AND number = pull_request) AS stage
                     FROM reviews WHERE id IN (
                         SELECT id FROM {matching} ORDER BY time DESC, id DESC LIMIT {limit}
                     ) ORDER BY time DESC, id DESC"
                )
            });
            page.fetch_all(&self.reader).await?.iter().map(listed).collect()
        })
        .await
    }

    /// How many reviews all pages of the list have, and their cost.
    pub(crate) async fn total(&self, filter: &ReviewFilter) -> Result<(u64, Usd), DatabaseError> {
        let sums = Conditions::of(filter).query(|matching| {
            format!("SELECT COUNT(*), CAST(COALESCE(SUM(cost), 0) AS BIGINT) FROM {matching}")
        });
        let (count, cost) = self.rows(sums).await?.pop().unwrap_or_default();
        Ok((unsigned(count), usd(cost)))
    }
}

fn listed(row: &AnyRow) -> Result<Listed, DatabaseError> {
    let repository: String = row.try_get("repository")?;
    Ok(Listed {
        id: row.try_get("id")?,
        time: Timestamp::from_millisecond(row.try_get("time")?).unwrap_or_default(),
        repository: (!repository.is_empty()).then_some(repository),
        pull_request: row.try_get::<Option<i64>, _>("pull_request")?.map(unsigned),
        title: row.try_get("title")?,
        verdict: from_word(row.try_get("verdict")?)?,
        by_a_model: row.try_get::<i64, _>("by_a_model")? != 0,
        reasons: serde_json::from_str(&row.try_get::<String, _>("reasons")?)?,
        cost: usd(row.try_get("cost")?),
        stage: row.try_get::<Option<String>, _>("stage")?.map(from_word).transpose()?,
    })
}
