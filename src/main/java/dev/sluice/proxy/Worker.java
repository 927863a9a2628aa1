package dev.sluice.proxy;

import io.vertx.core.Future;
import io.vertx.core.Promise;
import io.vertx.core.impl.ContextInternal;
import java.util.HashSet;
import java.util.HexFormat;
import java.util.List;
import java.util.Set;
import java.util.UUID;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicLong;

/** One event loop's part of the proxy. Only that loop changes it; the drain reads its counts. */
final class Worker {
    private final Edge edge;
    private final ContextInternal context;
    private final Set<CallerConnection> connections = new HashSet<>();
    private final AtomicInteger unfinished = new AtomicInteger();
    private final AtomicLong arrivals = new AtomicLong();
    private final String idPrefix = HexFormat.of().toHexDigits(UUID.randomUUID().getLeastSignificantBits()) + "-";

    Worker(Edge edge, ContextInternal context) {
        this.edge = edge;
        this.context = context;
    }

    Edge edge() {
        return edge;
    }

    ContextInternal context() {
        return context;
    }

    Set<CallerConnection> connections() {
        return connections;
    }

    String nextId() {
        return idPrefix.concat(Long.toHexString(arrivals.incrementAndGet()));
    }

    /** How many requests have begun. */
    long arrivals() {
        return arrivals.get();
    }

    /** A call counts once while it has a caller to answer, and once while it is in the stages: either can end first. */
    void opened() {
        unfinished.incrementAndGet();
    }

    void closed() {
        unfinished.decrementAndGet();
    }

    boolean busy() {
        return unfinished.get() > 0;
    }

    /** Tells each caller that is still waiting what is known of its call, and closes every connection. */
    Future<Void> abandon() {
        Promise<Void> done = Promise.promise();
        context.runOnContext(ignored -> {
            List.copyOf(connections).forEach(CallerConnection::abandon);
            done.complete();
        });
        return done.future();
    }
}
