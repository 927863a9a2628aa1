package dev.sluice.proxy;

import dev.sluice.call.Stage;
import dev.sluice.policy.Policy;
import dev.sluice.policy.Route;
import dev.sluice.policy.RouteTable;
import dev.sluice.policy.Upstream;
import java.util.HashMap;
import java.util.IdentityHashMap;
import java.util.Map;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** Where calls go under one policy. It never changes; a reload makes another. */
final class Routing {
    /** A route, with the stages that its calls pass. */
    record Way(Upstream upstream, Route route, Stage stage, RouteMeters meters) {}

    /** An upstream's routes. */
    record Site(Upstream upstream, RouteTable table, IdentityHashMap<Route, Way> ways) {
        Way way(Route route) {
            return Objects.requireNonNull(ways.get(route));
        }
    }

    private final Callers callers;
    private final Map<String, Site> sites = new HashMap<>();

    /** Called on the coordinator. */
    Routing(Policy policy, Chain chain, CallMeters meters) {
        chain.load(policy);
        meters.load(policy);
        callers = new Callers(policy.callers().values());
        for (Upstream upstream : policy.upstreams().values()) {
            var ways = new IdentityHashMap<Route, Way>();
            for (Route route : upstream.allRoutes()) {
                ways.put(route, new Way(upstream, route, chain.build(upstream, route), meters.of(upstream, route)));
            }
            sites.put(upstream.name(), new Site(upstream, new RouteTable(upstream), ways));
        }
    }

    Callers callers() {
        return callers;
    }

    @Nullable
    Site site(String upstream) {
        return sites.get(upstream);
    }
}
