package dev.sluice.pipeline;

import dev.sluice.core.Message;
import io.vertx.core.Future;

/** Sends the calls that Sluice makes on its own behalf. On the coordinator. */
@FunctionalInterface
public interface OwnCalls {
    /**
     * Makes one attempt at low priority, under the limits and pauses of the route that {@code request} matches. It
     * passes no stage, and no breaker, so that a failing look-up never stops live calls.
     *
     * @param guard acquired before the route's
     */
    Future<AttemptResult> send(String upstream, Message request, Guard guard);
}
