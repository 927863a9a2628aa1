package dev.sluice.redis.client;

import dev.sluice.core.Loop;
import io.vertx.core.Future;
import io.vertx.core.Promise;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.List;
import java.util.concurrent.TimeoutException;

/**
 * Fails work that takes too long, with one timer however much is under way.
 *
 * <p>Its clock leaves out the time for which the loop was blocked, and it lets the loop read its sockets once more
 * before it fails anything. So a pause of this process is not taken for a slow server.
 */
final class CommandDeadlines {
    private static final int TICKS = 8;

    private record Pending(long due, Promise<?> result) {}

    private final Loop loop;
    private final long limit;
    private final long tick;
    private final Deque<Pending> pending = new ArrayDeque<>();
    private boolean ticking;
    private long tickedAt;
    private long runningMillis;

    CommandDeadlines(Loop loop, long limitMillis) {
        this.loop = loop;
        this.limit = limitMillis;
        this.tick = Math.max(1, limitMillis / TICKS);
    }

    /** The result of {@code work}, or a {@link TimeoutException}. */
    <T> Future<T> watch(Future<T> work) {
        if (!ticking) {
            ticking = true;
            tickedAt = loop.millis();
            loop.schedule(tick, this::tick);
        }
        Promise<T> result = Promise.promise();
        pending.add(new Pending(now() + limit, result));
        work.onComplete(result::tryComplete, result::tryFail);
        return result.future();
    }

    private long now() {
        return runningMillis + Math.min(loop.millis() - tickedAt, 2 * tick);
    }

    private void tick() {
        long beforeLastRead = runningMillis;
        runningMillis = now();
        tickedAt = loop.millis();
        List<Promise<?>> late = new ArrayList<>();
        Pending first;
        while ((first = pending.peek()) != null
                && (first.result.future().isComplete() || first.due <= beforeLastRead)) {
            pending.remove();
            if (!first.result.future().isComplete()) {
                late.add(first.result);
            }
        }
        ticking = first != null;
        if (first != null) {
            loop.schedule(Math.min(tick, first.due - runningMillis), this::tick);
        }
        if (!late.isEmpty()) {
            var timeout = new TimeoutException("no reply within " + limit + " ms");
            late.forEach(result -> result.tryFail(timeout));
        }
    }
}
