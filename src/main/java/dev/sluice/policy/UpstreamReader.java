package dev.sluice.policy;

import dev.sluice.call.Priority;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Reads one upstream. */
final class UpstreamReader {
    private static final int MOST_ROUTES = 10_000;

    private final Section upstream;
    private final boolean hasCallers;

    UpstreamReader(Value whole, boolean hasCallers) {
        this.upstream = whole.section();
        this.hasCallers = hasCallers;
    }

    Upstream read(String name) {
        Endpoint endpoint = EndpointReader.read(upstream);
        Set<String> injected = endpoint.headers().keySet().stream()
                .map(header -> header.toLowerCase(Locale.ROOT))
                .collect(Collectors.toSet());
        List<RouteReader> readers = upstream.get("routes").items(MOST_ROUTES).stream()
                .map(RouteReader::new)
                .toList();
        Scope scope = Scope.ofUpstream(readers.stream().map(RouteReader::match).toList(), injected, hasCallers);

        Limits limits = Limits.ofUpstream(upstream, scope);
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
        return new Upstream(
                name,
                endpoint,
                new Quota(
                        limits.own(),
                        limits.reserve(),
                        upstream.get("concurrency").as(Units.integer(1, 1_000_000), 0),
                        upstream.get("max-queue").as(Units.integer(0, 1_000_000), 10_000),
                        upstream.get("margin").as(Units.duration("0", "1min"), Duration.ofMillis(500)),
                        limits.shares()),
                upstream.get("pause-on").items(64).stream()
                        .flatMap(rule -> pauseRules(rule.section(), scope))
                        .toList(),
                upstream.get("max-body").as(Units.sizeUpTo("1GiB"), 10L << 20),
                HeadroomReader.read(upstream.get("headroom"), routes),
                routes,
                passes ? fallback : null);
    }

    private List<Route> routes(List<RouteReader> readers, Route fallback, Scope scope, Limits limits) {
        List<Route> routes = new ArrayList<>();
        Map<String, Value> names = new HashMap<>();
        RouteTree earlier = new RouteTree();
        for (RouteReader reader : readers) {
            Route route = reader.read(fallback, scope, limits);
            if (reader.match() != null) {
                Value twin = names.putIfAbsent(route.name(), reader.whole());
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

    /** One rule for each status. */
    private static Stream<PauseRule> pauseRules(Section rule, Scope scope) {
        Value statuses = rule.require("status");
        if (statuses.isEmpty()) {
            statuses.error("needs at least one status");
        }
        Value header = rule.get("header");
        Wanted wanted = header.as(Wanted::parse);
        String body = rule.get("body").as(text -> {
            if (text.isBlank() || text.length() > 1024) {
                throw Units.expected("from 1 to 1024 characters of text");
            }
            return text;
        });
        Selector per = scope.selector(rule.get("per"));
        String until = rule.get("until-header").as(HeaderRules::name);
        Duration length = rule.get("for").as(Units.duration("1ms", "31d"), Duration.ofSeconds(5));
        return statuses.listOf(32, Units.integer(200, 599)).stream()
                .map(status -> new PauseRule(
                        status,
                        wanted == null ? null : wanted.name,
                        wanted == null ? null : wanted.value,
                        body,
                        per,
                        until,
                        length));
    }

    private record Wanted(String name, @Nullable String value) {
        static Wanted parse(String text) {
            int colon = text.indexOf(':');
            String value = colon < 0 ? "" : HeaderRules.value(text.substring(colon + 1));
            return new Wanted(
                    HeaderRules.name(colon < 0 ? text : text.substring(0, colon)), value.isEmpty() ? null : value);
        }
    }
}
