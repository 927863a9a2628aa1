package dev.sluice.upstream;

import dev.sluice.call.Events;
import dev.sluice.call.Reporter;
import dev.sluice.call.Stage;
import dev.sluice.policy.Breaker;
import dev.sluice.policy.Layer;
import dev.sluice.policy.Policy;
import dev.sluice.policy.Route;
import dev.sluice.policy.Upstream;
import io.micrometer.core.instrument.Counter;
import io.micrometer.core.instrument.Gauge;
import io.micrometer.core.instrument.Meter;
import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.Tags;
import io.smallrye.faulttolerance.api.CircuitBreakerState;
import io.vertx.core.json.JsonArray;
import io.vertx.core.json.JsonObject;
import jakarta.inject.Inject;
import jakarta.inject.Named;
import jakarta.inject.Singleton;
import java.net.URI;
import java.util.HashSet;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;

/** The partners' breakers: one for an upstream, and one for each route that sets its own. */
@Singleton
@Named("circuit")
final class Circuits implements Layer, Reporter {
    /** A breaker keeps its state through a reload that changes none of this. The route is empty for an upstream's. */
    private record Key(String upstream, String route, URI url, Breaker settings) {
        static Key of(Upstream upstream, Route route, Breaker settings) {
            return new Key(
                    upstream.name(),
                    settings.ownedByRoute() ? route.name() : "",
                    upstream.endpoint().url(),
                    settings);
        }
    }

    private record Entry(Circuit circuit, List<Meter> meters) {}

    private final MeterRegistry registry;
    private final Events events;
    private final Map<Key, Entry> entries = new ConcurrentHashMap<>();

    @Inject
    Circuits(MeterRegistry registry, Events events) {
        this.registry = registry;
        this.events = events;
    }

    @Override
    public void load(Policy policy) {
        Set<Key> wanted = new HashSet<>();
        for (Upstream upstream : policy.upstreams().values()) {
            for (Route route : upstream.allRoutes()) {
                if (route.breaker() != null) {
                    wanted.add(Key.of(upstream, route, route.breaker()));
                }
            }
        }
        entries.forEach((key, entry) -> {
            if (!wanted.contains(key)) {
                entry.meters().forEach(registry::remove);
            }
        });
        entries.keySet().retainAll(wanted);
    }

    @Override
    public Stage wrap(Upstream upstream, Route route, Stage next) {
        if (route.breaker() == null) {
            return next;
        }
        Circuit circuit = entries.computeIfAbsent(Key.of(upstream, route, route.breaker()), this::create)
                .circuit();
        return call -> circuit.call(call, next);
    }

    @Override
    public JsonObject report() {
        JsonObject upstreams = new JsonObject();
        entries.forEach((key, entry) -> {
            if (!upstreams.containsKey(key.upstream())) {
                upstreams.put(key.upstream(), JsonObject.of("breakers", new JsonArray()));
            }
            upstreams
                    .getJsonObject(key.upstream())
                    .getJsonArray("breakers")
                    .add(JsonObject.of(
                            "route",
                            key.route().isEmpty() ? null : key.route(),
                            "state",
                            word(entry.circuit().state())));
        });
        return JsonObject.of("upstreams", upstreams);
    }

    private Entry create(Key key) {
        Tags tags = Tags.of("upstream", key.upstream(), "route", key.route());
        Counter opened = Counter.builder("sluice.breaker.openings")
                .description("Times that a partner's breaker has opened")
                .tags(tags)
                .register(registry);
        Circuit circuit = new Circuit(key.settings(), state -> changed(key, state, opened));
        Gauge gauge = Gauge.builder("sluice.breaker.state", circuit, Circuits::number)
                .description("A partner's breaker: 0 closed, 1 open, 2 half-open")
                .tags(tags)
                .register(registry);
        return new Entry(circuit, List.of(opened, gauge));
    }

    private void changed(Key key, CircuitBreakerState state, Counter opened) {
        if (!entries.containsKey(key)) {
            return;
        }
        if (state == CircuitBreakerState.OPEN) {
            opened.increment();
        }
        String whose = key.route().isEmpty() ? "The partner's breaker" : "The breaker of route " + key.route();
        events.record("breaker", key.upstream(), whose + " is " + word(state) + ".");
    }

    private static double number(Circuit circuit) {
        return switch (circuit.state()) {
            case CLOSED -> 0;
            case OPEN -> 1;
            case HALF_OPEN -> 2;
        };
    }

    private static String word(CircuitBreakerState state) {
        return state.name().toLowerCase(Locale.ROOT).replace('_', '-');
    }
}
