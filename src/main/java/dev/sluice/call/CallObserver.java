package dev.sluice.call;

import org.jspecify.annotations.Nullable;

/** A bean that is told of every call that reached a route, on the call's context. It must be quick. */
public interface CallObserver {

    /** The call has ended with {@code status}, which is the partner's or the cache's unless it was refused. */
    void ended(String upstream, String route, Call call, int status, @Nullable Refusal refusal, long tookNanos);
}
