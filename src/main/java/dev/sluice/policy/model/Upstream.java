package dev.sluice.policy.model;

import java.util.List;
import java.util.Objects;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * One partner.
 *
 * @param defaults the upstream's own settings, as the route of calls that match no other
 */
public record Upstream(
        String name,
        Endpoint endpoint,
        InboundSettings inbound,
        Quota quota,
        List<PauseRule> pauseOn,
        AccountHeaders accountHeaders,
        long maxBody,
        @Nullable HeadroomSettings headroom,
        List<Route> routes,
        Route defaults,
        boolean passesUnmatched) {

    /** The route of calls that match no other; null under {@code unmatched: refuse}. */
    public @Nullable Route fallback() {
        return passesUnmatched ? defaults : null;
    }

    /** The name of the upstream that holds its limits: its own, or the one in {@code limits-of}. */
    public String limitsOwner() {
        return Objects.requireNonNullElse(quota.limitsOf(), name);
    }

    /** The listed routes, then the fallback. */
    public List<Route> allRoutes() {
        return Stream.concat(routes.stream(), Stream.ofNullable(fallback())).toList();
    }
}
