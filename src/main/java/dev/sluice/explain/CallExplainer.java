package dev.sluice.explain;

import static dev.sluice.explain.Explanation.words;

import dev.sluice.cache.http.CacheControl;
import dev.sluice.cache.load.CacheReadStage;
import dev.sluice.core.HeaderNames;
import dev.sluice.core.Message;
import dev.sluice.core.Problem;
import dev.sluice.core.Refusal;
import dev.sluice.idempotency.deferred.Preferences;
import dev.sluice.policy.model.BreakerSettings;
import dev.sluice.policy.model.CacheSettings;
import dev.sluice.policy.model.Caller;
import dev.sluice.policy.model.DeferredSettings;
import dev.sluice.policy.model.Endpoint;
import dev.sluice.policy.model.Policy;
import dev.sluice.policy.model.Route;
import dev.sluice.policy.model.Secret;
import dev.sluice.policy.model.Upstream;
import dev.sluice.policy.parse.PolicySource;
import dev.sluice.policy.select.Selector;
import dev.sluice.policy.select.Selectors;
import dev.sluice.policy.syntax.PercentEncoding;
import dev.sluice.policy.syntax.SpellingSuggestions;
import dev.sluice.resilience.RetryStage;
import dev.sluice.transport.inbound.DryRun;
import io.vertx.core.buffer.Buffer;
import io.vertx.core.http.HttpMethod;
import io.vertx.core.json.JsonArray;
import io.vertx.core.json.JsonObject;
import java.net.URI;
import java.nio.charset.StandardCharsets;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.UUID;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** Follows one call through a policy, in the order in which a live call meets the rules. */
public final class CallExplainer {
    /**
     * A call as the user typed it.
     *
     * @param caller who sends it, in place of a token
     */
    public record TypedCall(
            String method,
            String target,
            List<Map.Entry<String, String>> headers,
            Buffer body,
            @Nullable String caller) {}

    private final PolicySource source;
    private final DryRun call;
    private final Upstream upstream;
    private final Route route;
    private final PolicyPlace atUpstream;
    private final PolicyPlace atRoute;
    private final Explanation out;

    private CallExplainer(PolicySource source, DryRun call, Upstream upstream, Route route, Explanation out) {
        this.source = source;
        this.call = call;
        this.upstream = upstream;
        this.route = route;
        this.out = out;
        this.atUpstream = PolicyPlace.of(source, upstream);
        this.atRoute = PolicyPlace.of(source, upstream, route);
    }

    /** Throws an {@link IllegalArgumentException} for a call that could not be sent, or a caller that is not listed. */
    public static Explanation explain(PolicySource source, TypedCall typed) {
        DryRun call = dryRun(source.policy(), typed);
        Explanation out = new Explanation(source.file().toString());
        out.refuse(call.refusal());
        if (call.refusal() != null && call.refusal().problem() == Problem.UNKNOWN_CALLER) {
            out.add("hint", "--caller NAME explains the call as that caller's, without its token", null);
        }
        Upstream upstream = call.upstream();
        if (call.reserved()) {
            out.add("reserved", "Sluice answers paths under /.sluice/ itself, and never forwards them", null);
        } else if (upstream != null) {
            out.add(
                    "upstream",
                    upstream.name(),
                    PolicyPlace.of(source, upstream).line(),
                    upstream.name());
            if (call.route() != null) {
                new CallExplainer(source, call, upstream, call.route(), out).explainRoute();
            }
        }
        return out;
    }

    /** Null if the call has none, or none that can be read. A credential is not shown. */
    static @Nullable String shownValue(Selector selector, Message message) {
        try {
            String value = selector.pick(message);
            if (value == null || !(selector instanceof Selectors.Header header)) {
                return value;
            }
            return HeaderNames.CREDENTIALS.contains(header.name())
                    ? "(a credential)"
                    : PercentEncoding.text(value, StandardCharsets.UTF_8);
        } catch (Refusal reportedByItsRule) {
            return null;
        }
    }

    // A named caller gets a token for this run, so that it passes the same checks as one that sends its own.
    private static DryRun dryRun(Policy policy, TypedCall typed) {
        List<Map.Entry<String, String>> headers = new ArrayList<>();
        typed.headers()
                .forEach(header -> headers.add(
                        Map.entry(header.getKey(), PercentEncoding.octets(header.getValue(), StandardCharsets.UTF_8))));
        Policy routed = policy;
        if (typed.caller() != null) {
            Caller caller = policy.callers().get(typed.caller());
            if (caller == null) {
                throw new IllegalArgumentException(
                        policy.callers().isEmpty()
                                ? "the policy names no callers"
                                : "unknown caller; "
                                        + SpellingSuggestions.advice(
                                                policy.callers().keySet(), typed.caller()));
            }
            Secret token = new Secret(UUID.randomUUID().toString());
            headers.removeIf(header -> header.getKey().equalsIgnoreCase("Sluice-Token"));
            headers.add(Map.entry("Sluice-Token", token.reveal()));
            var only = new Caller(caller.name(), List.of(token), caller.upstreams(), caller.weight());
            routed = new Policy(
                    Map.of(caller.name(), only), List.of(), policy.upstreams(), policy.tls(), policy.hash(), List.of());
        }
        return DryRun.of(
                routed,
                typed.method(),
                PercentEncoding.octets(typed.target(), StandardCharsets.UTF_8),
                headers,
                typed.body());
    }

    private void explainRoute() {
        Message message = call.message();
        String url = baseUrl() + PercentEncoding.text(message.target(), StandardCharsets.UTF_8);
        out.add("url", url, atUpstream.at("url").line(), url);
        out.add("route", route.name(), atRoute.line(), route.name());
        if (message.caller() != null) {
            out.add(
                    "caller",
                    message.caller(),
                    new PolicyPlace(source, List.of("callers", message.caller())).line(),
                    message.caller());
        }
        if (call.refusal() != null) {
            return;
        }
        connection();
        if (route.idempotency() != null) {
            KeyExplainer.explain(upstream, route, route.idempotency(), message, atRoute.at("idempotency"), out);
        }
        if (route.deferred() != null) {
            deferral(route.deferred(), message);
        }
        if (route.oneAtATime() != null) {
            String lock = route.oneAtATime().fill(message.variables());
            out.add("lock", lock, atRoute.at("one-at-a-time").line(), JsonObject.of("name", lock));
        }
        cache(message);
        new LimitExplainer(source, upstream, route, call, out).explain();
        attempts(message);
    }

    private void deferral(DeferredSettings settings, Message message) {
        boolean asked = Preferences.of(message.headers()).respondAsync();
        String text = (asked ? "" : "only with Prefer: respond-async: ") + "answered with 202, and sent within "
                + Explanation.words(settings.within())
                + (settings.callback() == null ? "" : "; the result is posted to the callback");
        out.add(
                "deferred",
                text,
                atRoute.at("deferred").line(),
                JsonObject.of(
                        "asked",
                        asked,
                        "within-ms",
                        settings.within().toMillis(),
                        "max",
                        settings.max(),
                        "callback",
                        settings.callback() != null));
    }

    /** A path that comes from a variable or a file may hold a secret, so that URL is shown as it was typed. */
    private String baseUrl() {
        URI url = upstream.endpoint().url();
        String typed = atUpstream.at("url").typed();
        boolean unread = url.equals(PolicySource.UNREAD_URL);
        return typed.contains("${") && (unread || !url.getRawPath().isEmpty())
                ? typed.replaceFirst("/+$", "")
                : url.toString();
    }

    private void connection() {
        Endpoint endpoint = upstream.endpoint();
        if (!endpoint.headers().isEmpty()) {
            out.add(
                    "headers",
                    "sets " + String.join(", ", endpoint.headers().keySet()),
                    atUpstream.at("headers").line());
        }
        // These two are missing from the policy if their secrets are not here, so the file is asked.
        Optional.ofNullable(atUpstream.at("oauth").line())
                .ifPresent(line -> out.add("oauth", "adds the fleet's token", line));
        Optional.ofNullable(atUpstream.at("proxy").line())
                .ifPresent(line -> out.add("proxy", "connects through an HTTP proxy", line));
    }

    private void cache(Message message) {
        CacheSettings cache = route.cache();
        boolean read =
                message.method().equals(HttpMethod.GET) || message.method().equals(HttpMethod.HEAD);
        if (cache != null) {
            boolean used = read
                    && !CacheReadStage.onlyForOrigin(message)
                    && !CacheControl.ofRequest(message.headers()).noStore();
            List<String> tags = cache.tags().stream()
                    .map(tag -> tag.fill(message.variables()))
                    .toList();
            String text = !used
                    ? "bypassed by this call"
                    : (cache.ttl() == null ? "as the answer's headers allow" : "ttl " + words(cache.ttl()))
                            + (cache.controlHeader() == null ? "" : ", obeying " + cache.controlHeader())
                            + (cache.shared() ? ", shared by all callers" : ", apart for each caller and credential")
                            + (tags.isEmpty() ? "" : ", tagged " + String.join(", ", tags));
            out.add(
                    "cache",
                    text,
                    atRoute.at("cache").line(),
                    JsonObject.of(
                            "used",
                            used,
                            "ttl-ms",
                            cache.ttl() == null ? null : cache.ttl().toMillis(),
                            "control-header",
                            cache.controlHeader(),
                            "shared",
                            cache.shared(),
                            "tags",
                            new JsonArray(tags)));
            if (read && upstream.headroom() != null) {
                out.add(
                        "headroom",
                        "a miss needs room within "
                                + upstream.headroom().capacity().text(),
                        atUpstream.at("headroom").line());
            }
        }
        if (!read && !route.invalidates().isEmpty()) {
            out.add(
                    "invalidates",
                    route.invalidates().stream()
                            .map(tag -> tag.fill(message.variables()))
                            .collect(Collectors.joining(", ")),
                    atRoute.at("invalidates").line());
        }
    }

    private void attempts(Message message) {
        String priority = call.priority().name().toLowerCase(Locale.ROOT);
        out.add("priority", priority, atRoute.at("priority").line(), priority);
        out.add("max-wait", words(Duration.ofMillis(call.maxWaitMillis())), inherited("max-wait"));
        out.add("timeout", words(route.timeout()), inherited("timeout"));
        boolean repeatable = !out.refused() && RetryStage.safeUntil(route, message, 0) > 0;
        String when = route.retries() == 0 || repeatable ? "" : ", only if nothing was sent";
        out.add(
                "retries",
                route.retries() + when,
                inherited("retries"),
                JsonObject.of("count", route.retries(), "after-sending", repeatable));
        BreakerSettings breaker = route.breaker();
        out.add(
                "breaker",
                breaker == null
                        ? "off"
                        : "opens for " + words(breaker.openFor()) + " when " + Math.round(breaker.failureRatio() * 100)
                                + "% of " + breaker.calls() + " calls fail",
                inherited("breaker"));
    }

    private @Nullable Integer inherited(String key) {
        Integer own = atRoute.at(key).line();
        return own != null ? own : atUpstream.at(key).line();
    }
}
