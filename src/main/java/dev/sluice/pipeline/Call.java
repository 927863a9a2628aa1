package dev.sluice.pipeline;

import dev.sluice.core.Message;
import dev.sluice.core.Priority;
import io.vertx.core.Context;
import java.util.List;
import java.util.stream.Stream;

/**
 * A request on its way through the stages.
 *
 * @param context the event loop on which every stage runs and answers
 * @param waitUntil the {@link dev.sluice.core.Clock#millis} at which the call's {@code max-wait} ends
 * @param guards those of this call alone, such as its lock; each attempt acquires them before the route's
 * @param miss whether the cache sends this call to load or refresh an entry, so that it spends headroom
 */
public record Call(
        String id,
        Message message,
        Context context,
        Priority priority,
        long waitUntil,
        CallerPresence presence,
        List<Guard> guards,
        boolean miss,
        CallTrace trace) {

    /** A new call, with no guards of its own and an empty trace. */
    public static Call of(String id, Message message, Context context, Priority priority, long waitUntil) {
        return new Call(
                id, message, context, priority, waitUntil, new CallerPresence(), List.of(), false, new CallTrace());
    }

    /** This call, made to run to its end even if the caller leaves. */
    public Call detached() {
        return new Call(id, message, context, priority, waitUntil, new CallerPresence(), guards, miss, trace);
    }

    /** Whether it goes after every call of its priority that a caller waits for. */
    public boolean isDeferred() {
        return !guards.isEmpty() && guards.get(0).isDeferred();
    }

    public Call guardedBy(Guard guard) {
        List<Guard> more = Stream.concat(guards.stream(), Stream.of(guard)).toList();
        return new Call(id, message, context, priority, waitUntil, presence, more, miss, trace);
    }

    public Call asMiss() {
        return new Call(id, message, context, priority, waitUntil, presence, guards, true, trace);
    }

    public Call withMessage(Message other) {
        return new Call(id, other, context, priority, waitUntil, presence, guards, miss, trace);
    }

    public Call withWaitUntil(long other) {
        return new Call(id, message, context, priority, other, presence, guards, miss, trace);
    }
}
