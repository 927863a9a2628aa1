package dev.sluice.runtime;

import dev.sluice.core.BufferBudget;
import dev.sluice.idempotency.RecordStorage;
import dev.sluice.idempotency.deferred.DeferredHost;
import dev.sluice.pipeline.CallObserver;
import dev.sluice.pipeline.PartnerTransport;
import dev.sluice.policy.model.Endpoint;
import dev.sluice.transport.netty.EventLoops;
import dev.sluice.transport.outbound.PartnerClient;
import io.quarkus.arc.All;
import io.vertx.core.Context;
import io.vertx.core.Vertx;
import jakarta.inject.Singleton;
import java.net.URI;
import java.security.SecureRandom;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.random.RandomGenerator;
import org.jspecify.annotations.Nullable;

/** Gives deferred calls an event loop, connections and random numbers. Each is made on the coordinator, when first needed. */
@Singleton
final class ProcessDeferredHost implements DeferredHost {
    private static final Duration CONNECT_TIMEOUT = Duration.ofSeconds(5);

    private final Vertx vertx;
    private final BufferBudget buffers;
    private final RecordStorage storage;
    private final List<CallObserver> observers;
    private volatile @Nullable Context context;
    private @Nullable SecureRandom random;

    ProcessDeferredHost(Vertx vertx, BufferBudget buffers, RecordStorage storage, @All List<CallObserver> observers) {
        this.vertx = vertx;
        this.buffers = buffers;
        this.storage = storage;
        this.observers = observers;
    }

    @Override
    public Context context() {
        Context made = context == null ? EventLoops.newContext(vertx) : context;
        context = made;
        return made;
    }

    @Override
    public RandomGenerator random() {
        if (random == null) {
            random = new SecureRandom();
        }
        return random;
    }

    /** The receiver is the user's own service, so none of the partner's settings apply to it. */
    @Override
    public PartnerTransport connectTo(URI origin) {
        return new PartnerClient(
                vertx,
                buffers,
                new Endpoint(
                        origin, Map.of(), CONNECT_TIMEOUT, new Endpoint.Tls(null, null, null, null), true, null, null),
                null);
    }

    @Override
    public boolean encryptsRecords() {
        return storage.encrypts();
    }

    @Override
    public CallObserver observer() {
        return (upstream, route, call, status, refusal, tookNanos) ->
                observers.forEach(observer -> observer.ended(upstream, route, call, status, refusal, tookNanos));
    }
}
