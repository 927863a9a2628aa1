package dev.sluice.cluster;

import dev.sluice.redis.RedisLink;
import io.vertx.core.Future;

/** Remembers what this replica stored in the state Redis, and puts it back. */
@FunctionalInterface
public interface StateRestorer {

    /**
     * Called on the coordinator before this replica first takes its seat, after every reconnection and after every
     * loss, and again until it succeeds. It must be idempotent, and writes through the {@link RedisLink}. It may take
     * seconds: meanwhile this replica runs no claim and, after a loss, neither does any other.
     *
     * @param lost whether Redis may have lost what it had confirmed
     */
    Future<Void> writeBack(String upstream, boolean lost);
}
