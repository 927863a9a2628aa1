package dev.sluice.redis;

import dev.sluice.call.Loop;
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
 * <p>Its clock leaves out the time for which the loop stood still, and it lets the loop read its sockets once more
 * before it fails anything. So a pause of this process is not blamed on the other side.
 */
final class Deadlines {
    private static final int TICKS = 8;

    private record Watched(long due, Promise<?> result) {}

    private final Loop loop;
    private final long limit;
    private final long tick;
    private final Deque<Watched> watched = new ArrayDeque<>();
    private boolean ticking;
    private long tickedAt;
    private long awake;

    Deadlines(Loop loop, long limitMillis) {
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
        watched.add(new Watched(now() + limit, result));
        work.onComplete(result::tryComplete, result::tryFail);
        return result.future();
    }

    private long now() {
        return awake + Math.min(loop.millis() - tickedAt, 2 * tick);
    }

    private void tick() {
        long beforeLastRead = awake;
        awake = now();
        tickedAt = loop.millis();
        List<Promise<?>> late = new ArrayList<>();
        Watched first;
        while ((first = watched.peek()) != null
                && (first.result.future().isComplete() || first.due <= beforeLastRead)) {
            watched.remove();
            if (!first.result.future().isComplete()) {
                late.add(first.result);
            }
        }
        ticking = first != null;
        if (first != null) {
            loop.schedule(Math.min(tick, first.due - awake), this::tick);
        }
        if (!late.isEmpty()) {
            var timeout = new TimeoutException("no reply within " + limit + " ms");
            late.forEach(result -> result.tryFail(timeout));
        }
    }
}
