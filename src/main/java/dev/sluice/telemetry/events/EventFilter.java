package dev.sluice.telemetry.events;

import java.util.Set;

/**
 * Which events a reader wants. An empty set stands for all.
 *
 * @param from the earliest time, in milliseconds since 1970
 * @param to the latest time, included
 */
public record EventFilter(Set<String> upstreams, Set<String> kinds, long from, long to) {
    public static final EventFilter ALL = new EventFilter(Set.of(), Set.of(), Long.MIN_VALUE, Long.MAX_VALUE);

    boolean accepts(Event event) {
        String upstream = event.subject().upstream();
        return (upstreams.isEmpty() || (upstream != null && upstreams.contains(upstream)))
                && (kinds.isEmpty() || kinds.contains(event.subject().kind()))
                && event.time() >= from
                && event.firstTime() <= to;
    }
}
