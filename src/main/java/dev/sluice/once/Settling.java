package dev.sluice.once;

import dev.sluice.call.Loop;
import dev.sluice.redis.Keys;
import dev.sluice.redis.Link;
import dev.sluice.redis.Unsettled;
import io.vertx.core.Future;
import io.vertx.redis.client.Command;
import io.vertx.redis.client.Request;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** Waits out the moment for which a Redis that answers takes no claims, as after a reconnection or a write-back. */
final class Settling {
    private static final long PATIENCE_MILLIS = 2000;
    private static final long RETRY_MILLIS = 100;

    private final Loop loop;
    private final @Nullable Link link;

    Settling(Loop loop, @Nullable Link link) {
        this.loop = loop;
        this.link = link;
    }

    /** Repeats {@code attempt} while it fails with {@link Unsettled} although Redis is there. */
    <T> Future<T> persist(String upstream, Supplier<Future<T>> attempt) {
        return persist(upstream, attempt, loop.millis() + PATIENCE_MILLIS);
    }

    private <T> Future<T> persist(String upstream, Supplier<Future<T>> attempt, long until) {
        return attempt.get().recover(failure -> {
            if (link == null || !(failure instanceof Unsettled) || loop.millis() >= until) {
                return Future.failedFuture(failure);
            }
            // The key leads to the upstream's own node of a Cluster.
            return link.send(Request.cmd(Command.EXISTS).arg(Keys.of(upstream, "once-running")))
                    .compose(
                            there -> Future.<Void>future(paused -> loop.schedule(RETRY_MILLIS, paused::complete))
                                    .compose(paused -> persist(upstream, attempt, until)),
                            away -> Future.failedFuture(failure));
        });
    }
}
