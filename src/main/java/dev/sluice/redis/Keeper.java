package dev.sluice.redis;

import io.vertx.core.Future;

/** Remembers what this replica stored in the state Redis, and puts it back. */
@FunctionalInterface
public interface Keeper {

    /**
     * Called on the coordinator after every reconnection, and again until it succeeds. It must be idempotent, and
     * writes through the {@link Link}: after a loss, no replica's claim runs until it has succeeded.
     *
     * @param lost whether Redis may have lost what it had confirmed
     */
    Future<Void> writeBack(String upstream, boolean lost);
}
