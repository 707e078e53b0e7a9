use std::sync::LazyLock;

use werkrevisor_core::{Outcome, PathList, ReasonCode, Rule, Subject, Verdict};

const CODE: ReasonCode =
    ReasonCode::new("db_schema", Verdict::Yellow, "The database schema changed.").explained(
        "A migration runs against real data, and reverting the commit does not undo it, so a human \
         reads it.\n\
         Built in are the usual places of Liquibase, Flyway, Alembic, Django, Rails, Prisma, sqlx, \
         Diesel, SeaORM, Drizzle, TypeORM, Doctrine and Entity Framework, without the prose in them.\n\
         The schema of a test application in `/spec`, `/test`, `/tests` or `/src/test` does not count.\n\
         `[paths] db_schema` adds paths, and `!pattern` takes a built-in one back.",
    );

static BUILT_IN: LazyLock<PathList> = LazyLock::new(|| {
    PathList::from_words(
        "**/db/changelog/ **/db/changelog*.* **/liquibase/changelog/ **/liquibase/*.xml db.changelog*
         **/db/migration/ V[0-9]*__*.sql R__*.sql schema.sql
         **/alembic/versions/ migrations/ **/db/migrate/ **/db/*schema.rb **/db/structure.sql
         *migration.rb.erb *migration.rb.tt *.prisma *.up.sql *.down.sql
         **/drizzle/**/*.sql **/drizzle/meta/ **/migration/[0-9][0-9][0-9]* **/migration/**/*.sql **/migrate/*.sql
         m[0-9][0-9][0-9][0-9][0-9][0-9]*_*.rs Version20[0-9][0-9][0-9][0-9]*.php **/evolutions/**/*.sql
         sqitch.plan atlas.sum *.sqm
         !*.md !*.mdx !*.rst !*.adoc !README* !/spec/ !/test/ !/tests/ !/src/test/",
    )
});

pub(crate) struct DbSchema;

impl Rule for DbSchema {
    fn check(&self, subject: &Subject, outcome: &mut Outcome) {
        let configured = &subject.config().paths.db_schema;
        for file in subject.files() {
            if let Some(name) = file.names().find(|name| configured.contains_over(&BUILT_IN, name))
            {
                let message = if *name == file.path {
                    "changes the database schema".to_owned()
                } else {
                    format!("was {name}, a part of the database schema")
                };
                outcome.report(CODE.reason(message).at(&file.path));
            }
        }
    }

    fn codes(&self) -> &'static [ReasonCode] {
        &[CODE]
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::test_support::{adding, brief};

    #[test]
    fn the_migrations_of_each_framework_are_found() {
        let paths =
            "src/main/resources/db/changelog/1.yaml sql/V2_1__add.sql alembic/versions/a1.py
                     shop/migrations/0002_x.py db/migrate/1_add.rb db/schema.rb prisma/schema.prisma
                     migrations/1_init/up.sql Shop/Migrations/Init.cs templates/migration.rb.tt";
        assert_eq!(brief(DbSchema, "", adding(paths)).len(), 10);
    }

    #[test]
    fn prose_and_other_sql_are_no_schema() {
        let paths = "db/changelog/overview.md docs/migrations/v2.rst sql/report.sql";
        assert_eq!(brief(DbSchema, "", adding(paths)), [""; 0]);
        let configured = brief(DbSchema, "paths.db_schema = ['sql/']", adding(paths));
        assert_eq!(configured, ["YELLOW db_schema sql/report.sql"]);
    }

    #[test]
    fn the_schema_of_a_test_application_meets_no_real_data() {
        let paths =
            "spec/dummy/db/schema.rb tests/app/migrations/0001_a.py db/migration/test/V2__a.sql";
        assert_eq!(
            brief(DbSchema, "", adding(paths)),
            ["YELLOW db_schema db/migration/test/V2__a.sql"]
        );
    }

    #[test]
    fn a_migration_that_moves_away_is_a_change() {
        let change = adding("").renamed("migrations/1.sql", "old/1.sql", "x", "x");
        assert_eq!(brief(DbSchema, "", change), ["YELLOW db_schema old/1.sql"]);
    }

    #[test]
    fn a_folder_named_migration_counts_by_its_files() {
        let paths =
            "db/drizzle/0001_a.sql src/migration/1700000000000-A.ts m/m20240101_000001_a.rs";
        assert_eq!(brief(DbSchema, "", adding(paths)).len(), 3);
        assert_eq!(brief(DbSchema, "", adding("src/migration/birds.ts sql/q.sql")), [""; 0]);
    }
}
