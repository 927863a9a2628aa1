package dev.sluice.status;

import io.vertx.core.json.JsonObject;
import org.jspecify.annotations.Nullable;

/** A partner's circuit breaker. {@code route} is null for the one that the whole upstream shares. */
public record BreakerStatus(@Nullable String route, String state) implements StatusPart {

    static BreakerStatus fromJson(LenientJson json) {
        return new BreakerStatus(json.optionalText("route"), json.text("state"));
    }

    @Override
    public JsonObject toJson() {
        return new JsonObject().put("route", route).put("state", state);
    }
}
