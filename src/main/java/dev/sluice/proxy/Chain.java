package dev.sluice.proxy;

import dev.sluice.call.Stage;
import dev.sluice.policy.Layer;
import dev.sluice.policy.Policy;
import dev.sluice.policy.Route;
import dev.sluice.policy.Upstream;
import dev.sluice.upstream.Sender;
import jakarta.inject.Inject;
import jakarta.inject.Named;
import jakarta.inject.Singleton;
import java.util.List;

/**
 * The order of the stages, outermost first.
 *
 * <ol>
 *   <li>{@code once}: a replay spends nothing.
 *   <li>{@code cache}: nor does a hit, and a stale copy can stand in for any refusal below.
 *   <li>{@code retry}: outside the limits, so that each attempt pays.
 *   <li>{@code circuit}: an open breaker refuses before a call queues.
 *   <li>{@code headroom}, then {@code limit}: a permit lives briefly, so it is the last thing that a call waits for.
 * </ol>
 */
@Singleton
final class Chain {
    private final List<Layer> layers;
    private final Sender sender;

    @Inject
    Chain(
            @Named("once") Layer once,
            @Named("cache") Layer cache,
            @Named("retry") Layer retry,
            @Named("circuit") Layer circuit,
            @Named("headroom") Layer headroom,
            @Named("limit") Layer limit,
            Sender sender) {
        this.layers = List.of(once, cache, retry, circuit, headroom, limit);
        this.sender = sender;
    }

    void load(Policy policy) {
        layers.forEach(layer -> layer.load(policy));
        sender.load(policy);
    }

    Stage build(Upstream upstream, Route route) {
        Stage stage = sender.stage(upstream, route);
        for (int i = layers.size() - 1; i >= 0; i--) {
            stage = layers.get(i).wrap(upstream, route, stage);
        }
        return stage;
    }
}
