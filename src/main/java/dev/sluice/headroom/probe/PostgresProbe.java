package dev.sluice.headroom.probe;

import dev.sluice.core.Clock;
import dev.sluice.policy.model.HeadroomSettings;
import dev.sluice.policy.model.Secret;
import dev.sluice.postgres.PostgresFailure;
import dev.sluice.postgres.PostgresUrl;
import io.vertx.core.Future;
import io.vertx.core.Vertx;
import io.vertx.pgclient.PgConnectOptions;
import io.vertx.pgclient.PgConnection;
import io.vertx.sqlclient.Row;
import java.util.Objects;
import java.util.concurrent.TimeUnit;
import java.util.function.LongSupplier;
import org.jspecify.annotations.Nullable;

/**
 * Reads a PostgreSQL server's queries a second, over all its databases, through one connection.
 *
 * <p>Only the {@code pg_stat_statements} extension counts queries. PostgreSQL itself counts transactions, which stand in
 * for them where the extension is missing. The higher figure wins, since the extension leaves out queries that fail.
 */
public final class PostgresProbe implements LoadProbe {
    private static final String COUNTS =
            "SELECT sum(xact_commit + xact_rollback)::bigint, (%s) FROM pg_catalog.pg_stat_database";
    private static final String TRANSACTIONS_ONLY = COUNTS.formatted("NULL::bigint");
    private static final String EXTENSION_SCHEMA =
            "SELECT extnamespace::regnamespace::text FROM pg_catalog.pg_extension WHERE extname = 'pg_stat_statements'";
    private static final long LOOK_FOR_EXTENSION_MILLIS = 10_000;

    private static final int TIMEOUT_MILLIS = 3000;

    private final Vertx vertx;
    private final Clock clock;
    private final Secret url;
    private final @Nullable Double queriesPerTransaction;
    private final LongSupplier misses;
    private TransactionRate transactions = new TransactionRate();
    private TransactionRate statements = new TransactionRate();
    private StatementCount statementCount = new StatementCount();
    private String query = TRANSACTIONS_ONLY;
    private long lookForExtensionAt = Long.MIN_VALUE;
    private boolean lacksExtension;
    private @Nullable Future<PgConnection> connection;

    public PostgresProbe(Vertx vertx, Clock clock, HeadroomSettings.Postgres settings, LongSupplier misses) {
        this.vertx = vertx;
        this.clock = clock;
        this.url = settings.url();
        this.queriesPerTransaction = settings.queriesPerTransaction();
        this.misses = misses;
    }

    @Override
    public long periodMillis() {
        return TransactionRate.PERIOD_MILLIS;
    }

    @Override
    public Future<@Nullable Reading> read() {
        if (connection == null) {
            connection = Future.succeededFuture().compose(ignored -> PgConnection.connect(vertx, options()));
        }
        return connection
                .compose(open ->
                        chooseQuery(open).compose(chosen -> open.query(query).execute()))
                .timeout(TIMEOUT_MILLIS, TimeUnit.MILLISECONDS)
                .<@Nullable Reading>map(rows -> reading(rows.iterator().next()))
                .recover(cause -> {
                    close();
                    return Future.failedFuture(explain(cause));
                });
    }

    @Override
    public void close() {
        if (connection != null) {
            connection.onSuccess(PgConnection::close);
        }
        connection = null;
        transactions = new TransactionRate();
        statements = new TransactionRate();
        statementCount = new StatementCount();
        query = TRANSACTIONS_ONLY;
        lookForExtensionAt = Long.MIN_VALUE;
    }

    @Override
    public boolean countsOnlyTransactions() {
        return lacksExtension && queriesPerTransaction == null;
    }

    /** The extension may be created later, or be there without its library or without permission to read it. */
    private Future<Void> chooseQuery(PgConnection open) {
        if (!query.equals(TRANSACTIONS_ONLY) || clock.millis() < lookForExtensionAt) {
            return Future.succeededFuture();
        }
        lookForExtensionAt = clock.millis() + LOOK_FOR_EXTENSION_MILLIS;
        return open.query(EXTENSION_SCHEMA).execute().compose(schemas -> {
            if (schemas.size() == 0) {
                return Future.succeededFuture();
            }
            String both = COUNTS.formatted("SELECT coalesce(sum(calls), 0)::bigint FROM "
                    + schemas.iterator().next().getString(0) + ".pg_stat_statements(false)");
            return open.query(both)
                    .execute()
                    .onSuccess(works -> query = both)
                    .otherwiseEmpty()
                    .mapEmpty();
        });
    }

    private @Nullable Reading reading(Row counts) {
        long now = clock.millis();
        long ownMisses = misses.getAsLong();
        Long calls = counts.getLong(1);
        lacksExtension = calls == null;
        Reading byTransactions = transactions.add(now, counts.getLong(0), ownMisses);
        Reading byStatements = calls == null ? null : statements.add(now, statementCount.add(calls), ownMisses);
        if (byTransactions == null) {
            return null;
        }
        double total = byTransactions.total() * Objects.requireNonNullElse(queriesPerTransaction, 1.0);
        return new Reading(Math.max(total, byStatements == null ? 0 : byStatements.total()), byTransactions.ownCalls());
    }

    private PgConnectOptions options() {
        PgConnectOptions options;
        try {
            options = PostgresUrl.parse(url.reveal());
        } catch (IllegalArgumentException e) {
            throw new Failure("The PostgreSQL URL cannot be read: " + e.getMessage() + ".");
        }
        // Ends a connection to a server that hangs, which closing would wait for.
        options.setIdleTimeout(TIMEOUT_MILLIS + 500).setIdleTimeoutUnit(TimeUnit.MILLISECONDS);
        return options.setConnectTimeout(TIMEOUT_MILLIS);
    }

    private static Failure explain(Throwable cause) {
        return cause instanceof Failure known ? known : new Failure(PostgresFailure.explain(cause));
    }
}
