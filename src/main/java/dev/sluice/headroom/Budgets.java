package dev.sluice.headroom;

import dev.sluice.call.Events;
import dev.sluice.call.Loop;
import dev.sluice.call.Reporter;
import dev.sluice.call.Stage;
import dev.sluice.policy.Headroom;
import dev.sluice.policy.Layer;
import dev.sluice.policy.Policy;
import dev.sluice.policy.Route;
import dev.sluice.policy.Upstream;
import dev.sluice.redis.Fleet;
import io.micrometer.core.instrument.FunctionCounter;
import io.micrometer.core.instrument.Gauge;
import io.micrometer.core.instrument.Meter;
import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.Tags;
import io.vertx.core.Vertx;
import io.vertx.core.json.JsonObject;
import jakarta.inject.Named;
import jakarta.inject.Singleton;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.LongSupplier;
import java.util.function.ToDoubleFunction;
import org.jspecify.annotations.Nullable;

/** The {@code headroom} layer: a budget of cache misses for each upstream that has a {@code headroom}. */
@Singleton
@Named("headroom")
final class Budgets implements Layer, Reporter {
    private record Kept(Budget budget, List<Meter> meters) {}

    private final Vertx vertx;
    private final Loop loop;
    private final Fleet fleet;
    private final Events events;
    private final MeterRegistry registry;
    private final Map<String, Kept> budgets = new HashMap<>();

    Budgets(Vertx vertx, Loop loop, Fleet fleet, Events events, MeterRegistry registry) {
        this.vertx = vertx;
        this.loop = loop;
        this.fleet = fleet;
        this.events = events;
        this.registry = registry;
    }

    @Override
    public void load(Policy policy) {
        Map<String, Kept> gone = new HashMap<>(budgets);
        policy.upstreams().forEach((name, upstream) -> {
            if (upstream.headroom() != null) {
                gone.remove(name);
                budgets.computeIfAbsent(name, this::create).budget().follow(upstream.headroom());
            }
        });
        gone.forEach((name, kept) -> {
            budgets.remove(name);
            kept.budget().close();
            kept.meters().forEach(registry::remove);
        });
    }

    @Override
    public Stage wrap(Upstream upstream, Route route, Stage next) {
        Kept kept = budgets.get(upstream.name());
        return kept == null || route.cache() == null
                ? next
                : new GateStage(loop, kept.budget().gate(), next);
    }

    @Override
    public JsonObject report() {
        JsonObject upstreams = new JsonObject();
        budgets.forEach((name, kept) ->
                upstreams.put(name, JsonObject.of("headroom", kept.budget().report())));
        return JsonObject.of("upstreams", upstreams);
    }

    private Kept create(String upstream) {
        Budget budget = new Budget(upstream, loop, fleet, events, this::probe);
        Tags tags = Tags.of("upstream", upstream);
        return new Kept(
                budget,
                List.of(
                        gauge(
                                "budget",
                                "Cache misses a second that all replicas may send",
                                tags,
                                budget,
                                Budget::total),
                        gauge("share", "Cache misses a second that this replica may send", tags, budget, Budget::share),
                        gauge(
                                "load",
                                "The database's queries a second, less Sluice's misses",
                                tags,
                                budget,
                                Budget::load),
                        gauge(
                                "probe.up",
                                "0 while the database's load cannot be read",
                                tags,
                                budget,
                                it -> it.probeWorks() ? 1 : 0),
                        gauge(
                                "in.flight",
                                "Misses that the origin has yet to answer",
                                tags,
                                budget,
                                it -> it.gate().use().inFlight()),
                        counter(
                                "spent",
                                "Misses, retries and refreshes that were sent",
                                tags,
                                budget,
                                it -> it.gate().spent()),
                        counter(
                                "refused",
                                "Misses that found no headroom",
                                tags,
                                budget,
                                it -> it.gate().use().refused())));
    }

    private @Nullable Probe probe(Headroom.Load load, LongSupplier misses) {
        if (load instanceof Headroom.Postgres postgres) {
            return new PostgresProbe(vertx, loop, postgres.url(), misses);
        }
        return load instanceof Headroom.Prometheus source ? new PrometheusProbe(vertx, loop, source, misses) : null;
    }

    private Meter gauge(String name, String description, Tags tags, Budget budget, ToDoubleFunction<Budget> value) {
        return Gauge.builder("sluice.headroom." + name, budget, value)
                .description(description)
                .tags(tags)
                .register(registry);
    }

    private Meter counter(String name, String description, Tags tags, Budget budget, ToDoubleFunction<Budget> value) {
        return FunctionCounter.builder("sluice.headroom." + name, budget, value)
                .description(description)
                .tags(tags)
                .register(registry);
    }
}
