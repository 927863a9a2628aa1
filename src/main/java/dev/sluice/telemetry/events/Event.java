package dev.sluice.telemetry.events;

import dev.sluice.status.LenientJson;
import io.vertx.core.json.JsonObject;
import java.time.Instant;
import org.jspecify.annotations.Nullable;

/**
 * Something that happened on one replica, once or several times.
 *
 * @param firstTime when it first happened, in milliseconds since 1970
 * @param time when it last happened
 */
record Event(EventSubject subject, long firstTime, long time, long count) {
    /** What makes two events repeats of each other. {@code operator} is null unless a named one acted. */
    record EventSubject(
            String kind,
            @Nullable String upstream,
            String text,
            @Nullable String operator) {}

    static Event once(EventSubject subject, long time) {
        return new Event(subject, time, time, 1);
    }

    static Event fromJson(LenientJson json) {
        var subject = new EventSubject(
                json.text("kind"), json.optionalText("upstream"), json.text("text"), json.optionalText("operator"));
        long time = Instant.parse(json.text("time")).toEpochMilli();
        return json.has("first-time")
                ? new Event(subject, Instant.parse(json.text("first-time")).toEpochMilli(), time, json.whole("count"))
                : once(subject, time);
    }

    Event plus(Event repeat) {
        return new Event(
                subject, Math.min(firstTime, repeat.firstTime), Math.max(time, repeat.time), count + repeat.count);
    }

    /** The stored form, in which a single event without an operator has only the members of format v1. */
    JsonObject toJson(String replica) {
        JsonObject json = new JsonObject()
                .put("time", Instant.ofEpochMilli(time).toString())
                .put("replica", replica)
                .put("kind", subject.kind())
                .put("upstream", subject.upstream())
                .put("text", subject.text());
        if (subject.operator() != null) {
            json.put("operator", subject.operator());
        }
        return count == 1
                ? json
                : json.put("count", count)
                        .put("first-time", Instant.ofEpochMilli(firstTime).toString());
    }
}
