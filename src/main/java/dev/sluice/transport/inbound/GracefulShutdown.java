package dev.sluice.transport.inbound;

import dev.sluice.cluster.Fleet;
import dev.sluice.core.Coordinator;
import dev.sluice.core.Drainable;
import dev.sluice.policy.syntax.Units;
import io.quarkus.runtime.ShutdownDelayInitiatedEvent;
import io.vertx.core.Future;
import jakarta.enterprise.event.Observes;
import jakarta.enterprise.inject.Instance;
import jakarta.inject.Inject;
import jakarta.inject.Singleton;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;
import java.util.function.BooleanSupplier;
import java.util.stream.Stream;
import org.eclipse.microprofile.config.inject.ConfigProperty;
import org.jboss.logging.Logger;

/**
 * Shuts a replica down without failing a call. A load balancer learns late that the replica is unready, so new calls
 * are served until they stop coming, for a few seconds at most. It runs on the shutdown thread, which may block.
 */
@Singleton
public final class GracefulShutdown {
    public static final String DEFAULT_TIMEOUT = "70s";

    private static final Logger LOG = Logger.getLogger(GracefulShutdown.class);
    private static final long QUIET_MILLIS = 1000;
    private static final long LATE_CALLS_MILLIS = 5000;
    /** For the last writes to Redis, even when the calls took all of the timeout. */
    private static final long FINAL_WRITES_MILLIS = 1000;

    private final ProxyServer server;
    private final ProxyState state;
    private final Coordinator coordinator;
    private final long timeoutMillis;

    @Inject
    GracefulShutdown(
            ProxyServer server,
            ProxyState state,
            Coordinator coordinator,
            @ConfigProperty(name = "sluice.drain-timeout", defaultValue = DEFAULT_TIMEOUT) String timeout) {
        this.server = server;
        this.state = state;
        this.coordinator = coordinator;
        this.timeoutMillis = Units.duration(timeout).toMillis();
    }

    void run(@Observes ShutdownDelayInitiatedEvent ignored, Instance<Drainable> drainables, Fleet fleet) {
        long deadline = coordinator.millis() + timeoutMillis;
        LOG.info("Draining");
        state.drain();
        drainables.forEach(bean -> coordinator.execute(bean::beginDrain));
        serveLateCalls(Math.min(deadline, coordinator.millis() + LATE_CALLS_MILLIS));
        state.close();
        if (!await(() -> server.loops().stream().noneMatch(ProxyEventLoop::isBusy), deadline)) {
            LOG.warn("SLUICE_DRAIN_TIMEOUT has passed with calls still under way");
        }
        server.stopListening();
        finish(server.loops().stream().map(ProxyEventLoop::abandon), 0);
        finish(drainables.stream().map(bean -> coordinator.submit(bean::drain)), deadline);
        finish(Stream.of(coordinator.submit(fleet::leave)), 0);
        LOG.info("Drained");
    }

    private void serveLateCalls(long deadline) {
        long seen;
        do {
            seen = arrivals();
            await(() -> false, Math.min(deadline, coordinator.millis() + QUIET_MILLIS));
        } while (arrivals() != seen && coordinator.millis() < deadline);
    }

    private long arrivals() {
        return server.loops().stream().mapToLong(ProxyEventLoop::arrivals).sum();
    }

    private void finish(Stream<Future<Void>> work, long deadline) {
        await(Future.join(work.toList())::isComplete, Math.max(deadline, coordinator.millis() + FINAL_WRITES_MILLIS));
    }

    private boolean await(BooleanSupplier done, long deadline) {
        while (!done.getAsBoolean() && coordinator.millis() < deadline) {
            LockSupport.parkNanos(TimeUnit.MILLISECONDS.toNanos(10));
        }
        return done.getAsBoolean();
    }
}
