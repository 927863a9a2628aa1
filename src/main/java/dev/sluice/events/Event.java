package dev.sluice.events;

import io.vertx.core.json.JsonObject;
import java.time.Instant;
import org.jspecify.annotations.Nullable;

/**
 * Something that happened on one replica.
 *
 * @param number counts this process's events from 1, without gaps
 * @param time in milliseconds since 1970
 */
record Event(long number, long time, String kind, @Nullable String upstream, String text) {

    /** Its id in memory. The stream gives it another. */
    EventId id() {
        return new EventId(time, number);
    }

    JsonObject json(String replica) {
        return new JsonObject()
                .put("time", Instant.ofEpochMilli(time).toString())
                .put("replica", replica)
                .put("kind", kind)
                .put("upstream", upstream)
                .put("text", text);
    }
}
