package dev.sluice.status;

import io.vertx.core.json.JsonObject;

/** The two links to Redis. {@code oneServer} says whether both lead to the same one. */
public record RedisLinksStatus(RedisStatus state, RedisStatus cache, boolean oneServer) implements StatusPart {
    static RedisLinksStatus fromJson(LenientJson json) {
        LenientJson cache = json.object("cache");
        return new RedisLinksStatus(
                RedisStatus.fromJson(json.object("state")), RedisStatus.fromJson(cache), cache.flag("same-as-state"));
    }

    @Override
    public JsonObject toJson() {
        return JsonObject.of("state", state.toJson(), "cache", cache.toJson().put("same-as-state", oneServer));
    }
}
