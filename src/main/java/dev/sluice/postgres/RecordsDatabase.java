package dev.sluice.postgres;

import dev.sluice.core.Events;
import dev.sluice.core.Loop;
import io.micrometer.core.instrument.Counter;
import io.micrometer.core.instrument.Gauge;
import io.micrometer.core.instrument.MeterRegistry;
import io.vertx.core.Future;
import io.vertx.core.Promise;
import io.vertx.core.Vertx;
import io.vertx.pgclient.PgConnectOptions;
import io.vertx.sqlclient.Row;
import io.vertx.sqlclient.RowSet;
import io.vertx.sqlclient.SqlClient;
import io.vertx.sqlclient.Tuple;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * The database of {@code SLUICE_RECORDS_URL}. A check twice a second reads its clock and migrates its tables when they
 * need it. While the check fails, so does every statement, at once.
 */
public final class RecordsDatabase {
    public static final String SETTING = "sluice.records.url";

    /** No statement on a call's path takes longer. */
    public static final long TIMEOUT_MILLIS = 2500;

    private static final long UPKEEP_TIMEOUT_MILLIS = 15_000;
    private static final long CHECK_MILLIS = 500;
    private static final String CHECK = """
            SELECT floor(date_part('epoch', clock_timestamp()) * 1000)::bigint AS now, max(version) AS schema,
              concat_ws(' ', date_part('epoch', pg_postmaster_start_time()), date_part('epoch', min(applied_at))) AS epoch,
              current_setting('transaction_read_only') = 'on' AS read_only, current_setting('fsync') = 'on' AS fsync,
              current_setting('server_version') AS version
            FROM sluice_migrations""";

    /**
     * What the last check that succeeded has found.
     *
     * @param epoch changes with a restart, a failover and new tables, any of which may have lost commits
     */
    public record ServerState(String version, String epoch, boolean fsync) {}

    private record FailedStatement(String why, long at) {}

    private final Loop loop;
    private final Events events;
    private final PostgresPool calls;
    private final PostgresPool upkeep;
    private final PostgresPool checks;
    private final Promise<Void> tried = Promise.promise();
    private final List<Runnable> restartListeners = new ArrayList<>();
    private final Counter failures;
    private ServerState server = new ServerState("", "", true);
    private volatile boolean up;
    private volatile long clockOffset;
    private @Nullable String error;
    private @Nullable FailedStatement lastFailure;
    private boolean closed;

    public RecordsDatabase(Vertx vertx, Loop loop, PgConnectOptions options, Events events, MeterRegistry registry) {
        this.loop = loop;
        this.events = events;
        calls = new PostgresPool(vertx, loop, options, 4, TIMEOUT_MILLIS);
        upkeep = new PostgresPool(vertx, loop, options, 1, UPKEEP_TIMEOUT_MILLIS);
        checks = new PostgresPool(vertx, loop, options, 1, 2 * TIMEOUT_MILLIS);
        clockOffset = loop.epochMillis() - loop.millis();
        Gauge.builder("sluice.postgres.up", () -> up ? 1 : 0)
                .description("Whether this replica can use the database of SLUICE_RECORDS_URL")
                .register(registry);
        failures = Counter.builder("sluice.postgres.failures")
                .description("Statements that PostgreSQL refused or did not answer in time")
                .register(registry);
        loop.execute(this::check);
    }

    /** For a statement that a call waits for. Fails only with a {@link PostgresFailure}, as does the next. */
    public Future<RowSet<Row>> query(String sql, Supplier<Tuple> arguments) {
        return run(calls, sql, arguments);
    }

    /** For work in the background, which may be slow and never takes a call's connection. */
    public Future<RowSet<Row>> upkeep(String sql, Tuple arguments) {
        return run(upkeep, sql, () -> arguments);
    }

    /** The server's clock less this process's {@code Clock.millis}, never more than it truly is. Any thread may ask. */
    public long clockOffset() {
        return clockOffset;
    }

    public long now() {
        return loop.millis() + clockOffset;
    }

    public boolean isUp() {
        return up;
    }

    public ServerState server() {
        return server;
    }

    /** Why the last check has failed; null if it has not. */
    public @Nullable String error() {
        return error;
    }

    /** Why a statement has failed in the last minute, if one has. A full disk or a missing grant shows only so. */
    public Optional<String> recentFailure() {
        return Optional.ofNullable(lastFailure)
                .filter(failed -> loop.millis() - failed.at < 60_000)
                .map(FailedStatement::why);
    }

    /** Runs {@code listener} whenever the epoch has changed. */
    public void onRestart(Runnable listener) {
        restartListeners.add(listener);
    }

    public void close() {
        closed = true;
        up = false;
        List.of(calls, upkeep, checks).forEach(PostgresPool::closeIdle);
    }

    private Future<RowSet<Row>> run(PostgresPool pool, String sql, Supplier<Tuple> arguments) {
        return tried.future()
                .compose(ignored -> up
                        ? pool.run(client -> client.preparedQuery(sql).execute(arguments.get()))
                                .onFailure(this::noteFailure)
                        : Future.failedFuture(new PostgresFailure(
                                Objects.requireNonNullElse(error, "PostgreSQL has not answered yet."), false)));
    }

    private void noteFailure(Throwable failure) {
        failures.increment();
        lastFailure = new FailedStatement(PostgresFailure.explain(failure), loop.millis());
    }

    private void check() {
        if (closed) {
            return;
        }
        if (!tried.future().isComplete()) {
            loop.schedule(TIMEOUT_MILLIS, tried::tryComplete);
        }
        checks.run(this::readServer).onComplete(result -> {
            if (result.succeeded()) {
                found(result.result());
            } else {
                lost(PostgresFailure.explain(result.cause()));
            }
            tried.tryComplete();
            loop.schedule(CHECK_MILLIS, this::check);
        });
    }

    private Future<ServerState> readServer(SqlClient client) {
        return readRow(client)
                .transform(read -> (read.failed() ? Migrations.isMissingTable(read.cause()) : isOutdated(read.result()))
                        ? Migrations.apply(client).compose(migrated -> readRow(client))
                        : Future.<Row>future(same -> same.handle(read)))
                .compose(row -> row.getBoolean("read_only")
                        ? Future.failedFuture(new PostgresFailure("PostgreSQL is read-only, as a standby is.", false))
                        : Future.succeededFuture(new ServerState(
                                row.getString("version"), row.getString("epoch"), row.getBoolean("fsync"))));
    }

    private static boolean isOutdated(Row row) {
        return Objects.requireNonNullElse(row.getInteger("schema"), 0) < Migrations.latest();
    }

    private Future<Row> readRow(SqlClient client) {
        long askedAt = loop.millis();
        return client.query(CHECK).execute().map(rows -> {
            Row row = rows.iterator().next();
            long least = row.getLong("now") - loop.millis() - 1;
            long most = row.getLong("now") - askedAt + 1;
            // A slow reply only shows less than is already known, unless the server's clock has gone back.
            clockOffset = clockOffset > most ? least : Math.max(clockOffset, least);
            return row;
        });
    }

    private void found(ServerState now) {
        boolean restarted = !server.epoch().isEmpty() && !server.epoch().equals(now.epoch());
        if (error != null) {
            events.record("postgres", null, "PostgreSQL is back.");
        }
        server = now;
        error = null;
        up = !closed;
        if (restarted) {
            restartListeners.forEach(Runnable::run);
        }
    }

    private void lost(String why) {
        if (error == null) {
            events.record("postgres", null, "Keyed calls are refused. " + why);
        }
        error = why;
        up = false;
        // After a failover they may lead to a server that is gone, or no longer the primary.
        calls.closeIdle();
        upkeep.closeIdle();
    }
}
