package dev.sluice.headroom;

import dev.sluice.cluster.Fleet;
import dev.sluice.core.Events;
import dev.sluice.core.Loop;
import dev.sluice.core.PolicyChange;
import dev.sluice.headroom.probe.LoadProbe;
import dev.sluice.headroom.probe.PostgresProbe;
import dev.sluice.headroom.probe.PrometheusProbe;
import dev.sluice.pipeline.Guard;
import dev.sluice.policy.model.HeadroomSettings;
import dev.sluice.policy.model.Route;
import dev.sluice.policy.model.Upstream;
import dev.sluice.status.HeadroomStatus;
import io.micrometer.core.instrument.FunctionCounter;
import io.micrometer.core.instrument.Gauge;
import io.micrometer.core.instrument.Meter;
import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.Tags;
import io.vertx.core.Vertx;
import java.util.List;
import java.util.function.Function;
import java.util.function.LongSupplier;
import java.util.function.ToDoubleFunction;
import org.jspecify.annotations.Nullable;

/** One upstream's budget of cache misses and its meters, which outlive reloads. On the coordinator. */
public final class UpstreamHeadroom {
    private final String upstream;
    private final Vertx vertx;
    private final Loop loop;
    private final Fleet fleet;
    private final Events events;
    private final MeterRegistry registry;

    /** Null while the upstream has no {@code headroom}. */
    private @Nullable MissBudget current;

    private List<Meter> meters = List.of();

    public UpstreamHeadroom(
            String upstream, Vertx vertx, Loop loop, Fleet fleet, Events events, MeterRegistry registry) {
        this.upstream = upstream;
        this.vertx = vertx;
        this.loop = loop;
        this.fleet = fleet;
        this.events = events;
        this.registry = registry;
    }

    /** Gives each route's guard, if it has one. */
    public Function<Route, List<Guard>> prepare(Upstream settings, PolicyChange change) {
        HeadroomSettings headroom = settings.headroom();
        if (headroom == null) {
            change.onCommit(this::close);
            return route -> List.of();
        }
        MissBudget budget = current != null ? current : new MissBudget(upstream, loop, fleet, events, this::probe);
        budget.prepare(headroom, change);
        change.onCommit(() -> {
            if (current == null) {
                current = budget;
                meters = register(budget);
            }
        });
        return route -> route.cache() == null ? List.of() : List.of(new HeadroomGuard(loop, budget.limiter()));
    }

    public @Nullable HeadroomStatus report() {
        return current == null ? null : current.report();
    }

    public void close() {
        if (current != null) {
            current.close();
        }
        current = null;
        meters.forEach(registry::remove);
        meters = List.of();
    }

    private List<Meter> register(MissBudget budget) {
        Tags tags = Tags.of("upstream", upstream);
        return List.of(
                gauge("budget", "Cache misses a second that all replicas may send", tags, budget, MissBudget::total),
                gauge("share", "Cache misses a second that this replica may send", tags, budget, MissBudget::share),
                gauge("load", "The database's queries a second, less Sluice's misses", tags, budget, MissBudget::load),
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
                        it -> it.limiter().usage().inFlight()),
                counter(
                        "spent",
                        "Misses, retries and refreshes that were sent",
                        tags,
                        budget,
                        it -> it.limiter().spent()),
                counter(
                        "refused",
                        "Misses that found no headroom",
                        tags,
                        budget,
                        it -> it.limiter().usage().refused()));
    }

    private @Nullable LoadProbe probe(HeadroomSettings.Load load, LongSupplier misses) {
        if (load instanceof HeadroomSettings.Postgres postgres) {
            return new PostgresProbe(vertx, loop, postgres, misses);
        }
        return load instanceof HeadroomSettings.Prometheus source
                ? new PrometheusProbe(vertx, loop, source, misses)
                : null;
    }

    private Meter gauge(
            String name, String description, Tags tags, MissBudget budget, ToDoubleFunction<MissBudget> value) {
        return Gauge.builder("sluice.headroom." + name, budget, value)
                .description(description)
                .tags(tags)
                .register(registry);
    }

    private Meter counter(
            String name, String description, Tags tags, MissBudget budget, ToDoubleFunction<MissBudget> value) {
        return FunctionCounter.builder("sluice.headroom." + name, budget, value)
                .description(description)
                .tags(tags)
                .register(registry);
    }
}
