package dev.sluice.status;

import io.vertx.core.json.JsonArray;
import io.vertx.core.json.JsonObject;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * This replica's use of {@code SLUICE_RECORDS_URL}.
 *
 * @param error why it cannot use the database
 * @param needingRedis upstreams whose keyed calls still need Redis as well
 * @param behindInRedis upstreams of which Redis may lack records
 */
public record PostgresStatus(
        boolean up, @Nullable String error, String version, List<String> needingRedis, List<String> behindInRedis)
        implements StatusPart {
    static PostgresStatus fromJson(LenientJson json) {
        return new PostgresStatus(
                json.flag("up"),
                json.optionalText("error"),
                json.text("version"),
                json.texts("needing-redis"),
                json.texts("behind-in-redis"));
    }

    @Override
    public JsonObject toJson() {
        return new JsonObject()
                .put("up", up)
                .put("error", error)
                .put("version", version)
                .put("needing-redis", new JsonArray(needingRedis))
                .put("behind-in-redis", new JsonArray(behindInRedis));
    }
}
