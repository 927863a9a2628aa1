package dev.sluice.runtime;

import dev.sluice.core.Drainable;
import dev.sluice.core.PolicyChange;
import dev.sluice.pipeline.CallObserver;
import dev.sluice.pipeline.OwnCalls;
import dev.sluice.policy.model.Policy;
import dev.sluice.ratelimit.UpstreamLimits;
import dev.sluice.status.ReplicaStatus;
import dev.sluice.status.StatusReporter;
import io.quarkus.arc.All;
import io.vertx.core.Future;
import jakarta.inject.Singleton;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** The policy in force, as one {@link UpstreamRuntime} for each upstream. On the coordinator, but for the routing table. */
@Singleton
public final class PolicyRuntime implements StatusReporter, Drainable {
    private final SharedServices services;
    private final OwnCalls ownCalls;
    private Map<String, UpstreamRuntime> upstreams = Map.of();

    /** The limits of an upstream that has left the policy stay for a while: for its last calls, and in case it returns. */
    private final Map<String, UpstreamLimits> retiring = new HashMap<>();

    private volatile @Nullable RoutingTable routing;

    PolicyRuntime(SharedServices services, @All List<CallObserver> observers) {
        this.services = services;
        this.ownCalls = new OwnCallSender(services.coordinator(), this::routing, observers);
    }

    /** Builds all that {@code policy} needs, and may throw. No call is affected until {@code change} is committed. */
    public void prepare(Policy policy, PolicyChange change) {
        Map<String, UpstreamRuntime> next = new LinkedHashMap<>();
        Map<String, UpstreamRoutes> routes = new HashMap<>();
        policy.upstreams().keySet().forEach(name -> next.put(name, existingOrNew(name, change)));
        var limitGuards = UpstreamLimits.prepare(
                policy, name -> Objects.requireNonNull(next.get(name)).limits(), change);
        policy.upstreams().forEach((name, upstream) -> {
            UpstreamRuntime runtime = Objects.requireNonNull(next.get(name));
            routes.put(name, runtime.prepare(policy, upstream, Objects.requireNonNull(limitGuards.get(name)), change));
        });
        RoutingTable table = new RoutingTable(policy, routes);
        change.onCommit(() -> {
            upstreams.forEach((name, runtime) -> {
                if (!next.containsKey(name)) {
                    runtime.close();
                    retiring.put(name, runtime.limits());
                    closeWhenIdle(name, runtime.limits());
                }
            });
            retiring.keySet().removeAll(next.keySet());
            upstreams = next;
            routing = table;
        });
    }

    /** Any thread may ask, once the first policy is in force. */
    public RoutingTable routing() {
        return Objects.requireNonNull(routing);
    }

    /** Null unless the policy in force has that upstream. */
    public @Nullable UpstreamRuntime upstream(String name) {
        return upstreams.get(name);
    }

    @Override
    public void report(ReplicaStatus.Builder status) {
        upstreams.values().forEach(runtime -> runtime.report(status));
    }

    @Override
    public void beginDrain() {
        upstreams.values().forEach(runtime -> runtime.keys().stopOwnWork());
    }

    @Override
    public Future<Void> drain() {
        return Future.join(upstreams.values().stream()
                        .map(runtime -> runtime.keys().drain())
                        .toList())
                .mapEmpty();
    }

    private UpstreamRuntime existingOrNew(String name, PolicyChange change) {
        UpstreamRuntime existing = upstreams.get(name);
        if (existing != null) {
            return existing;
        }
        UpstreamLimits limits = Objects.requireNonNullElseGet(
                retiring.get(name),
                () -> new UpstreamLimits(
                        name,
                        services.coordinator(),
                        services.links(),
                        services.seats(),
                        services.events(),
                        services.registry()));
        UpstreamRuntime added = new UpstreamRuntime(name, services, limits, ownCalls);
        change.onAbort(added::close);
        return added;
    }

    private void closeWhenIdle(String name, UpstreamLimits limits) {
        services.coordinator().schedule(limits.longestCallMillis(), () -> {
            if (limits.idle() && retiring.remove(name, limits)) {
                limits.close();
            } else if (limits.equals(retiring.get(name))) {
                closeWhenIdle(name, limits);
            }
        });
    }
}
