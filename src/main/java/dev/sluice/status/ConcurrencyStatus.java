package dev.sluice.status;

import io.vertx.core.json.JsonObject;

/** An upstream's {@code concurrency}, and the calls that count against it. */
public record ConcurrencyStatus(long limit, long inFlight) implements StatusPart {

    static ConcurrencyStatus fromJson(LenientJson json) {
        return new ConcurrencyStatus(json.whole("limit"), json.whole("in-flight"));
    }

    @Override
    public JsonObject toJson() {
        return new JsonObject().put("limit", limit).put("in-flight", inFlight);
    }
}
