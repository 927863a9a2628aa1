package dev.sluice.transport.outbound;

import dev.sluice.core.Problem;
import dev.sluice.core.Refusal;
import io.netty.channel.EventLoop;
import io.vertx.core.Future;
import java.util.ArrayDeque;
import java.util.Deque;
import org.jspecify.annotations.Nullable;

/** One event loop's connections to one partner. A call never queues for a busy connection: it gets a new one. */
final class ConnectionPool {
    private static final int MAX_CONNECTIONS = 8192;

    private final PartnerConnector connector;
    private final EventLoop loop;
    // The most recently used is taken first, so that the surplus from a burst stays idle and closes.
    private final Deque<PartnerConnection> available = new ArrayDeque<>();
    private int connections;
    private @Nullable Future<PartnerStream> pendingHttp2;

    ConnectionPool(PartnerConnector connector, EventLoop loop) {
        this.connector = connector;
        this.loop = loop;
    }

    PartnerConnector connector() {
        return connector;
    }

    /** A stream for one exchange. Fails with a {@link Refusal}. */
    Future<PartnerStream> acquire(ConnectionReuse reuse) {
        if (reuse == ConnectionReuse.NONE) {
            // An attempt whose slot lapsed while it connected has left its new connection here.
            return available.stream()
                    .filter(PartnerConnection::isUntouched)
                    .findFirst()
                    .map(PartnerConnection::acquire)
                    .orElseGet(this::connect);
        }
        PartnerConnection pooled = findPooled(reuse);
        if (pooled != null) {
            return pooled.acquire();
        }
        if (pendingHttp2 == null || pendingHttp2.isComplete()) {
            return connect();
        }
        return pendingHttp2.compose(ignored -> {
            PartnerConnection shared = findPooled(reuse);
            return shared == null ? connect() : shared.acquire();
        });
    }

    void add(PartnerConnection connection) {
        available.addLast(connection);
    }

    void remove(PartnerConnection connection) {
        if (available.peekLast() == connection) {
            available.pollLast();
        } else {
            available.remove(connection);
        }
    }

    private @Nullable PartnerConnection findPooled(ConnectionReuse reuse) {
        while (!available.isEmpty()) {
            PartnerConnection newest = available.getLast();
            if (!newest.isReusable()) {
                newest.retire();
            } else if (reuse == ConnectionReuse.UNSUSPECTED && newest.mayBeStale()) {
                return null;
            } else if (reuse == ConnectionReuse.ANY || !newest.isNearIdleTimeout()) {
                return newest;
            } else if (available.size() > 1) {
                newest.retire();
            } else {
                // The oldest stays open, because how long it lasts confirms or corrects the estimate.
                connector.idleTimeout().onStillOpen(newest.idleMillis());
                return newest.isNearIdleTimeout() ? null : newest;
            }
        }
        return null;
    }

    private Future<PartnerStream> connect() {
        if (connections >= MAX_CONNECTIONS) {
            return Future.failedFuture(
                    new Refusal(Problem.OVERLOADED, "This replica has too many connections to the partner.", 1000));
        }
        connections++;
        Future<PartnerStream> first = connector
                .connect(loop, this)
                .onFailure(ignored -> connections--)
                .compose(connection -> {
                    connection.onClose(() -> connections--);
                    return connection.acquire();
                });
        // A burst needs only one HTTP/2 connection, so its other calls wait for this one.
        pendingHttp2 = connector.usesHttp2() ? first : null;
        return first;
    }
}
