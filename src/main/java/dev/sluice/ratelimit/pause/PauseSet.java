package dev.sluice.ratelimit.pause;

import io.vertx.core.json.JsonArray;
import io.vertx.core.json.JsonObject;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.function.BiConsumer;
import java.util.stream.Stream;

/**
 * An upstream's pauses, in Redis's time. Sets merge in any order, so a replica that was cut off can add its own.
 *
 * @param resumedAt pauses that began before this are void
 */
record PauseSet(Map<String, Pause> pauses, long resumedAt) {
    static final PauseSet EMPTY = new PauseSet(Map.of(), 0);
    static final String WHOLE_UPSTREAM = "*";
    static final int MAX_KEYS = 1024;
    static final String FIELD = "pauses";
    private static final String RESUMED_AT = "resumed-at";

    record Pause(long at, long until) {
        Pause longer(Pause other) {
            return other.until > until || (other.until == until && other.at > at) ? other : this;
        }
    }

    static PauseSet read(JsonObject fields) {
        Map<String, Pause> pauses = new HashMap<>();
        for (var entry : fields.getJsonObject(FIELD, new JsonObject())) {
            JsonArray times = (JsonArray) entry.getValue();
            pauses.put(entry.getKey(), new Pause(times.getLong(0), times.getLong(1)));
        }
        return new PauseSet(Map.copyOf(pauses), fields.getLong(RESUMED_AT, 0L));
    }

    void write(BiConsumer<String, Object> fields) {
        JsonObject json = new JsonObject();
        pauses.forEach((key, pause) -> json.put(key, JsonArray.of(pause.at, pause.until)));
        fields.accept(FIELD, json);
        fields.accept(RESUMED_AT, resumedAt);
    }

    /** The pauses of both sets that still hold. More keys than fit pause the whole upstream until the extra ones end. */
    PauseSet merge(PauseSet other, long now) {
        if (pauses.isEmpty() && other.pauses.isEmpty()) {
            return resumedAt >= other.resumedAt ? this : other;
        }
        long resumed = Math.max(resumedAt, other.resumedAt);
        Map<String, Pause> all = new HashMap<>();
        Stream.concat(pauses.entrySet().stream(), other.pauses.entrySet().stream())
                .filter(entry -> entry.getValue().at > resumed && entry.getValue().until > now)
                .forEach(entry -> all.merge(entry.getKey(), entry.getValue(), Pause::longer));
        if (all.size() > MAX_KEYS) {
            List<String> soonest = all.keySet().stream()
                    .filter(key -> !key.equals(WHOLE_UPSTREAM))
                    .sorted(Comparator.comparingLong(key -> Objects.requireNonNull(all.get(key)).until))
                    .limit(all.size() - MAX_KEYS + 1L)
                    .toList();
            soonest.forEach(key -> all.merge(WHOLE_UPSTREAM, Objects.requireNonNull(all.remove(key)), Pause::longer));
        }
        return new PauseSet(Map.copyOf(all), resumed);
    }
}
