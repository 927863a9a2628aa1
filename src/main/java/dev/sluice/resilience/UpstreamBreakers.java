package dev.sluice.resilience;

import dev.sluice.core.Events;
import dev.sluice.core.PolicyChange;
import dev.sluice.pipeline.Guard;
import dev.sluice.policy.model.BreakerSettings;
import dev.sluice.policy.model.Route;
import dev.sluice.policy.model.Upstream;
import dev.sluice.status.BreakerStatus;
import io.micrometer.core.instrument.Counter;
import io.micrometer.core.instrument.Gauge;
import io.micrometer.core.instrument.Meter;
import io.micrometer.core.instrument.MeterRegistry;
import io.smallrye.faulttolerance.api.CircuitBreakerState;
import java.net.URI;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;

/** One upstream's breakers: its own, and one for each route that sets its own. On the coordinator. */
public final class UpstreamBreakers {
    /** A breaker keeps its state through a reload that changes none of this. The route is empty for the upstream's. */
    private record BreakerId(String route, URI url, BreakerSettings settings) {}

    private final String upstream;
    private final MeterRegistry registry;
    private final Events events;
    private final Map<BreakerId, List<Meter>> meters = new HashMap<>();
    private volatile Map<BreakerId, PartnerBreaker> breakers = Map.of();

    public UpstreamBreakers(String upstream, MeterRegistry registry, Events events) {
        this.upstream = upstream;
        this.registry = registry;
        this.events = events;
    }

    /** Gives each route's breaker by the route's name. A route under {@code breaker: off} has none. */
    public Map<String, Guard> prepare(Upstream settings, PolicyChange change) {
        Map<BreakerId, PartnerBreaker> next = new LinkedHashMap<>();
        Map<String, Guard> byRoute = new HashMap<>();
        for (Route route : settings.allRoutes()) {
            BreakerSettings breaker = route.breaker();
            if (breaker != null) {
                var id = new BreakerId(
                        breaker.ownedByRoute() ? route.name() : "",
                        settings.endpoint().url(),
                        breaker);
                byRoute.put(route.name(), next.computeIfAbsent(id, this::existingOrNew));
            }
        }
        change.onCommit(() -> replace(next));
        return byRoute;
    }

    /** Stops reporting, once the upstream has left the policy. */
    public void close() {
        replace(Map.of());
    }

    public List<BreakerStatus> report() {
        List<BreakerStatus> report = new ArrayList<>();
        breakers.forEach((id, breaker) ->
                report.add(new BreakerStatus(id.route.isEmpty() ? null : id.route, word(breaker.state()))));
        return report;
    }

    private PartnerBreaker existingOrNew(BreakerId id) {
        PartnerBreaker existing = breakers.get(id);
        return existing != null ? existing : new PartnerBreaker(id.settings, state -> changed(id, state));
    }

    // A replaced breaker's meters go first, because its successor's have the same names and tags.
    private void replace(Map<BreakerId, PartnerBreaker> next) {
        meters.forEach((id, own) -> {
            if (!next.containsKey(id)) {
                own.forEach(registry::remove);
            }
        });
        meters.keySet().retainAll(next.keySet());
        next.forEach((id, breaker) -> meters.computeIfAbsent(id, added -> List.of(openings(id), gauge(id, breaker))));
        breakers = next;
    }

    private void changed(BreakerId id, CircuitBreakerState state) {
        if (!breakers.containsKey(id)) {
            return;
        }
        if (state == CircuitBreakerState.OPEN) {
            openings(id).increment();
        }
        String whose = id.route.isEmpty() ? "The partner's breaker" : "The breaker of route " + id.route;
        events.record("breaker", upstream, whose + " is " + word(state) + ".");
    }

    private Counter openings(BreakerId id) {
        return Counter.builder("sluice.breaker.openings")
                .description("Times that a partner's breaker has opened")
                .tags("upstream", upstream, "route", id.route)
                .register(registry);
    }

    private Gauge gauge(BreakerId id, PartnerBreaker breaker) {
        return Gauge.builder("sluice.breaker.state", breaker, UpstreamBreakers::number)
                .description("A partner's breaker: 0 closed, 1 open, 2 half-open")
                .tags("upstream", upstream, "route", id.route)
                .register(registry);
    }

    private static double number(PartnerBreaker breaker) {
        return switch (breaker.state()) {
            case CLOSED -> 0;
            case OPEN -> 1;
            case HALF_OPEN -> 2;
        };
    }

    private static String word(CircuitBreakerState state) {
        return state.name().toLowerCase(Locale.ROOT).replace('_', '-');
    }

    public static boolean isBreaker(Guard guard) {
        return guard instanceof PartnerBreaker;
    }
}
