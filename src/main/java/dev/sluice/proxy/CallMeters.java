package dev.sluice.proxy;

import dev.sluice.policy.Policy;
import dev.sluice.policy.Route;
import dev.sluice.policy.Upstream;
import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.Tags;
import jakarta.inject.Inject;
import jakarta.inject.Singleton;
import java.util.HashMap;
import java.util.HashSet;
import java.util.Map;
import java.util.Set;

/** Keeps each route's meters through reloads, and removes those of a route that has gone. */
@Singleton
final class CallMeters {
    private final MeterRegistry registry;
    private final Map<Tags, RouteMeters> routes = new HashMap<>();
    private final RouteMeters unrouted;

    @Inject
    CallMeters(MeterRegistry registry) {
        this.registry = registry;
        this.unrouted = new RouteMeters(registry, Tags.of("upstream", "", "route", ""));
    }

    void load(Policy policy) {
        Set<Tags> kept = new HashSet<>();
        for (Upstream upstream : policy.upstreams().values()) {
            upstream.allRoutes().forEach(route -> kept.add(tags(upstream, route)));
        }
        routes.forEach((tags, meters) -> {
            if (!kept.contains(tags)) {
                meters.remove();
            }
        });
        routes.keySet().retainAll(kept);
    }

    RouteMeters of(Upstream upstream, Route route) {
        return routes.computeIfAbsent(tags(upstream, route), tags -> new RouteMeters(registry, tags));
    }

    /** Counts the calls that were refused before they had a route. */
    RouteMeters unrouted() {
        return unrouted;
    }

    private static Tags tags(Upstream upstream, Route route) {
        return Tags.of("upstream", upstream.name(), "route", route.name());
    }
}
