package dev.sluice.upstream;

import dev.sluice.call.Problem;
import dev.sluice.call.Refusal;
import io.netty.channel.EventLoop;
import io.vertx.core.Future;
import java.util.ArrayDeque;
import java.util.Deque;

/** One event loop's connections to one partner. A call never queues for another's connection: it gets a new one. */
final class Pool {
    private static final int MAX_CONNECTIONS = 8192;

    private final Dialer dialer;
    private final EventLoop loop;
    // The last used is taken first, so that those which a burst left behind grow idle and close.
    private final Deque<Connection> spare = new ArrayDeque<>();
    private int connections;

    Pool(Dialer dialer, EventLoop loop) {
        this.dialer = dialer;
        this.loop = loop;
    }

    /** Takes a lane; if {@code unused}, not on a connection that the partner may have closed unnoticed. */
    Future<Lane> take(boolean unused) {
        for (Connection last = spare.peekLast(); last != null; last = spare.peekLast()) {
            if (!last.fit()) {
                last.retire();
            } else if (unused && last.mayBeStale()) {
                break;
            } else {
                return last.lend();
            }
        }
        if (connections >= MAX_CONNECTIONS) {
            return Future.failedFuture(
                    new Refusal(Problem.OVERLOADED, "This replica has too many connections to the partner.", 1000));
        }
        connections++;
        return dialer.dial(loop, this).onFailure(ignored -> connections--).compose(connection -> {
            connection.whenClosed(() -> connections--);
            return connection.lend();
        });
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
