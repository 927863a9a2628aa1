package dev.sluice.status;

import io.vertx.core.json.JsonObject;

/** The cache in this replica's memory (L1). */
public record LocalCacheStatus(long bytes, long maxBytes, long entries) implements StatusPart {

    static LocalCacheStatus fromJson(LenientJson json) {
        return new LocalCacheStatus(json.whole("l1-bytes"), json.whole("l1-max-bytes"), json.whole("l1-entries"));
    }

    @Override
    public JsonObject toJson() {
        return new JsonObject()
                .put("l1-bytes", bytes)
                .put("l1-max-bytes", maxBytes)
                .put("l1-entries", entries);
    }
}
