package dev.sluice.upstream;

import dev.sluice.call.BufferBudget;
import dev.sluice.call.Stage;
import dev.sluice.policy.Policy;
import dev.sluice.policy.Route;
import dev.sluice.policy.Upstream;
import io.smallrye.mutiny.Uni;
import io.vertx.core.Vertx;
import jakarta.inject.Inject;
import jakarta.inject.Singleton;
import java.util.HashMap;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.atomic.AtomicReference;

/** The last stage, which writes a call to its partner. */
@Singleton
public final class Sender {
    private final Vertx vertx;
    private final BufferBudget budget;
    // A call that waited through a reload is sent with the secrets and the address that hold when it is written.
    private final Map<String, AtomicReference<Destination>> destinations = new HashMap<>();

    @Inject
    Sender(Vertx vertx, BufferBudget budget) {
        this.vertx = vertx;
        this.budget = budget;
    }

    /** Called on the coordinator for every policy, before {@link #stage}. */
    public void load(Policy policy) {
        destinations.keySet().retainAll(policy.upstreams().keySet());
        for (Upstream upstream : policy.upstreams().values()) {
            var current = destinations.computeIfAbsent(upstream.name(), name -> new AtomicReference<>());
            current.set(new Destination(vertx, upstream.endpoint(), current.get()));
        }
    }

    public Stage stage(Upstream upstream, Route route) {
        var current = Objects.requireNonNull(destinations.get(upstream.name()));
        long timeoutMillis = route.timeout().toMillis();
        return call -> Uni.createFrom()
                .emitter(result ->
                        new Exchange(call, budget, result).start(Objects.requireNonNull(current.get()), timeoutMillis));
    }
}
