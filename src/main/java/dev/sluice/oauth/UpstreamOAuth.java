package dev.sluice.oauth;

import dev.sluice.core.Coordinator;
import dev.sluice.core.Events;
import dev.sluice.core.PolicyChange;
import dev.sluice.pipeline.Guard;
import dev.sluice.pipeline.PartnerTransport;
import dev.sluice.policy.model.Endpoint;
import dev.sluice.policy.model.OAuthSettings;
import dev.sluice.policy.model.Upstream;
import dev.sluice.redis.RedisLink;
import dev.sluice.redis.RedisLinks;
import dev.sluice.status.OAuthStatus;
import io.micrometer.core.instrument.MeterRegistry;
import java.util.List;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** One upstream's token, which outlives every reload that keeps the token request. On the coordinator. */
public final class UpstreamOAuth {
    /** Calls wait for the token request, so it gets less than a long {@code timeout}. */
    private static final long LONGEST_TIMEOUT_MILLIS = 10_000;

    private record Active(OAuthSettings settings, TokenSource source) {}

    private final String upstream;
    private final Coordinator coordinator;
    private final RedisLinks links;
    private final String replica;
    private final Events events;
    private final MeterRegistry registry;

    /** Null while the upstream has no {@code oauth}. A gauge reads it from another thread. */
    private volatile @Nullable Active active;

    private @Nullable TokenMeters meters;

    public UpstreamOAuth(
            String upstream,
            Coordinator coordinator,
            RedisLinks links,
            String replica,
            Events events,
            MeterRegistry registry) {
        this.upstream = upstream;
        this.coordinator = coordinator;
        this.links = links;
        this.replica = replica;
        this.events = events;
        this.registry = registry;
    }

    /** Gives the guard of every route, if there is one. {@code transports} makes a client for the token endpoint. */
    public List<Guard> prepare(Upstream next, Function<Endpoint, PartnerTransport> transports, PolicyChange change) {
        OAuthSettings settings = next.endpoint().oauth();
        if (settings == null) {
            change.onCommit(this::close);
            return List.of();
        }
        PartnerTransport transport =
                transports.apply(next.endpoint().at(settings.request().origin()));
        long timeoutMillis = Math.min(next.defaults().timeout().toMillis(), LONGEST_TIMEOUT_MILLIS);
        TokenSource.Terms terms = new TokenSource.Terms(
                new TokenEndpoint(coordinator, settings, transport, timeoutMillis)::fetch,
                settings.renewGap().toMillis());
        Active before = active;
        boolean sameRequest = before != null && before.settings().request().equals(settings.request());
        TokenSource source = before != null && sameRequest
                ? before.source()
                : new TokenSource(coordinator, store(settings), terms, this::fetched);
        change.onCommit(() -> {
            if (before != null && !sameRequest) {
                before.source().close();
            }
            source.follow(terms);
            active = new Active(settings, source);
            if (meters == null) {
                meters = new TokenMeters(upstream, registry, events, this::remainingMillis);
            }
        });
        return List.of(new TokenGuard(coordinator, source, settings));
    }

    public @Nullable OAuthStatus report() {
        Active now = active;
        if (now == null || meters == null) {
            return null;
        }
        return new OAuthStatus(
                remainingMillis(),
                meters.issued(),
                meters.failed(),
                now.source().state().failure());
    }

    public void close() {
        Active before = active;
        active = null;
        if (before != null) {
            before.source().close();
        }
        if (meters != null) {
            meters.close();
        }
        meters = null;
    }

    private TokenStore store(OAuthSettings settings) {
        RedisLink link = links.state();
        return link == null
                ? TokenStore.unshared(coordinator)
                : new RedisTokenStore(coordinator, link, replica, settings.request());
    }

    private void fetched(TokenState before, TokenState after, boolean afterRejection) {
        if (meters != null) {
            meters.fetched(before, after, afterRejection);
        }
    }

    private long remainingMillis() {
        Active current = active;
        long now = coordinator.millis();
        AccessToken token = current == null ? null : current.source().state().usable(now);
        return token == null ? 0 : token.expiresAt() - now;
    }
}
