package dev.sluice.postgres;

import dev.sluice.core.Loop;
import io.vertx.core.AsyncResult;
import io.vertx.core.Future;
import io.vertx.core.Promise;
import io.vertx.core.Vertx;
import io.vertx.pgclient.PgConnectOptions;
import io.vertx.pgclient.PgConnection;
import io.vertx.sqlclient.SqlClient;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.concurrent.TimeoutException;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * A few connections, each with one statement at a time. Unlike the client's own pool, it gives up a connection whose
 * statement is overdue, so that a frozen server or a dead path cannot hold them all.
 */
final class PostgresPool {
    private static final int MOST_WAITING = 1000;

    /** Also ends a connection to a server that hangs, which closing would wait for. */
    private static final int IDLE_SECONDS = 30;

    private final Vertx vertx;
    private final Loop loop;
    private final PgConnectOptions options;
    private final int size;
    private final long timeoutMillis;
    private final Deque<PgConnection> idle = new ArrayDeque<>();
    private final Deque<Work<?>> waiting = new ArrayDeque<>();
    private int busy;

    PostgresPool(Vertx vertx, Loop loop, PgConnectOptions options, int size, long timeoutMillis) {
        this.vertx = vertx;
        this.loop = loop;
        this.size = size;
        this.timeoutMillis = timeoutMillis;
        // Behind PgBouncer each exchange may reach another session, so a statement is parsed in the one that runs it.
        this.options = new PgConnectOptions(options).setUseLayer7Proxy(true).setPipeliningLimit(1);
        this.options.setIdleTimeout(IDLE_SECONDS).setConnectTimeout((int) timeoutMillis);
    }

    /** Ends within the timeout, and fails only with a {@link PostgresFailure}. */
    <T> Future<T> run(Function<SqlClient, Future<T>> statements) {
        if (waiting.size() >= MOST_WAITING) {
            return Future.failedFuture(new PostgresFailure("Too many statements wait for PostgreSQL.", false));
        }
        Work<T> work = new Work<>(statements);
        Runnable cancel = loop.schedule(timeoutMillis, () -> work.end(Future.failedFuture(new TimeoutException())));
        work.result.future().onComplete(ignored -> cancel.run());
        waiting.add(work);
        startNext();
        return work.result.future().map(Function.identity());
    }

    void closeIdle() {
        List<PgConnection> open = List.copyOf(idle);
        idle.clear();
        open.forEach(PgConnection::close);
    }

    private void startNext() {
        while (busy < size && !waiting.isEmpty()) {
            waiting.remove().start();
        }
    }

    private Future<PgConnection> connect() {
        return Future.succeededFuture()
                .compose(ignored -> PgConnection.connect(vertx, options))
                .onSuccess(open -> open.noticeHandler(notice -> {})
                        .exceptionHandler(failure -> {})
                        .closeHandler(closed -> idle.remove(open)));
    }

    private final class Work<T> {
        private final Function<SqlClient, Future<T>> statements;
        private final Promise<T> result = Promise.promise();
        private @Nullable PgConnection connection;
        private boolean started;

        Work(Function<SqlClient, Future<T>> statements) {
            this.statements = statements;
        }

        void start() {
            started = true;
            busy++;
            (idle.isEmpty() ? connect() : Future.succeededFuture(idle.pop()))
                    .compose(open -> {
                        if (result.future().isComplete()) {
                            return open.close().<T>mapEmpty();
                        }
                        connection = open;
                        return statements.apply(open);
                    })
                    .onComplete(this::end);
        }

        void end(AsyncResult<T> outcome) {
            if (result.future().isComplete()) {
                return;
            }
            if (started) {
                busy--;
            } else {
                waiting.remove(this);
            }
            if (outcome.succeeded()) {
                idle.push(Objects.requireNonNull(connection));
                result.complete(outcome.result());
            } else {
                Optional.ofNullable(connection).ifPresent(PgConnection::close);
                result.fail(PostgresFailure.of(outcome.cause(), connection != null));
            }
            startNext();
        }
    }
}
