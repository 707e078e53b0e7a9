//! Connecting to the database, and bringing its schema up to date.

use std::fs::File;
use std::io;
use std::path::{Path, PathBuf};
use std::time::Duration;

use sqlx::any::{AnyConnectOptions, AnyPoolOptions};
use sqlx::{AnyPool, ConnectOptions, Executor};
use werkrevisor_core::internal::text::percent_encoded;

use super::migrations::migrate;
use super::{DatabaseError, Dialect, PATIENCE, Store, in_time};

const SQLITE_FILE: &str = "werkrevisor.sqlite";
const SQLITE_WRITER: &str = "PRAGMA busy_timeout = 4000; PRAGMA synchronous = FULL;
    PRAGMA cache_size = -1024; PRAGMA journal_size_limit = 16777216";
/// Each write empties the readers' caches, so a larger one would only hold memory.
const SQLITE_READER: &str =
    "PRAGMA busy_timeout = 4000; PRAGMA query_only = ON; PRAGMA cache_size = -256";
/// A server that freezes in a transaction must not keep its locks for longer than a lease.
const POSTGRES_SESSION: &str = "SET idle_in_transaction_session_timeout = '10s';
    SET statement_timeout = '60s'; SET jit = off";

impl Store {
    /// Opens the PostgreSQL database at `url`, or else the SQLite file in `data_dir`, and migrates it.
    pub(crate) async fn open(url: Option<&str>, data_dir: &Path) -> Result<Self, DatabaseError> {
        Self::open_at(url, data_dir, i64::MAX).await
    }

    /// The same with the migrations up to `version`.
    pub(super) async fn open_at(
        url: Option<&str>,
        data_dir: &Path,
        version: i64,
    ) -> Result<Self, DatabaseError> {
        sqlx::any::install_default_drivers();
        match url {
            Some(url) => Self::open_postgres(url, version).await,
            None => Self::open_sqlite(data_dir, version).await,
        }
    }

    async fn open_postgres(url: &str, version: i64) -> Result<Self, DatabaseError> {
        // The parser's own message could repeat the password.
        let options = url.parse::<AnyConnectOptions>().ok();
        let options = options
            .filter(|it| matches!(it.database_url.scheme(), "postgres" | "postgresql"))
            .ok_or_else(|| {
                DatabaseError("its URL must read postgres://USER:PASSWORD@HOST/DATABASE".into())
            })?
            .disable_statement_logging();
        let connection = in_time(async { Ok(options.connect().await?) }).await?;
        migrate(Dialect::Postgres, version, connection).await?;
        let [reader, writer] = [4, 6].map(|size| pool(&options, size, POSTGRES_SESSION));
        Ok(Self::new(reader, writer, Dialect::Postgres))
    }

    async fn open_sqlite(data_dir: &Path, version: i64) -> Result<Self, DatabaseError> {
        let folder = data_dir.to_owned();
        let prepared = tokio::task::spawn_blocking(move || prepare(&folder)).await;
        let (file, _lock) = prepared.map_err(io::Error::other).flatten().map_err(|error| {
            DatabaseError(format!(
                "{} cannot be used: {error}; set [server] data_dir to a folder that can be written",
                data_dir.display()
            ))
        })?;
        let url = format!("sqlite:{}", percent_encoded(file.as_os_str().as_encoded_bytes()));
        let options = url.parse::<AnyConnectOptions>()?.disable_statement_logging();
        let mut connection = options.connect().await?;
        connection.execute("PRAGMA journal_mode = WAL").await?;
        migrate(Dialect::Sqlite, version, connection).await?;
        let (reader, writer) = (pool(&options, 3, SQLITE_READER), pool(&options, 1, SQLITE_WRITER));
        Ok(Self::new(reader, writer, Dialect::Sqlite))
    }
}

/// Makes the folder and the file for their owner alone, and waits until nobody else migrates it.
fn prepare(data_dir: &Path) -> io::Result<(PathBuf, File)> {
    let file = crate::data_dir::make(data_dir)?.canonicalize()?.join(SQLITE_FILE);
    let mut private = File::options();
    #[cfg(unix)]
    std::os::unix::fs::OpenOptionsExt::mode(&mut private, 0o600);
    let lock = private.read(true).create(true).append(true).open(file.with_extension("lock"))?;
    lock.lock()?;
    // Closing a database file would drop the locks that SQLite holds on it in this process.
    if !file.exists() {
        private.open(&file)?;
    }
    Ok((file, lock))
}

/// It connects on demand, and so comes back with the database.
fn pool(options: &AnyConnectOptions, size: u32, settings: &'static str) -> AnyPool {
    AnyPoolOptions::new()
        .max_connections(size)
        .acquire_timeout(PATIENCE - Duration::from_secs(1))
        // Only a connection over the network can break while it lies idle.
        .test_before_acquire(options.database_url.scheme() != "sqlite")
        .idle_timeout(Duration::from_secs(60))
        .after_connect(move |connection, _| {
            Box::pin(async move { connection.execute(settings).await.map(drop) })
        })
        .connect_lazy_with(options.clone())
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::store::testing::{Database, on_both_databases};

    on_both_databases! {
        async fn servers_may_start_at_once(database: Database) {
            for store in futures_util::future::join_all([(); 4].map(|()| database.open())).await {
                store.ping().await.unwrap();
            }
        }

        async fn a_newer_schema_is_refused(database: Database) {
            let newer = "UPDATE _sqlx_migrations SET version = 9999 WHERE version = 1";
            database.open().await.writer.execute(newer).await.unwrap();
            let error = Store::open(database.url.as_deref(), &database.folder).await.err().unwrap();
            assert!(error.to_string().contains("9999 is from a newer werkrevisor-server"), "{error}");
        }
    }

    #[tokio::test]
    async fn a_bad_url_is_refused_without_its_password() {
        for url in ["mysql://me:hunter2@127.0.0.1/db", "postgres://me:hunter2@[/db", "hunter2"] {
            let error = Store::open(Some(url), Path::new("")).await.err().unwrap().to_string();
            assert!(error.contains("postgres://USER") && !error.contains("hunter2"), "{error}");
        }
    }
}
