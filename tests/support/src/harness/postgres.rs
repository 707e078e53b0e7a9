//! A fresh database on the PostgreSQL that `POSTGRES_URL` names.

use reqwest::Url;
use sqlx::{AssertSqlSafe, Connection, Executor, PgConnection};

/// It is dropped with this value.
pub struct Postgres {
    pub url: Url,
}

impl Postgres {
    pub fn new() -> Self {
        let mut url: Url = admin_url().parse().unwrap();
        let name = format!("test_{:016x}", fastrand::u64(..));
        administer(format!("CREATE DATABASE {name}")).unwrap();
        url.set_path(&name);
        Self { url }
    }
}

impl Drop for Postgres {
    fn drop(&mut self) {
        let _ = administer(format!("DROP DATABASE {} WITH (FORCE)", &self.url.path()[1..]));
    }
}

fn admin_url() -> String {
    std::env::var("POSTGRES_URL").unwrap_or_else(|_| panic!("POSTGRES_URL must name a server"))
}

fn administer(statement: String) -> sqlx::Result<()> {
    tokio::runtime::Builder::new_current_thread().enable_all().build()?.block_on(async {
        let mut admin = PgConnection::connect(&admin_url()).await?;
        admin.execute(AssertSqlSafe(statement)).await.map(drop)
    })
}
