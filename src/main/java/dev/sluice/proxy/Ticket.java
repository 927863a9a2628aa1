package dev.sluice.proxy;

import dev.sluice.call.Call;
import dev.sluice.call.Clock;
import dev.sluice.call.Message;
import dev.sluice.call.Permit;
import dev.sluice.call.Presence;
import dev.sluice.call.Priority;
import dev.sluice.call.Problem;
import dev.sluice.call.Refusal;
import dev.sluice.call.Trace;
import dev.sluice.policy.Caller;
import dev.sluice.policy.Idempotency;
import dev.sluice.policy.Units;
import dev.sluice.upstream.Wire;
import io.netty.handler.codec.http.HttpHeaderNames;
import io.netty.handler.codec.http.HttpRequest;
import io.netty.handler.codec.http.HttpUtil;
import io.netty.util.AsciiString;
import io.vertx.core.Context;
import io.vertx.core.buffer.Buffer;
import io.vertx.core.http.HttpMethod;
import io.vertx.core.http.impl.headers.HeadersMultiMap;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** What a request's head settles: who calls, by which route, on what terms, and whether it may go on. */
final class Ticket {
    private static final AsciiString TOKEN = AsciiString.cached("sluice-token");
    private static final AsciiString PRIORITY = AsciiString.cached("sluice-priority");
    private static final AsciiString MAX_WAIT = AsciiString.cached("sluice-max-wait");
    private static final Buffer NOTHING = Buffer.buffer(0);

    private final HttpMethod method;
    private final HeadersMultiMap headers;
    private final String target;
    private final boolean headRead;
    private Routing.@Nullable Way way;
    private Map<String, String> variables = Map.of();
    private @Nullable String caller;
    private Priority priority = Priority.NORMAL;
    private long maxWaitMillis;
    private @Nullable Refusal refusal;

    /** Leaves in the request only the headers that go on to the partner. */
    Ticket(Routing routing, HttpRequest request) {
        method = HttpMethod.fromNetty(request.method());
        headers = (HeadersMultiMap) request.headers();
        headRead = request.decoderResult().isSuccess();
        String uri = request.uri();
        int end = 1;
        while (end < uri.length() && uri.charAt(end) != '/' && uri.charAt(end) != '?') {
            end++;
        }
        target = uri.substring(end);
        // The route comes first, even of a call that is refused: it decides what the outcome is.
        Routing.Site site = routing.site(uri.substring(1, end));
        Refusal astray = route(site);
        try {
            admit(routing.callers(), site);
            if (astray != null) {
                throw astray;
            }
            agreeTerms(way());
        } catch (Refusal refused) {
            refusal = refused;
        }
        if (HttpUtil.is100ContinueExpected(request)) {
            headers.remove(HttpHeaderNames.EXPECT);
        }
        headers.remove(HttpHeaderNames.HOST);
        Wire.strip(headers);
    }

    @Nullable
    Refusal refusal() {
        return refusal;
    }

    boolean routed() {
        return way != null;
    }

    Routing.Way way() {
        return Objects.requireNonNull(way);
    }

    Call call(String id, Context context, @Nullable Buffer body) {
        return new Call(
                id,
                message(body == null ? NOTHING : body),
                context,
                priority,
                Clock.SYSTEM.millis() + maxWaitMillis,
                new Presence(),
                Permit.FREE,
                false,
                new Trace());
    }

    /** Whether an earlier call with the same key may have been sent, for all that the head tells. */
    boolean mayCarryKey() {
        Idempotency idempotency = way == null ? null : way.route().idempotency();
        if (idempotency == null) {
            return false;
        }
        String selector = idempotency.key().text();
        if (!headRead || selector.startsWith("form:") || selector.startsWith("json:")) {
            return true;
        }
        try {
            return idempotency.key().pick(message(NOTHING)) != null;
        } catch (Refusal unreadable) {
            return true;
        }
    }

    private Message message(Buffer body) {
        return new Message(method, target, headers, body, caller, variables);
    }

    private @Nullable Refusal route(Routing.@Nullable Site site) {
        if (site == null) {
            return new Refusal(Problem.UNKNOWN_UPSTREAM, "The path's first segment names no upstream.");
        }
        int query = target.indexOf('?');
        try {
            var found = site.table().find(method, query < 0 ? target : target.substring(0, query));
            if (found == null) {
                return new Refusal(Problem.NO_ROUTE, "No route matches, and this upstream refuses unmatched calls.");
            }
            way = site.way(found.route());
            variables = found.variables();
            return null;
        } catch (Refusal unsafePath) {
            return unsafePath;
        }
    }

    /** A stranger is refused before it can learn which upstreams there are. */
    private void admit(Callers callers, Routing.@Nullable Site site) {
        if (!callers.required()) {
            return;
        }
        Caller known = callers.find(headers.getAll(TOKEN));
        if (known == null) {
            throw new Refusal(Problem.UNKNOWN_CALLER, "The call has no Sluice-Token that the policy knows.");
        }
        caller = known.name();
        if (site != null && !known.upstreams().contains(site.upstream().name())) {
            throw new Refusal(Problem.FORBIDDEN, "The caller " + caller + " may not use this upstream.");
        }
    }

    private void agreeTerms(Routing.Way chosen) {
        if (method.equals(HttpMethod.TRACE)
                && !chosen.upstream().endpoint().headers().isEmpty()) {
            throw Syntax.bad("TRACE would echo the headers that Sluice injects.");
        }
        priority = chosen.route().priority();
        maxWaitMillis = chosen.route().maxWait().toMillis();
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
            throw Syntax.bad("Sluice-Priority must be high, normal or low.");
        }
    }

    private static long maxWait(String text) {
        try {
            return Units.duration(text).toMillis();
        } catch (IllegalArgumentException e) {
            throw Syntax.bad("Sluice-Max-Wait must be a duration, such as 250ms, 2s or 0.");
        }
    }
}
