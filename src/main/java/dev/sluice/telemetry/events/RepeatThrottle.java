package dev.sluice.telemetry.events;

import dev.sluice.telemetry.events.Event.EventSubject;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.Optional;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * Holds back an event that keeps repeating, such as a breaker's in an outage, so that it does not push the others out
 * of the log. The first few pass at once. Later ones are counted, and pass together at intervals that double up to a
 * minute. Events of one kind and upstream stay in order, so the last one in the log tells the present state.
 */
final class RepeatThrottle {
    /** An event that has not happened for this long is new again. */
    static final long QUIET_MILLIS = 120_000;

    static final int BURST = 3;
    private static final long FIRST_INTERVAL_MILLIS = 1000;
    private static final long BRIEF_INTERVAL_MILLIS = 4000;
    private static final long MAX_INTERVAL_MILLIS = 60_000;
    private static final int MAX_SUBJECTS = 1000;

    private record Topic(String kind, @Nullable String upstream) {}

    private record Occurrences(int count, long lastTime) {}

    private static final class Backlog {
        /** In the order of their last occurrence. */
        final Map<EventSubject, Event> events = new LinkedHashMap<>();

        long intervalMillis = FIRST_INTERVAL_MILLIS;
        long dueAt;
    }

    private final Consumer<Event> log;
    private final Map<EventSubject, Occurrences> recent = new LinkedHashMap<>();
    private final Map<Topic, Backlog> backlogs = new HashMap<>();

    RepeatThrottle(Consumer<Event> log) {
        this.log = log;
    }

    void add(Event event) {
        Topic topic = new Topic(event.subject().kind(), event.subject().upstream());
        if (countOccurrence(event) <= BURST) {
            Optional.ofNullable(backlogs.get(topic)).ifPresent(this::release);
            log.accept(event);
            return;
        }
        Backlog backlog = backlogs.computeIfAbsent(topic, absent -> new Backlog());
        if (backlog.events.isEmpty()) {
            backlog.dueAt = event.time() + backlog.intervalMillis;
        }
        Event earlier = backlog.events.remove(event.subject());
        backlog.events.put(event.subject(), earlier == null ? event : earlier.plus(event));
    }

    void releaseDue(long now) {
        for (Backlog backlog : backlogs.values()) {
            if (!backlog.events.isEmpty() && now >= backlog.dueAt) {
                release(backlog);
                backlog.intervalMillis = Math.min(2 * backlog.intervalMillis, MAX_INTERVAL_MILLIS);
            }
        }
        backlogs.values().removeIf(backlog -> backlog.events.isEmpty() && now - backlog.dueAt > QUIET_MILLIS);
    }

    /** For a reader. It leaves a long series alone, which an open console would otherwise write out every second. */
    void releaseBrief(long now) {
        backlogs.values().stream()
                .filter(backlog -> backlog.intervalMillis <= BRIEF_INTERVAL_MILLIS)
                .forEach(backlog -> backlog.dueAt = Math.min(backlog.dueAt, now));
        releaseDue(now);
    }

    void releaseAll() {
        backlogs.values().forEach(this::release);
    }

    private void release(Backlog backlog) {
        backlog.events.values().forEach(log);
        backlog.events.clear();
    }

    private int countOccurrence(Event event) {
        Occurrences before = recent.remove(event.subject());
        int count = before == null || event.time() - before.lastTime() > QUIET_MILLIS
                ? 1
                : Math.min(before.count(), BURST) + 1;
        recent.put(event.subject(), new Occurrences(count, event.time()));
        if (recent.size() > MAX_SUBJECTS) {
            recent.remove(recent.keySet().iterator().next());
        }
        return count;
    }
}
