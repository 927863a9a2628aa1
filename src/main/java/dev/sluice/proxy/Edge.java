package dev.sluice.proxy;

import dev.sluice.call.BufferBudget;
import dev.sluice.call.CallObserver;
import dev.sluice.policy.Policy;
import dev.sluice.policy.Units;
import io.micrometer.core.instrument.Gauge;
import io.micrometer.core.instrument.MeterRegistry;
import jakarta.enterprise.inject.Instance;
import jakarta.enterprise.inject.Produces;
import jakarta.inject.Inject;
import jakarta.inject.Singleton;
import java.util.List;
import java.util.Objects;
import org.eclipse.microprofile.config.inject.ConfigProperty;
import org.jspecify.annotations.Nullable;

/** What the event loops of the proxy port share. */
@Singleton
final class Edge {
    private final Chain chain;
    private final CallMeters meters;
    private final BufferBudget budget;
    private final List<CallObserver> observers;
    private final long callerTimeoutMillis;
    private volatile @Nullable Routing routing;
    private volatile boolean draining;
    private volatile boolean closed;

    @Inject
    Edge(
            Chain chain,
            CallMeters meters,
            BufferBudget budget,
            Instance<CallObserver> observers,
            @ConfigProperty(name = "sluice.caller-timeout", defaultValue = "30s") String callerTimeout) {
        this.chain = chain;
        this.meters = meters;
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

    /** Called on the coordinator. */
    void load(Policy policy) {
        routing = new Routing(policy, chain, meters);
    }

    Routing routing() {
        return Objects.requireNonNull(routing);
    }

    RouteMeters unrouted() {
        return meters.unrouted();
    }

    List<CallObserver> observers() {
        return observers;
    }

    long callerTimeoutMillis() {
        return callerTimeoutMillis;
    }

    /** Turns unready, and closes each connection after its next answer. */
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
