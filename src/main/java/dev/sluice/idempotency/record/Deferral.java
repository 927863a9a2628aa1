package dev.sluice.idempotency.record;

import dev.sluice.core.Priority;
import io.vertx.core.json.JsonObject;
import java.time.Duration;
import org.jspecify.annotations.Nullable;

/**
 * What is recorded of a deferred call from its acceptance until its record expires. Times are the store's.
 *
 * @param token the part of the call's id that cannot be guessed
 * @param callbackKey the key as it was sent, if the result is to be posted
 * @param order the call's {@link DuePlace#order}, which is when it was accepted
 * @param deadline after this it is no longer sent
 */
public record Deferral(
        String token,
        String route,
        @Nullable String caller,
        @Nullable String callbackKey,
        Priority priority,
        long order,
        long deadline) {

    /** A result is kept this long for its callback, which is tried for a day. */
    public static final long REPORTED_WITHIN_MILLIS = Duration.ofHours(25).toMillis();

    public static @Nullable Deferral in(RecordFacts facts) {
        // Most records have none, and need not be parsed to show it.
        if (!facts.json().contains(Fact.DEFERRAL.storedName())) {
            return null;
        }
        JsonObject json = facts.object(Fact.DEFERRAL);
        return json.isEmpty()
                ? null
                : new Deferral(
                        json.getString("token"),
                        json.getString("route"),
                        json.getString("caller"),
                        json.getString("key"),
                        Priority.valueOf(json.getString("priority")),
                        json.getLong("order"),
                        json.getLong("deadline"));
    }

    public JsonObject toJson() {
        return JsonObject.of(
                "token",
                token,
                "route",
                route,
                "caller",
                caller,
                "key",
                callbackKey,
                "priority",
                priority.name(),
                "order",
                order,
                "deadline",
                deadline);
    }

    public long acceptedAt() {
        return order / DuePlace.MICROS_PER_MILLI;
    }

    /** The call's place on one of its route's lists. */
    public DuePlace placeOn(String kind) {
        return new DuePlace(kind + route, order);
    }
}
