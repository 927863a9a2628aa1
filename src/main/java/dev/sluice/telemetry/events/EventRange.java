package dev.sluice.telemetry.events;

import org.jspecify.annotations.Nullable;

/**
 * Which events to read: those between two ids, neither included. With {@code after} they come oldest first, to follow
 * the log; without it newest first, to look back.
 */
public record EventRange(@Nullable EventId after, @Nullable EventId before, int limit, EventFilter filter) {

    boolean forward() {
        return after != null;
    }

    /** The part of this range that a reader at {@code id} has yet to read. */
    EventRange past(EventId id) {
        return forward() ? new EventRange(id, before, limit, filter) : new EventRange(null, id, limit, filter);
    }

    boolean contains(EventId id) {
        return (after == null || id.compareTo(after) > 0) && (before == null || id.compareTo(before) < 0);
    }
}
