package dev.sluice.transport.inbound;

import io.vertx.core.Context;
import io.vertx.core.Future;
import io.vertx.core.Promise;
import java.util.HashSet;
import java.util.HexFormat;
import java.util.List;
import java.util.Set;
import java.util.UUID;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicLong;

/** One event loop's part of the proxy. Only that loop changes it; the drain reads its counts. */
final class ProxyEventLoop {
    private final ProxyState state;
    private final Context context;
    private final Set<CallerConnection> connections = new HashSet<>();
    private final AtomicInteger unfinished = new AtomicInteger();
    private final AtomicLong arrivals = new AtomicLong();
    private final String idPrefix = HexFormat.of().toHexDigits(UUID.randomUUID().getLeastSignificantBits()) + "-";

    ProxyEventLoop(ProxyState state, Context context) {
        this.state = state;
        this.context = context;
    }

    ProxyState state() {
        return state;
    }

    Context context() {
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

    /** A call counts twice: until its caller is answered, and until its stages end. Either can be first. */
    void workStarted() {
        unfinished.incrementAndGet();
    }

    void workEnded() {
        unfinished.decrementAndGet();
    }

    boolean isBusy() {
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
