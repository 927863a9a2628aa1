package dev.sluice.telemetry.events;

import io.vertx.core.json.JsonArray;
import io.vertx.core.json.JsonObject;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** One page of the log, filled in reading order. It leaves out what the filter rejects, and folds repeats into a count. */
final class EventPage {
    /** These alternate between a few states, so their repeats fold even with others in between. */
    private static final Set<String> STATE_KINDS = Set.of("breaker", "redis", "share", "headroom");

    /** Bounds the work for an unfiltered page, which the console reads every second. */
    private static final int MAX_UNFILTERED_READS = 5000;

    private final EventRange range;
    private final List<LoggedEvent> events = new ArrayList<>();
    private @Nullable EventId lastRead;
    private int reads;
    private boolean full;

    EventPage(EventRange range) {
        this.range = range;
    }

    /** Returns false, and takes nothing, once the page is full. */
    boolean offer(LoggedEvent next) {
        full = ++reads > MAX_UNFILTERED_READS && range.filter().equals(EventFilter.ALL);
        if (!full && range.filter().accepts(next.event()) && !fold(next)) {
            full = events.size() == range.limit();
            if (!full) {
                events.add(next);
            }
        }
        if (!full) {
            lastRead = next.id();
        }
        return !full;
    }

    /** What is left of the range. */
    EventRange rest() {
        return lastRead == null ? range : range.past(lastRead);
    }

    JsonObject toJson(boolean partial) {
        return new JsonObject()
                .put(
                        "events",
                        new JsonArray(events.stream().map(LoggedEvent::toJson).toList()))
                .put("next", full ? String.valueOf(lastRead) : null)
                .put("partial", partial);
    }

    // A folded event has the id and the place of its latest repeat, so a follower's cursor moves past all of them.
    private boolean fold(LoggedEvent next) {
        int index = indexOfRepeat(next);
        if (index < 0) {
            return false;
        }
        LoggedEvent listed = events.get(index);
        Event both = listed.event().plus(next.event());
        if (range.forward()) {
            events.remove(index);
            events.add(new LoggedEvent(next.id(), next.replica(), both));
        } else {
            events.set(index, new LoggedEvent(listed.id(), listed.replica(), both));
        }
        return true;
    }

    private int indexOfRepeat(LoggedEvent next) {
        Event event = next.event();
        for (int i = events.size() - 1; i >= 0; i--) {
            Event listed = events.get(i).event();
            if (!events.get(i).replica().equals(next.replica())
                    || !Objects.equals(
                            listed.subject().upstream(), event.subject().upstream())) {
                continue;
            }
            if (listed.subject().equals(event.subject())) {
                long gap = Math.max(event.firstTime() - listed.time(), listed.firstTime() - event.time());
                return gap <= RepeatThrottle.QUIET_MILLIS ? i : -1;
            }
            if (!STATE_KINDS.contains(event.subject().kind())
                    && !STATE_KINDS.contains(listed.subject().kind())) {
                return -1;
            }
        }
        return -1;
    }
}
