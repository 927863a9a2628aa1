package dev.sluice.events;

import org.jspecify.annotations.Nullable;

/**
 * Which events to read: those between two ids, neither included. With {@code after} they come oldest first, to follow
 * the log; without it newest first, to look back.
 */
public record Page(@Nullable EventId after, @Nullable EventId before, int limit) {

    boolean forward() {
        return after != null;
    }

    boolean holds(EventId id) {
        return (after == null || id.compareTo(after) > 0) && (before == null || id.compareTo(before) < 0);
    }
}
