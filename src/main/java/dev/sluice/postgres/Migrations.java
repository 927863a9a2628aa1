package dev.sluice.postgres;

import dev.sluice.core.BundledFiles;
import io.vertx.core.Future;
import io.vertx.pgclient.PgException;
import io.vertx.sqlclient.SqlClient;
import java.util.List;

/** Makes and migrates Sluice's tables. */
final class Migrations {
    /** Version n is the n-th script. One that has been released never changes. */
    private static final List<String> SCRIPTS = List.of("1-records");

    private static final String UNDEFINED_TABLE = "42P01";

    private Migrations() {}

    static int latest() {
        return SCRIPTS.size();
    }

    static boolean isMissingTable(Throwable failure) {
        return failure instanceof PgException said && UNDEFINED_TABLE.equals(said.getSqlState());
    }

    /**
     * All in one message, and so in one transaction that waits for no client: replicas that start together take turns,
     * and one that dies or freezes holds no lock.
     */
    static Future<Void> apply(SqlClient client) {
        StringBuilder sql = new StringBuilder("""
                SET TRANSACTION ISOLATION LEVEL READ COMMITTED;
                SELECT pg_advisory_xact_lock(hashtext('sluice_migrations'));
                CREATE TABLE IF NOT EXISTS sluice_migrations (
                  version integer PRIMARY KEY, applied_at timestamptz NOT NULL DEFAULT clock_timestamp());
                """);
        for (int version = 1; version <= latest(); version++) {
            sql.append("""
                    DO $migration$ BEGIN IF NOT EXISTS (SELECT FROM sluice_migrations WHERE version = %1$s) THEN
                    %2$s
                    INSERT INTO sluice_migrations (version) VALUES (%1$s);
                    END IF; END $migration$;
                    """.formatted(version, BundledFiles.text("/postgres/" + SCRIPTS.get(version - 1) + ".sql")));
        }
        return client.query(sql.toString()).execute().mapEmpty();
    }
}
