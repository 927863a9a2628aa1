package dev.sluice.runtime;

import dev.sluice.policy.model.Policy;
import dev.sluice.policy.model.ServerCertificate;
import dev.sluice.policy.route.RouteTable;
import dev.sluice.policy.route.UpstreamSelector;
import java.util.Map;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Where calls go under one policy. It never changes; a reload makes another.
 *
 * @param certificate null when callers cannot speak TLS
 * @param tables by upstream: which route a call takes
 * @param byUpstream what then carries the call; empty in a table that only explains
 */
public record RoutingTable(
        CallerTokens callers,
        UpstreamSelector selector,
        @Nullable ServerCertificate certificate,
        Map<String, RouteTable> tables,
        Map<String, UpstreamRoutes> byUpstream) {

    RoutingTable(Policy policy, Map<String, UpstreamRoutes> byUpstream) {
        this(policy, byUpstream.values().stream().map(UpstreamRoutes::table), byUpstream);
    }

    private RoutingTable(Policy policy, Stream<RouteTable> tables, Map<String, UpstreamRoutes> byUpstream) {
        this(
                new CallerTokens(policy.callers().values()),
                new UpstreamSelector(policy),
                policy.tls(),
                tables.collect(Collectors.toMap(table -> table.upstream().name(), table -> table)),
                byUpstream);
    }

    /** A table that routes calls and can send none, so it needs no server, Redis or secret. */
    public static RoutingTable withoutPipelines(Policy policy) {
        return new RoutingTable(policy, policy.upstreams().values().stream().map(RouteTable::new), Map.of());
    }

    public @Nullable RouteTable tableOf(@Nullable String upstream) {
        return upstream == null ? null : tables.get(upstream);
    }

    public @Nullable UpstreamRoutes routesOf(@Nullable String upstream) {
        return upstream == null ? null : byUpstream.get(upstream);
    }
}
