//! The models' answers, which all servers share.

use werkrevisor_host::CacheKey;

use super::{DatabaseError, Store};

impl Store {
    pub(crate) async fn answer(&self, key: &CacheKey) -> Result<Option<String>, DatabaseError> {
        let answer = self.query("SELECT answer FROM answers WHERE request = $1").bind(key.as_str());
        let answer = self.rows::<(String,)>(answer).await?.pop();
        Ok(answer.map(|(json,)| serde_json::from_str(&json)).transpose()?)
    }

    pub(crate) async fn keep_answer(
        &self,
        key: &CacheKey,
        answer: &str,
    ) -> Result<(), DatabaseError> {
        let keeping = self.query(
            "INSERT INTO answers (request, at, answer) VALUES ($1, {now}, $2)
             ON CONFLICT (request) DO UPDATE SET at = excluded.at, answer = excluded.answer",
        );
        // As JSON it comes back exactly, even with a NUL.
        self.write(keeping.bind(key.as_str()).bind(serde_json::to_string(answer)?)).await.map(drop)
    }
}
