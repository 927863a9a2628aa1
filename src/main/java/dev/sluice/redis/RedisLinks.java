package dev.sluice.redis;

import io.vertx.core.Future;
import org.jspecify.annotations.Nullable;

/** This process's Redis servers. Both are null in single-node mode, and both may lead to one server. */
public interface RedisLinks {

    @Nullable
    RedisLink state();

    /** Has its own connection and breaker, so that large answers never hold up slot grants and claims. */
    @Nullable
    RedisLink cache();

    /** Whether cached answers share their memory with the state. */
    default boolean oneServer() {
        return true;
    }

    /** Completes on the coordinator once the first attempt to reach the state Redis has ended, either way. */
    Future<Void> tried();
}
