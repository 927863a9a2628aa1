package dev.sluice.policy;

import java.util.List;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * One partner.
 *
 * @param fallback the route of calls that match no other; null under {@code unmatched: refuse}
 */
public record Upstream(
        String name,
        Endpoint endpoint,
        Quota quota,
        List<PauseRule> pauseOn,
        long maxBody,
        @Nullable Headroom headroom,
        List<Route> routes,
        @Nullable Route fallback) {

    /** The listed routes, then the fallback. */
    public List<Route> allRoutes() {
        return Stream.concat(routes.stream(), Stream.ofNullable(fallback)).toList();
    }
}
