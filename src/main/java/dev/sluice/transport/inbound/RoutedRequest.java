package dev.sluice.transport.inbound;

import dev.sluice.core.Clock;
import dev.sluice.core.Message;
import dev.sluice.core.Priority;
import dev.sluice.core.Problem;
import dev.sluice.core.Refusal;
import dev.sluice.pipeline.Call;
import dev.sluice.policy.model.Caller;
import dev.sluice.policy.model.IdempotencySettings;
import dev.sluice.policy.model.Route;
import dev.sluice.policy.model.Upstream;
import dev.sluice.policy.route.RouteTable;
import dev.sluice.policy.route.UpstreamSelector;
import dev.sluice.policy.syntax.HostAndPort;
import dev.sluice.policy.syntax.Units;
import dev.sluice.runtime.CallerTokens;
import dev.sluice.runtime.ReservedPaths;
import dev.sluice.runtime.RoutePipeline;
import dev.sluice.runtime.RoutingTable;
import dev.sluice.transport.channel.HopByHopHeaders;
import dev.sluice.transport.netty.HeaderMaps;
import io.netty.handler.codec.http.HttpHeaderNames;
import io.netty.handler.codec.http.HttpHeaders;
import io.netty.handler.codec.http.HttpRequest;
import io.netty.handler.codec.http.HttpUtil;
import io.netty.util.AsciiString;
import io.vertx.core.Context;
import io.vertx.core.buffer.Buffer;
import io.vertx.core.http.HttpMethod;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * What follows from a request's head: its upstream and route, its caller, its priority and wait, or why it is refused.
 */
final class RoutedRequest {
    private static final AsciiString PRIORITY = AsciiString.cached("sluice-priority");
    private static final AsciiString MAX_WAIT = AsciiString.cached("sluice-max-wait");
    private static final Buffer NO_BODY = Buffer.buffer(0);

    private final RoutingTable routing;
    private final HttpMethod method;
    private final HttpHeaders headers;
    private final @Nullable String host;
    private final boolean headDecoded;
    private final boolean reserved;
    private final UpstreamSelector.Selection selection;
    private final @Nullable Upstream upstream;
    private @Nullable Route route;
    private @Nullable RoutePipeline pipeline;
    private Map<String, String> variables = Map.of();
    private @Nullable String caller;
    private Priority priority = Priority.NORMAL;
    private long maxWaitMillis;
    private @Nullable Refusal refusal;

    /** Leaves in the request only the headers that go on to the partner. */
    RoutedRequest(RoutingTable routing, HttpRequest request, @Nullable Tunnel tunnel) {
        this.routing = routing;
        method = HttpMethod.fromNetty(request.method());
        headers = request.headers();
        host = headers.get(HttpHeaderNames.HOST);
        headDecoded = request.decoderResult().isSuccess();
        UpstreamSelector.Selection addressed =
                routing.selector().select(request.uri(), host, tunnel == null ? null : tunnel.authority());
        String reservedTarget = addressed.upstream() == null ? null : ReservedPaths.targetOf(addressed);
        reserved = reservedTarget != null;
        selection = reservedTarget == null ? addressed : ReservedPaths.selection(reservedTarget);
        RouteTable routes = routing.tableOf(selection.upstream());
        upstream = routes == null ? null : routes.upstream();
        // Even a call that is refused needs its route, which decides whether the outcome is unknown.
        Refusal unrouted = reserved ? null : findRoute(routes);
        if (method.equals(HttpMethod.CONNECT)) {
            refusal = Objects.requireNonNullElse(Tunnel.refusal(routing, request, tunnel), unrouted);
        } else if (selection.upstream() == null) {
            refusal = unrouted;
        } else {
            refusal = admit(routing.callers(), tunnel, unrouted);
        }
        if (HttpUtil.is100ContinueExpected(request)) {
            headers.remove(HttpHeaderNames.EXPECT);
        }
        headers.remove(HttpHeaderNames.HOST);
        HopByHopHeaders.strip(headers);
    }

    @Nullable
    Refusal refusal() {
        return refusal;
    }

    /** Known as soon as the request names one, even if no route matches. */
    @Nullable
    Upstream upstream() {
        return upstream;
    }

    /** Whether it is a proxy request for something that the policy does not name. */
    boolean isForeign() {
        return selection.upstream() == null || method.equals(HttpMethod.CONNECT);
    }

    /** Whether it is under {@code /.sluice/}, so that it has no route and Sluice answers it. */
    boolean isReserved() {
        return reserved;
    }

    boolean routed() {
        return route != null;
    }

    @Nullable
    Route route() {
        return route;
    }

    Priority priority() {
        return priority;
    }

    long maxWaitMillis() {
        return maxWaitMillis;
    }

    RoutePipeline pipeline() {
        if (pipeline == null) {
            pipeline = Objects.requireNonNull(routing.routesOf(selection.upstream()))
                    .pipeline(Objects.requireNonNull(route));
        }
        return pipeline;
    }

    Call call(String id, Context context, @Nullable Buffer body) {
        return Call.of(
                id, message(body == null ? NO_BODY : body), context, priority, Clock.SYSTEM.millis() + maxWaitMillis);
    }

    /** What the caller would put before a path to reach this upstream again. Only a path if it sent no usable host. */
    String baseAddress(boolean secure) {
        if (selection.origin() != null) {
            return selection.origin();
        }
        String prefix = selection.byHost() ? "" : "/" + selection.upstream();
        return host == null || HostAndPort.parse(host, 80) == null
                ? prefix
                : (secure ? "https://" : "http://") + host + prefix;
    }

    /** Whether an earlier call with the same key may have been sent, for all that the head tells. */
    boolean mayCarryKey() {
        IdempotencySettings idempotency = route == null ? null : route.idempotency();
        if (idempotency == null) {
            return false;
        }
        String selector = idempotency.key().text();
        if (!headDecoded || selector.startsWith("form:") || selector.startsWith("json:")) {
            return true;
        }
        try {
            return idempotency.key().pick(message(NO_BODY)) != null;
        } catch (Refusal unreadable) {
            return true;
        }
    }

    Message message(Buffer body) {
        return new Message(method, selection.target(), HeaderMaps.toVertx(headers), body, caller, variables);
    }

    private @Nullable Refusal findRoute(@Nullable RouteTable routes) {
        if (routes == null) {
            return selection.byHost()
                    ? RequestValidator.badRequest(
                            "Sluice is not an open proxy: use /<upstream> on this port as the partner's"
                                    + " base URL, or list the partner's host name in the upstream's hosts.")
                    : new Refusal(
                            Problem.UNKNOWN_UPSTREAM,
                            "Neither the Host nor the path's first segment names an upstream.");
        }
        String target = selection.target();
        int query = target.indexOf('?');
        try {
            var found = routes.find(method, query < 0 ? target : target.substring(0, query));
            if (found == null) {
                return new Refusal(Problem.NO_ROUTE, "No route matches, and this upstream refuses unmatched calls.");
            }
            route = found.route();
            variables = found.variables();
            return null;
        } catch (Refusal unsafePath) {
            return unsafePath;
        }
    }

    /** An unknown caller is refused first, so that it cannot learn which upstreams and routes there are. */
    private @Nullable Refusal admit(CallerTokens tokens, @Nullable Tunnel tunnel, @Nullable Refusal unrouted) {
        try {
            if (tokens.required()) {
                authorize(CallerAuthentication.authenticate(tokens, headers, tunnel, upstream));
            }
            if (unrouted == null && !reserved) {
                applyRoute(Objects.requireNonNull(upstream), Objects.requireNonNull(route));
            }
            return unrouted;
        } catch (Refusal refused) {
            return refused;
        }
    }

    private void authorize(@Nullable Caller known) {
        caller = known == null ? null : known.name();
        if (known != null && upstream != null && !known.upstreams().contains(upstream.name())) {
            throw new Refusal(Problem.FORBIDDEN, "The caller " + caller + " may not use this upstream.");
        }
        Set<String> allowed = route == null ? null : route.callers();
        if (allowed != null && (caller == null || !allowed.contains(caller))) {
            String who = caller == null ? "A call without a token" : "The caller " + caller;
            throw new Refusal(Problem.FORBIDDEN, who + " may not use this route.");
        }
    }

    private void applyRoute(Upstream partner, Route chosen) {
        if (method.equals(HttpMethod.TRACE)
                && !partner.endpoint().replacedHeaders().isEmpty()) {
            throw RequestValidator.badRequest("TRACE would echo the headers that Sluice injects.");
        }
        priority = chosen.priority();
        maxWaitMillis = chosen.maxWait().toMillis();
        for (String text : headers.getAll(PRIORITY)) {
            Priority asked = priority(text);
            priority = priority.outranks(asked) ? asked : priority;
        }
        for (String text : headers.getAll(MAX_WAIT)) {
            maxWaitMillis = Math.min(maxWaitMillis, maxWait(text));
        }
    }

    private static Priority priority(String text) {
        try {
            return Priority.valueOf(text.toUpperCase(Locale.ROOT));
        } catch (IllegalArgumentException e) {
            throw RequestValidator.badRequest("Sluice-Priority must be high, normal or low.");
        }
    }

    private static long maxWait(String text) {
        try {
            return Units.duration(text).toMillis();
        } catch (IllegalArgumentException e) {
            throw RequestValidator.badRequest("Sluice-Max-Wait must be a duration, such as 250ms, 2s or 0.");
        }
    }
}
