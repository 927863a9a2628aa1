package dev.sluice.status;

import io.vertx.core.json.JsonArray;
import io.vertx.core.json.JsonObject;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** A record of the status that is written as one JSON object. */
public interface StatusPart {
    JsonObject toJson();

    static @Nullable JsonObject objectOrNull(@Nullable StatusPart part) {
        return part == null ? null : part.toJson();
    }

    static JsonArray array(List<? extends StatusPart> parts) {
        return new JsonArray(parts.stream().map(StatusPart::toJson).toList());
    }

    static JsonObject countsToJson(Map<String, Long> counts) {
        return new JsonObject(new LinkedHashMap<String, Object>(counts));
    }

    static void putIfPresent(JsonObject json, String name, @Nullable StatusPart part) {
        if (part != null) {
            json.put(name, part.toJson());
        }
    }
}
