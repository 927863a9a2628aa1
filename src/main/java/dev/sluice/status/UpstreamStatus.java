package dev.sluice.status;

import io.vertx.core.json.JsonObject;
import java.util.List;
import java.util.Objects;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** One upstream on one replica. A part is null where the policy does not use that feature. */
public record UpstreamStatus(
        @Nullable LimiterStatus limiter,
        @Nullable TrafficStatus traffic,
        List<BreakerStatus> breakers,
        @Nullable CacheStatus cache,
        @Nullable HeadroomStatus headroom,
        @Nullable OAuthStatus oauth,
        @Nullable ConnectionStatus connection,
        @Nullable KeysStatus keys,
        @Nullable DeferredStatus deferred,
        long unanswered)
        implements StatusPart {
    static UpstreamStatus fromJson(LenientJson json) {
        return new UpstreamStatus(
                json.has("state") ? LimiterStatus.fromJson(json) : null,
                json.optional("traffic", TrafficStatus::fromJson),
                json.list("breakers", BreakerStatus::fromJson),
                json.optional("cache", CacheStatus::fromJson),
                json.optional("headroom", HeadroomStatus::fromJson),
                json.optional("oauth", OAuthStatus::fromJson),
                json.optional("connection", ConnectionStatus::fromJson),
                json.has("unknown-outcomes") ? KeysStatus.fromJson(json) : null,
                json.optional("deferred", DeferredStatus::fromJson),
                json.whole("unanswered"));
    }

    public List<LimitStatus> limits() {
        return limiter == null ? List.of() : limiter.limits();
    }

    /** Whether the replica cannot read the shared limits. Their {@code used} is then a bound, not a count. */
    public boolean cutOff() {
        return limiter != null
                && (limiter.state().equals("share") || limiter.state().equals("unavailable"));
    }

    public long waiting() {
        return limiter == null ? 0 : limiter.waiting();
    }

    public long pausedMillis() {
        return limiter == null ? 0 : limiter.pausedMillis();
    }

    public long unknownOutcomes() {
        return keys == null ? 0 : keys.unknownOutcomes();
    }

    public boolean hasBreaker(String state) {
        return breakers.stream().anyMatch(breaker -> breaker.state().equals(state));
    }

    @Override
    public JsonObject toJson() {
        JsonObject json = new JsonObject().put("unanswered", unanswered);
        Stream.<StatusPart>of(limiter, keys).filter(Objects::nonNull).forEach(part -> json.mergeIn(part.toJson()));
        if (!breakers.isEmpty()) {
            json.put("breakers", StatusPart.array(breakers));
        }
        StatusPart.putIfPresent(json, "traffic", traffic);
        StatusPart.putIfPresent(json, "cache", cache);
        StatusPart.putIfPresent(json, "headroom", headroom);
        StatusPart.putIfPresent(json, "oauth", oauth);
        StatusPart.putIfPresent(json, "deferred", deferred);
        StatusPart.putIfPresent(json, "connection", connection);
        return json;
    }

    /** Collects the parts from the features that own them. */
    public static final class Builder {
        private List<BreakerStatus> breakers = List.of();
        private @Nullable LimiterStatus limiter;
        private @Nullable TrafficStatus traffic;
        private @Nullable CacheStatus cache;
        private @Nullable HeadroomStatus headroom;
        private @Nullable OAuthStatus oauth;
        private @Nullable ConnectionStatus connection;
        private @Nullable KeysStatus keys;
        private long unanswered;
        private @Nullable DeferredStatus deferred;

        public Builder limiter(LimiterStatus limiter) {
            this.limiter = limiter;
            return this;
        }

        public Builder traffic(TrafficStatus traffic) {
            this.traffic = traffic;
            return this;
        }

        public Builder cache(@Nullable CacheStatus cache) {
            this.cache = cache;
            return this;
        }

        public Builder headroom(@Nullable HeadroomStatus headroom) {
            this.headroom = headroom;
            return this;
        }

        public Builder oauth(@Nullable OAuthStatus oauth) {
            this.oauth = oauth;
            return this;
        }

        public Builder connection(ConnectionStatus connection) {
            this.connection = connection;
            return this;
        }

        public Builder keys(@Nullable KeysStatus keys) {
            this.keys = keys;
            return this;
        }

        public Builder deferred(@Nullable DeferredStatus deferred) {
            this.deferred = deferred;
            return this;
        }

        /** Attempts that wait for a connection or for the head of an answer. */
        public Builder unanswered(long unanswered) {
            this.unanswered = unanswered;
            return this;
        }

        public Builder breakers(List<BreakerStatus> breakers) {
            this.breakers = breakers;
            return this;
        }

        public UpstreamStatus build() {
            return new UpstreamStatus(
                    limiter,
                    traffic,
                    List.copyOf(breakers),
                    cache,
                    headroom,
                    oauth,
                    connection,
                    keys,
                    deferred,
                    unanswered);
        }
    }
}
