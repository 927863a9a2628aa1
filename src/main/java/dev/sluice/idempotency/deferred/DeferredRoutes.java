package dev.sluice.idempotency.deferred;

import dev.sluice.core.Message;
import dev.sluice.core.Refusal;
import dev.sluice.policy.model.Limit;
import dev.sluice.policy.model.Route;
import dev.sluice.policy.model.Upstream;
import dev.sluice.policy.route.RouteTable;
import java.util.HashMap;
import java.util.Map;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** One upstream's keyed routes under one policy. A route that no longer defers still sends the calls that it accepted. */
final class DeferredRoutes {
    /** A stored call with the route that it matches now. */
    record RoutedCall(KeyedRoute keyed, Message message) {}

    private final Upstream upstream;
    private final Map<String, KeyedRoute> byName = new HashMap<>();
    private @Nullable RouteTable table;

    DeferredRoutes(Upstream upstream) {
        this.upstream = upstream;
    }

    void add(KeyedRoute keyed) {
        byName.put(keyed.route().name(), keyed);
    }

    Upstream upstream() {
        return upstream;
    }

    @Nullable
    Route named(String name) {
        KeyedRoute keyed = byName.get(name);
        return keyed == null ? null : keyed.route();
    }

    /** Null if the request matches no keyed route. */
    @Nullable
    RoutedCall find(Message request) {
        if (table == null) {
            table = new RouteTable(upstream);
        }
        try {
            RouteTable.Found found = table.find(request.method(), request.path());
            KeyedRoute keyed = found == null ? null : byName.get(found.route().name());
            return found == null || keyed == null
                    ? null
                    : new RoutedCall(keyed, request.withVariables(found.variables()));
        } catch (Refusal ambiguous) {
            return null;
        }
    }

    /** Whether one of the route's calls may have to wait while a later one need not, for a lock or a {@code per} limit. */
    boolean waitsByValue(Route route) {
        return route.oneAtATime() != null || limits(route).anyMatch(limit -> limit.per() != null);
    }

    /** The most calls a second that the route's limits allow; infinite if none bounds them all. */
    double mostPerSecond(Route route) {
        return limits(route)
                .filter(limit -> limit.per() == null)
                .mapToDouble(limit -> limit.rate().perSecond() / route.cost())
                .min()
                .orElse(Double.POSITIVE_INFINITY);
    }

    private Stream<Limit> limits(Route route) {
        return Stream.concat(upstream.quota().limits().stream(), route.limits().stream())
                .filter(limit -> !limit.shadow());
    }
}
