package dev.sluice.pipeline;

import dev.sluice.core.Refusal;
import org.jspecify.annotations.Nullable;

/** A bean that is told of every call that has ended, on the call's context. It must be quick. */
public interface CallObserver {
    /** nginx's status for a call whose caller left before the answer. It is counted, never sent. */
    int CALLER_LEFT = 499;

    /** The call has ended with {@code status}, which is the partner's or the cache's unless it was refused. */
    void ended(String upstream, String route, Call call, int status, @Nullable Refusal refusal, long tookNanos);

    /** The call was refused before it had a route. {@code upstream} is null unless it named one of the policy's. */
    default void refusedUnrouted(@Nullable String upstream, Call call, Refusal refusal, long tookNanos) {}
}
