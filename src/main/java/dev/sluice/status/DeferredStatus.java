package dev.sluice.status;

import io.vertx.core.json.JsonObject;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * One upstream's deferred calls. The figures are the fleet's, so those of several replicas do not add up.
 *
 * @param perSecond how fast the backlog has lately shrunk
 * @param doneInSeconds null if nothing tells
 * @param callbacks results that are yet to be posted
 */
public record DeferredStatus(
        List<RouteBacklog> routes,
        double perSecond,
        @Nullable Double doneInSeconds,
        long callbacks) implements StatusPart {

    /** One route's calls. They are {@code stranded} if this replica's policy has no keyed route for the oldest. */
    public record RouteBacklog(String route, long waiting, long oldestSeconds, boolean stranded) implements StatusPart {
        static RouteBacklog fromJson(LenientJson json) {
            return new RouteBacklog(
                    json.text("route"), json.whole("waiting"), json.whole("oldest-seconds"), json.flag("stranded"));
        }

        @Override
        public JsonObject toJson() {
            return JsonObject.of(
                    "route", route, "waiting", waiting, "oldest-seconds", oldestSeconds, "stranded", stranded);
        }
    }

    static DeferredStatus fromJson(LenientJson json) {
        return new DeferredStatus(
                json.list("routes", RouteBacklog::fromJson),
                json.number("per-second"),
                json.optionalNumber("done-in-seconds"),
                json.whole("callbacks"));
    }

    public long waiting() {
        return routes.stream().mapToLong(RouteBacklog::waiting).sum();
    }

    public long oldestSeconds() {
        return routes.stream().mapToLong(RouteBacklog::oldestSeconds).max().orElse(0);
    }

    @Override
    public JsonObject toJson() {
        return new JsonObject()
                .put("waiting", waiting())
                .put("oldest-seconds", oldestSeconds())
                .put("per-second", perSecond)
                .put("done-in-seconds", doneInSeconds)
                .put("callbacks", callbacks)
                .put("routes", StatusPart.array(routes));
    }
}
