package dev.sluice.limit;

import dev.sluice.policy.Limit;
import dev.sluice.policy.Quota;
import dev.sluice.seat.Pauses;
import dev.sluice.seat.Seat;
import io.vertx.core.json.JsonArray;
import io.vertx.core.json.JsonObject;
import java.util.Locale;

/** One upstream's part of {@code /admin/status}. */
final class LimitReport {
    private LimitReport() {}

    static JsonObject of(Gate gate, boolean singleNode) {
        Seat seat = gate.seat();
        Quota quota = gate.rules().quota();
        JsonArray limits = new JsonArray();
        for (Scope scope : gate.rules().scopes()) {
            for (Window window : scope.windows()) {
                limits.add(new JsonObject()
                        .put("limit", label(window))
                        .put("route", scope.route())
                        .put("per", scope.per() == null ? null : scope.per().text())
                        .put("count", window.count())
                        .put("window-ms", window.length())
                        .put("used", gate.usage().used(gate.usage().level(scope, window), window))
                        .put("shadow", window.shadow()));
            }
        }
        long paused = seat.pauses().remaining(Pauses.ALL);
        Seat.Mode mode = seat.mode() == Seat.Mode.SHARE && !quota.shares() ? Seat.Mode.UNAVAILABLE : seat.mode();
        return new JsonObject()
                .put("state", singleNode ? "memory" : mode.name().toLowerCase(Locale.ROOT))
                .put("share", seat.fraction())
                .put("limits", limits)
                .put("queue", JsonObject.of("waiting", gate.queued(), "max", quota.maxQueue()))
                .put("pause", paused == 0 ? null : JsonObject.of("remaining-ms", paused))
                .put("paused-keys", seat.pauses().pausedKeys())
                .put(
                        "concurrency",
                        quota.concurrency() == 0
                                ? null
                                : JsonObject.of("limit", quota.concurrency(), "in-flight", gate.inFlight()));
    }

    /** Tells a limit from the others of its upstream or route, as in {@code 10/s per header:merchant-id}. */
    static String label(Window window) {
        Limit limit = window.limit();
        return limit.rate().text()
                + (limit.per() == null ? "" : " per " + limit.per().text())
                + (window.fixed() ? " fixed" : "")
                + (window.shadow() ? " shadow" : "");
    }
}
