package dev.sluice.status;

import io.vertx.core.json.JsonArray;
import io.vertx.core.json.JsonObject;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * The policy in force.
 *
 * @param error why the file on disk was rejected, while it is
 */
public record ConfigStatus(String hash, @Nullable String error, List<String> warnings) implements StatusPart {

    static ConfigStatus fromJson(LenientJson json) {
        return new ConfigStatus(json.text("hash"), json.optionalText("error"), json.texts("warnings"));
    }

    @Override
    public JsonObject toJson() {
        return new JsonObject().put("hash", hash).put("error", error).put("warnings", new JsonArray(warnings));
    }
}
