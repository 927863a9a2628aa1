package dev.sluice.headroom;

import dev.sluice.call.Clock;
import dev.sluice.policy.Secret;
import io.vertx.core.Future;
import io.vertx.core.Vertx;
import io.vertx.core.net.PemTrustOptions;
import io.vertx.pgclient.PgConnectOptions;
import io.vertx.pgclient.PgConnection;
import io.vertx.pgclient.PgException;
import io.vertx.pgclient.SslMode;
import java.net.URLDecoder;
import java.nio.charset.StandardCharsets;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import java.util.function.LongSupplier;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** Reads a PostgreSQL server's transactions a second, over all its databases, through one connection. */
final class PostgresProbe implements Probe {
    private static final String QUERY =
            "SELECT sum(xact_commit + xact_rollback)::bigint FROM pg_catalog.pg_stat_database";
    private static final Pattern ROOTS = Pattern.compile("[?&]sslrootcert=([^&]+)");
    private static final int TIMEOUT_MILLIS = 3000;

    private final Vertx vertx;
    private final Clock clock;
    private final Secret url;
    private final LongSupplier misses;
    private TransactionRate rate = new TransactionRate();
    private @Nullable Future<PgConnection> connection;

    PostgresProbe(Vertx vertx, Clock clock, Secret url, LongSupplier misses) {
        this.vertx = vertx;
        this.clock = clock;
        this.url = url;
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
                .compose(open -> open.query(QUERY).execute())
                .timeout(TIMEOUT_MILLIS, TimeUnit.MILLISECONDS)
                .<@Nullable Reading>map(
                        rows -> rate.add(clock.millis(), rows.iterator().next().getLong(0), misses.getAsLong()))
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
        rate = new TransactionRate();
    }

    /** The URL means what it does to libpq: TLS where the server has it, verified only if {@code sslmode} says so. */
    private PgConnectOptions options() {
        PgConnectOptions options;
        try {
            options = PgConnectOptions.fromUri(url.reveal());
        } catch (IllegalArgumentException quotesTheUrl) {
            throw new Failure("The PostgreSQL URL cannot be read. Percent-encode the user and the password.");
        }
        if (!url.reveal().contains("sslmode=")) {
            options.setSslMode(SslMode.PREFER);
        }
        Matcher roots = ROOTS.matcher(url.reveal());
        if (roots.find()) {
            options.setPemTrustOptions(
                    new PemTrustOptions().addCertPath(URLDecoder.decode(roots.group(1), StandardCharsets.UTF_8)));
        }
        SslMode mode = options.getSslMode();
        options.setTrustAll(mode != SslMode.VERIFY_CA && mode != SslMode.VERIFY_FULL);
        options.setHostnameVerificationAlgorithm(mode == SslMode.VERIFY_FULL ? "HTTPS" : "");
        options.addProperty("application_name", "sluice");
        // Ends a connection to a server that hangs, which closing would wait for.
        options.setIdleTimeout(TIMEOUT_MILLIS + 500).setIdleTimeoutUnit(TimeUnit.MILLISECONDS);
        return options.setConnectTimeout(TIMEOUT_MILLIS);
    }

    private static Failure explain(Throwable cause) {
        if (cause instanceof Failure known) {
            return known;
        }
        if (cause instanceof PgException said) {
            return new Failure("PostgreSQL said: " + said.getErrorMessage() + ".");
        }
        // The client tells of a failed handshake only in its message.
        if (String.valueOf(cause.getMessage()).contains("SSL") || cause instanceof IllegalArgumentException) {
            return new Failure(
                    "TLS with PostgreSQL failed. Check sslmode; verify-ca and verify-full need sslrootcert.");
        }
        return new Failure(
                cause instanceof TimeoutException
                        ? "PostgreSQL did not answer in time."
                        : "PostgreSQL cannot be reached.");
    }
}
