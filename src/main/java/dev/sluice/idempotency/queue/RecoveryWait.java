package dev.sluice.idempotency.queue;

import dev.sluice.core.Loop;
import dev.sluice.redis.RedisKeys;
import dev.sluice.redis.RedisLink;
import dev.sluice.redis.RedisNotReady;
import io.vertx.core.Future;
import io.vertx.redis.client.Command;
import io.vertx.redis.client.Request;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** Waits out the moment for which a Redis that answers takes no claims, as after a reconnection or a resharding. */
public final class RecoveryWait {
    private static final long WAIT_MILLIS = 2000;
    private static final long RETRY_MILLIS = 100;
    private static final long RESHARDING_WAIT_MILLIS = 30_000;

    private final Loop loop;
    private final @Nullable RedisLink link;

    public RecoveryWait(Loop loop, @Nullable RedisLink link) {
        this.loop = loop;
        this.link = link;
    }

    /** Repeats {@code attempt} while it fails with {@link RedisNotReady} although Redis is there. */
    public <T> Future<T> persist(String upstream, Supplier<Future<T>> attempt) {
        return persist(upstream, attempt, loop.millis() + WAIT_MILLIS);
    }

    private <T> Future<T> persist(String upstream, Supplier<Future<T>> attempt, long until) {
        return attempt.get().recover(failure -> {
            if (link == null || !(failure instanceof RedisNotReady)) {
                return Future.failedFuture(failure);
            }
            if (link.isResharding() && loop.millis() < until + RESHARDING_WAIT_MILLIS) {
                return retry(upstream, attempt, until);
            }
            if (loop.millis() >= until) {
                return Future.failedFuture(failure);
            }
            // The key leads to the upstream's own node of a Cluster.
            return link.send(Request.cmd(Command.EXISTS).arg(RedisKeys.of(upstream, "once-running")))
                    .compose(there -> retry(upstream, attempt, until), away -> Future.failedFuture(failure));
        });
    }

    private <T> Future<T> retry(String upstream, Supplier<Future<T>> attempt, long until) {
        return Future.<Void>future(paused -> loop.schedule(RETRY_MILLIS, paused::complete))
                .compose(paused -> persist(upstream, attempt, until));
    }
}
