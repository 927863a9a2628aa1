package dev.sluice.transport.inbound;

import dev.sluice.core.BufferBudget;
import dev.sluice.pipeline.CallObserver;
import dev.sluice.policy.syntax.Units;
import dev.sluice.runtime.PolicyRuntime;
import dev.sluice.runtime.ReservedPaths;
import dev.sluice.runtime.RoutingTable;
import dev.sluice.telemetry.metrics.RouteMeters;
import io.micrometer.core.instrument.Gauge;
import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.Tags;
import jakarta.enterprise.inject.Instance;
import jakarta.enterprise.inject.Produces;
import jakarta.inject.Inject;
import jakarta.inject.Singleton;
import java.util.List;
import org.eclipse.microprofile.config.inject.ConfigProperty;

/** What the event loops of the proxy ports share. */
@Singleton
final class ProxyState {
    private final PolicyRuntime runtime;
    private final ReservedPaths reservedPaths;
    private final RouteMeters unrouted;
    private final BufferBudget budget;
    private final List<CallObserver> observers;
    private final long callerTimeoutMillis;

    private volatile boolean draining;
    private volatile boolean closed;

    @Inject
    ProxyState(
            PolicyRuntime runtime,
            ReservedPaths reservedPaths,
            MeterRegistry registry,
            BufferBudget budget,
            Instance<CallObserver> observers,
            @ConfigProperty(name = "sluice.caller-timeout", defaultValue = "30s") String callerTimeout) {
        this.runtime = runtime;
        this.reservedPaths = reservedPaths;
        this.unrouted = new RouteMeters(registry, Tags.of("upstream", "", "route", ""));
        this.budget = budget;
        this.observers = observers.stream().toList();
        this.callerTimeoutMillis = Units.duration(callerTimeout).toMillis();
    }

    @Produces
    @Singleton
    static BufferBudget budget(
            @ConfigProperty(name = "sluice.max-buffer", defaultValue = "128MiB") String max, MeterRegistry registry) {
        BufferBudget budget = new BufferBudget(Units.size(max));
        Gauge.builder("sluice.buffer.bytes", budget, BufferBudget::used)
                .description("Bytes of bodies held in memory")
                .register(registry);
        return budget;
    }

    BufferBudget budget() {
        return budget;
    }

    ReservedPaths reservedPaths() {
        return reservedPaths;
    }

    RoutingTable routing() {
        return runtime.routing();
    }

    /** Counts the calls that were refused before they had a route. */
    RouteMeters unrouted() {
        return unrouted;
    }

    List<CallObserver> observers() {
        return observers;
    }

    long callerTimeoutMillis() {
        return callerTimeoutMillis;
    }

    /** Makes the replica unready, and closes each connection after its next answer. */
    void drain() {
        draining = true;
    }

    boolean draining() {
        return draining;
    }

    /** Refuses new calls. */
    void close() {
        closed = true;
    }

    boolean closed() {
        return closed;
    }
}
