package dev.sluice.pipeline;

import io.vertx.core.Future;

/** Something whose consent each attempt needs: a breaker, a rate limit, a lock. */
@FunctionalInterface
public interface Guard {
    /**
     * Completes on the call's context, with a permit or with a {@link dev.sluice.core.Refusal}. A guard that waits must
     * bound its wait.
     */
    Future<Permit> acquire(Call call);

    /** Whether a call with this guard of its own was stored, so that no caller waits for it. */
    default boolean isDeferred() {
        return false;
    }

    /** Whether a permit that {@code earlier} gave before a reload is as good as one from this guard. */
    default boolean accepts(Guard earlier) {
        return equals(earlier);
    }
}
