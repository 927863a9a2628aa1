package dev.sluice.upstream;

import dev.sluice.call.Problem;
import dev.sluice.call.Refusal;
import io.netty.channel.EventLoop;
import io.vertx.core.Future;
import java.util.ArrayDeque;
import java.util.Deque;
import org.jspecify.annotations.Nullable;

/** One event loop's connections to one partner. A call never queues for a busy connection: it gets a new one. */
final class Pool {
    private static final int MAX_CONNECTIONS = 8192;

    private final Dialer dialer;
    private final EventLoop loop;
    // The last used is taken first, so that those which a burst left behind grow idle and close.
    private final Deque<Connection> spare = new ArrayDeque<>();
    private int connections;
    private @Nullable Future<Lane> awaited;

    Pool(Dialer dialer, EventLoop loop) {
        this.dialer = dialer;
        this.loop = loop;
    }

    /** Takes a lane; if {@code unused}, not on a connection that the partner may have closed unnoticed. */
    Future<Lane> take(boolean unused) {
        return take(unused, true);
    }

    private Future<Lane> take(boolean unused, boolean mayShare) {
        for (Connection last = spare.peekLast(); last != null; last = spare.peekLast()) {
            if (!last.fit()) {
                last.retire();
            } else if (unused && last.mayBeStale()) {
                break;
            } else {
                return last.lend();
            }
        }
        if (mayShare && awaited != null && !awaited.isComplete()) {
            return awaited.compose(ignored -> take(unused, false));
        }
        if (connections >= MAX_CONNECTIONS) {
            return Future.failedFuture(
                    new Refusal(Problem.OVERLOADED, "This replica has too many connections to the partner.", 1000));
        }
        connections++;
        Future<Lane> first = dialer.dial(loop, this)
                .onFailure(ignored -> connections--)
                .compose(connection -> {
                    connection.whenClosed(() -> connections--);
                    return connection.lend();
                });
        // A burst needs only one HTTP/2 connection, so its other calls wait for this one.
        awaited = dialer.multiplexes() ? first : null;
        return first;
    }

    void offer(Connection connection) {
        spare.addLast(connection);
    }

    void withdraw(Connection connection) {
        if (spare.peekLast() == connection) {
            spare.pollLast();
        } else {
            spare.remove(connection);
        }
    }
}
