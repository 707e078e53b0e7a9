//! Bringing the schema up to date. One folder of migrations serves both databases.

use sqlx::migrate::{MigrateError, Migration, Migrator};
use sqlx::{AnyConnection, AssertSqlSafe, Connection, SqlSafeStr};

use super::{DatabaseError, Dialect};

static WRITTEN: Migrator = sqlx::migrate!("./migrations");

/// The migrations without the words that only the other database knows.
///
/// A checksum covers what is left, so a new word must not occur in an earlier migration.
fn migrations(dialect: Dialect) -> Migrator {
    let foreign = match dialect {
        // It sorts by bytes anyway.
        Dialect::Sqlite => r#" COLLATE "C""#,
        Dialect::Postgres => " WITHOUT ROWID",
    };
    let own = WRITTEN.iter().map(|it| {
        let sql = AssertSqlSafe(it.sql.as_str().replace(foreign, "")).into_sql_str();
        Migration::new(it.version, it.description.clone(), it.migration_type, sql, it.no_tx)
    });
    Migrator::with_migrations(own.collect())
}

/// Applies the migrations up to `version`.
pub(super) async fn migrate(
    dialect: Dialect,
    version: i64,
    mut connection: AnyConnection,
) -> Result<(), DatabaseError> {
    migrations(dialect).run_to(version, &mut connection).await.map_err(|error| {
        DatabaseError(match error {
            MigrateError::VersionMissing(version) => format!(
                "its schema {version} is from a newer werkrevisor-server; upgrade this one, or restore a backup"
            ),
            other => format!("its schema cannot be brought up to date: {other}"),
        })
    })?;
    Ok(connection.close().await?)
}
