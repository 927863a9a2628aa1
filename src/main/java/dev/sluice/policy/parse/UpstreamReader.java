package dev.sluice.policy.parse;

import dev.sluice.core.Priority;
import dev.sluice.policy.model.Endpoint;
import dev.sluice.policy.model.Limit;
import dev.sluice.policy.model.PauseRule;
import dev.sluice.policy.model.Route;
import dev.sluice.policy.model.Upstream;
import dev.sluice.policy.route.RouteTree;
import dev.sluice.policy.syntax.Units;
import dev.sluice.policy.yaml.YamlSection;
import dev.sluice.policy.yaml.YamlValue;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;

/** Reads one upstream. */
final class UpstreamReader {
    private static final int MOST_ROUTES = 10_000;

    private final YamlSection upstream;
    private final boolean hasCallers;
    private final InboundReader inbound;

    UpstreamReader(YamlValue whole, boolean hasCallers, InboundReader inbound) {
        this.upstream = whole.section();
        this.hasCallers = hasCallers;
        this.inbound = inbound;
    }

    boolean hasLimitsOf() {
        return QuotaReader.hasLimitsOf(upstream);
    }

    /** If this upstream has a {@code limits-of}, {@code owners} must hold all those that have none. */
    Upstream read(String name, Set<String> upstreams, Map<String, Upstream> owners) {
        Endpoint endpoint = EndpointReader.read(upstream);
        Set<String> injected = endpoint.replacedHeaders().stream()
                .map(header -> header.toLowerCase(Locale.ROOT))
                .collect(Collectors.toSet());
        List<RouteReader> readers = upstream.get("routes").items(MOST_ROUTES).stream()
                .map(RouteReader::new)
                .toList();
        ReferenceScope scope = ReferenceScope.ofUpstream(
                readers.stream().map(RouteReader::match).toList(), injected, hasCallers, upstreams);

        Upstream owner = QuotaReader.owner(name, upstream, scope, owners);
        LimitsReader limits = LimitsReader.ofUpstream(upstream, scope, owner);
        Route fallback = RouteReader.fallback(upstream);
        boolean passes = upstream.get("unmatched")
                .as(Units.oneOf("pass", "refuse"), "pass")
                .equals("pass");
        if (passes) {
            limits.checkFits(upstream.get("reserve"), 1, Priority.NORMAL, "a call that matches no route");
        } else if (readers.isEmpty()) {
            upstream.get("unmatched").warn("with no routes, every call is refused");
        }
        List<Route> routes = routes(readers, fallback, scope, limits);
        RouteWarnings warnings = new RouteWarnings(name, endpoint.url(), injected);
        for (int i = 0; i < routes.size(); i++) {
            warnings.check(routes.get(i), readers.get(i).whole());
        }
        List<PauseRule> pauseOn = PauseReader.read(upstream, scope, limits, owner);
        List<Limit> spent = new ArrayList<>(limits.own());
        spent.addAll(owner == null ? List.of() : owner.quota().limits());
        return new Upstream(
                name,
                endpoint,
                inbound.read(upstream, scope),
                QuotaReader.read(upstream, scope, limits, owner),
                pauseOn,
                AccountHeadersReader.read(upstream.get("account-headers"), scope, spent, pauseOn, routes),
                upstream.get("max-body").as(Units.sizeUpTo("1GiB"), 10L << 20),
                HeadroomReader.read(upstream.get("headroom"), routes),
                routes,
                fallback,
                passes);
    }

    private List<Route> routes(List<RouteReader> readers, Route fallback, ReferenceScope scope, LimitsReader limits) {
        List<Route> routes = new ArrayList<>();
        Map<String, YamlValue> names = new HashMap<>();
        RouteTree earlier = new RouteTree();
        for (RouteReader reader : readers) {
            Route route = reader.read(fallback, scope, limits, inbound);
            if (reader.match() != null) {
                YamlValue twin = names.putIfAbsent(route.name(), reader.whole());
                int hider = earlier.covering(route.match());
                if (twin != null) {
                    reader.whole().error("the route on line " + twin.line() + " has the same name or match");
                } else if (hider != RouteTree.NONE) {
                    reader.whole()
                            .warn("never matches, since the route on line "
                                    + readers.get(hider).whole().line() + " comes first and takes all its calls");
                }
                earlier.add(route.match(), routes.size());
            }
            routes.add(route);
        }
        return List.copyOf(routes);
    }
}
