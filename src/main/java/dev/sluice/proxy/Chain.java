package dev.sluice.proxy;

import dev.sluice.call.Stage;
import dev.sluice.policy.Layer;
import dev.sluice.policy.Policy;
import dev.sluice.policy.Route;
import dev.sluice.policy.Upstream;
import dev.sluice.upstream.Sender;
import jakarta.enterprise.inject.Any;
import jakarta.enterprise.inject.Instance;
import jakarta.enterprise.inject.literal.NamedLiteral;
import jakarta.inject.Inject;
import jakarta.inject.Singleton;
import java.util.List;
import java.util.stream.Stream;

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
    Chain(@Any Instance<Layer> beans, Sender sender) {
        this.layers = Stream.of("once", "cache", "retry", "circuit", "headroom", "limit")
                .map(name -> beans.select(NamedLiteral.of(name)))
                .filter(Instance::isResolvable)
                .map(Instance::get)
                .toList();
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
