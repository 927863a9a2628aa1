package dev.sluice.runtime;

import dev.sluice.cache.UpstreamCache;
import dev.sluice.core.PolicyChange;
import dev.sluice.headroom.UpstreamHeadroom;
import dev.sluice.idempotency.UpstreamKeys;
import dev.sluice.oauth.UpstreamOAuth;
import dev.sluice.pipeline.AttemptPlan;
import dev.sluice.pipeline.Guard;
import dev.sluice.pipeline.OwnCalls;
import dev.sluice.pipeline.PartnerTransport;
import dev.sluice.pipeline.Stage;
import dev.sluice.policy.model.Policy;
import dev.sluice.policy.model.Route;
import dev.sluice.policy.model.Upstream;
import dev.sluice.policy.route.RouteTable;
import dev.sluice.ratelimit.UpstreamLimits;
import dev.sluice.resilience.RetryStage;
import dev.sluice.resilience.UnansweredCalls;
import dev.sluice.resilience.UpstreamBreakers;
import dev.sluice.status.ReplicaStatus;
import dev.sluice.telemetry.metrics.RouteMeters;
import dev.sluice.transport.outbound.PartnerClient;
import dev.sluice.transport.outbound.UpstreamConnections;
import io.micrometer.core.instrument.Counter;
import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.Tags;
import io.micrometer.core.instrument.search.Search;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.function.BiFunction;
import java.util.function.Function;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * All that Sluice keeps for one upstream from one policy to the next, and the order in which a call meets it.
 *
 * <p>A call passes the stages once:
 *
 * <ol>
 *   <li>the parsing of a large body, off the event loop;
 *   <li>its idempotency key, so that a replay spends nothing and waits for no lock. A deferred call is stored
 *       here, and passes the rest when a replica takes it;
 *   <li>its lock;
 *   <li>the cache, where a stale copy can stand in for any later refusal;
 *   <li>retries, which make the attempts, so that each attempt pays the guards.
 * </ol>
 *
 * <p>Each attempt acquires the guards:
 *
 * <ol>
 *   <li>the breaker, which refuses before a call queues;
 *   <li>the OAuth token;
 *   <li>headroom;
 *   <li>pauses and rate limits, after all that may wait, because a slot is valid only briefly;
 *   <li>the count of unanswered calls.
 * </ol>
 */
public final class UpstreamRuntime {
    private final String name;
    private final SharedServices services;
    private final UpstreamKeys keys;
    private final UpstreamCache cache;
    private final UpstreamBreakers breakers;
    private final UnansweredCalls unanswered = new UnansweredCalls();
    private final UpstreamOAuth oauth;
    private final UpstreamHeadroom headroom;
    private final UpstreamLimits limits;
    private final UpstreamConnections connections;
    private Map<String, RouteMeters> routeMeters = Map.of();
    private volatile @Nullable UpstreamRoutes routes;

    UpstreamRuntime(String name, SharedServices services, UpstreamLimits limits, OwnCalls ownCalls) {
        this.name = name;
        this.services = services;
        this.limits = limits;
        connections = new UpstreamConnections(name, services.vertx(), services.buffers(), services.registry());
        keys = new UpstreamKeys(
                name, services.records(), ownCalls, services.deferred(), services.events(), services.registry());
        cache = new UpstreamCache(name, services.cache());
        breakers = new UpstreamBreakers(name, services.registry(), services.events());
        oauth = new UpstreamOAuth(
                name,
                services.coordinator(),
                services.links(),
                services.seats().replicaId(),
                services.events(),
                services.registry());
        headroom = new UpstreamHeadroom(
                name,
                services.vertx(),
                services.coordinator(),
                services.seats(),
                services.events(),
                services.registry());
    }

    public UpstreamKeys keys() {
        return keys;
    }

    public UpstreamCache cache() {
        return cache;
    }

    public UpstreamLimits limits() {
        return limits;
    }

    /** Builds everything that {@code upstream} needs. No call is affected until {@code change} is committed. */
    UpstreamRoutes prepare(
            Policy policy, Upstream upstream, Function<Route, List<Guard>> limitsOf, PolicyChange change) {
        PartnerTransport transport = connections.prepare(upstream.endpoint(), change);
        Function<Route, List<Guard>> guards = prepareGuards(upstream, limitsOf, change);
        BiFunction<Route, Stage, Stage> keyed = keys.prepare(upstream, change);
        BiFunction<Route, Stage, Stage> cached = cache.prepare(upstream, change);
        Counter retries = Counter.builder("sluice.retries")
                .description("Attempts after a call's first")
                .tag("upstream", name)
                .register(services.registry());

        Function<Route, AttemptPlan> planOf = route ->
                new AttemptPlan(guards.apply(route), transport, route.timeout().toMillis(), null);
        var next = new UpstreamRoutes(
                upstream, new RouteTable(upstream), new HashMap<>(), planOf.apply(upstream.defaults()));
        List<Upstream> sharingLimits = policy.upstreams().values().stream()
                .filter(other -> other.limitsOwner().equals(upstream.limitsOwner()))
                .toList();
        Map<String, RouteMeters> nextMeters = new HashMap<>();
        for (Route route : upstream.allRoutes()) {
            AttemptPlan plan = planOf.apply(route);
            Stage attempts = new RetryStage(services.coordinator(), upstream, route, following(next, plan), retries);
            RouteMeters meters = metersOf(route);
            nextMeters.put(route.name(), meters);
            Stage stage = LargeBodyStage.before(
                    keyed.apply(route, cached.apply(route, attempts)),
                    sharingLimits,
                    route,
                    services.coordinator(),
                    services.parsers()::execute);
            next.pipelines().put(route.name(), new RoutePipeline(upstream, route, stage, plan, meters));
        }
        change.onCommit(() -> {
            routeMeters.forEach((route, meters) -> {
                if (!nextMeters.containsKey(route)) {
                    meters.remove();
                }
            });
            routeMeters = nextMeters;
            routes = next;
        });
        return next;
    }

    void report(ReplicaStatus.Builder status) {
        keys.findings().forEach(status::addFinding);
        keys.deferred().findings().forEach(status::addFinding);
        status.upstream(name)
                .limiter(limits.report())
                .keys(keys.report())
                .deferred(keys.deferred().report())
                .cache(cache.report())
                .headroom(headroom.report())
                .oauth(oauth.report())
                .unanswered(unanswered.count())
                .breakers(breakers.report());
        connections.report(status);
    }

    /** Stops all background work and reporting. Calls under way go on, and the limits stay for them. */
    void close() {
        keys.close();
        cache.close();
        breakers.close();
        oauth.close();
        headroom.close();
        MeterRegistry registry = services.registry();
        Search.in(registry).tag("upstream", name).meters().forEach(registry::remove);
    }

    private Function<Route, List<Guard>> prepareGuards(
            Upstream upstream, Function<Route, List<Guard>> limitsOf, PolicyChange change) {
        Map<String, Guard> breakerOf = breakers.prepare(upstream, change);
        List<Guard> token = oauth.prepare(
                upstream, endpoint -> new PartnerClient(services.vertx(), services.buffers(), endpoint, null), change);
        Function<Route, List<Guard>> headroomOf = headroom.prepare(upstream, change);

        return route -> Stream.of(
                        Stream.ofNullable(breakerOf.get(route.name())),
                        token.stream(),
                        headroomOf.apply(route).stream(),
                        limitsOf.apply(route).stream(),
                        Stream.<Guard>of(unanswered))
                .flatMap(Function.identity())
                .toList();
    }

    /** A call keeps the stages that it arrived under, but each of its attempts follows the policy in force. */
    private AttemptPlan.Source following(UpstreamRoutes arrivedUnder, AttemptPlan plan) {
        return request -> {
            UpstreamRoutes current = Objects.requireNonNull(routes);
            return current.table() == arrivedUnder.table() ? plan : current.planFor(request);
        };
    }

    private RouteMeters metersOf(Route route) {
        RouteMeters existing = routeMeters.get(route.name());
        return existing != null
                ? existing
                : new RouteMeters(services.registry(), Tags.of("upstream", name, "route", route.name()));
    }
}
