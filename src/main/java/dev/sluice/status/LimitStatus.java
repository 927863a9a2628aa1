package dev.sluice.status;

import io.vertx.core.json.JsonObject;
import org.jspecify.annotations.Nullable;

/** One limit, and how much of its window all replicas have used. {@code route} is null for an upstream's own. */
public record LimitStatus(
        String limit,
        @Nullable String route,
        @Nullable String per,
        long count,
        long windowMillis,
        long used,
        boolean shadow)
        implements StatusPart {
    /** Unique among the limits of one upstream. */
    public String label() {
        return route == null ? limit : limit + " on " + route;
    }

    static LimitStatus fromJson(LenientJson json) {
        return new LimitStatus(
                json.text("limit"),
                json.optionalText("route"),
                json.optionalText("per"),
                json.whole("count"),
                json.whole("window-ms"),
                json.whole("used"),
                json.flag("shadow"));
    }

    @Override
    public JsonObject toJson() {
        return new JsonObject()
                .put("limit", limit)
                .put("route", route)
                .put("per", per)
                .put("count", count)
                .put("window-ms", windowMillis)
                .put("used", used)
                .put("shadow", shadow);
    }
}
