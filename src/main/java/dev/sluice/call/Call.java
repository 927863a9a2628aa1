package dev.sluice.call;

import io.vertx.core.Context;

/**
 * A message on its way through the stages.
 *
 * @param context the event loop on which every stage runs and answers
 * @param waitUntil the {@link Clock#millis} at which the call's {@code max-wait} ends
 * @param permit what the sender must spend before it writes
 * @param miss whether the cache sends this call to load or refresh an entry, so that it spends headroom
 */
public record Call(
        String id,
        Message message,
        Context context,
        Priority priority,
        long waitUntil,
        Presence presence,
        Permit permit,
        boolean miss,
        Trace trace) {

    /** This call, made to run to its end even if the caller leaves. */
    public Call detached() {
        return new Call(id, message, context, priority, waitUntil, new Presence(), permit, miss, trace);
    }

    /** This call, needing {@code next} as well as the permit that it has. */
    public Call needing(Permit next) {
        return new Call(id, message, context, priority, waitUntil, presence, permit.and(next), miss, trace);
    }

    public Call withMessage(Message other) {
        return new Call(id, other, context, priority, waitUntil, presence, permit, miss, trace);
    }
}
