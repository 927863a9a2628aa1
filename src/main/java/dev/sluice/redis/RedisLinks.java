package dev.sluice.redis;

import dev.sluice.call.Coordinator;
import dev.sluice.call.Events;
import dev.sluice.call.Reporter;
import io.micrometer.core.instrument.MeterRegistry;
import io.quarkus.redis.runtime.client.config.RedisConfig;
import io.vertx.core.Future;
import io.vertx.core.Promise;
import io.vertx.core.json.JsonObject;
import io.vertx.redis.client.RedisOptions;
import jakarta.annotation.PreDestroy;
import jakarta.enterprise.inject.Instance;
import jakarta.enterprise.inject.Produces;
import jakarta.inject.Singleton;
import java.time.Duration;
import java.util.Objects;
import java.util.stream.Stream;
import org.eclipse.microprofile.config.inject.ConfigProperty;
import org.jboss.logging.Logger;
import org.jspecify.annotations.Nullable;

/** The links that the process settings name. */
@Singleton
final class RedisLinks implements Links, Reporter {
    private static final Logger LOG = Logger.getLogger(RedisLinks.class);

    private final Coordinator coordinator;
    private final @Nullable RedisLink state;
    private final @Nullable RedisLink cache;
    private final boolean oneServer;

    RedisLinks(
            Coordinator coordinator,
            ClientOptions clients,
            LinkSettings settings,
            Instance<Events> log,
            MeterRegistry meters) {
        this.coordinator = coordinator;
        RedisOptions stateOptions = clients.of(RedisConfig.DEFAULT_CLIENT_NAME);
        RedisOptions cacheOptions = clients.of("cache");
        oneServer = cacheOptions == null
                || (stateOptions != null && cacheOptions.getEndpoints().equals(stateOptions.getEndpoints()));
        if (stateOptions == null) {
            state = null;
            cache = null;
            LOG.info("Running in single-node mode, because QUARKUS_REDIS_HOSTS is not set: limits, payment records and"
                    + " the cache are kept in memory until this process ends. Run no second replica beside it.");
            if (cacheOptions != null) {
                LOG.warn("QUARKUS_REDIS_CACHE_HOSTS has no effect without QUARKUS_REDIS_HOSTS.");
            }
        } else {
            // The event log is itself kept in Redis, so it can be looked up only once the links exist.
            Events events = (kind, upstream, text) -> log.get().record(kind, upstream, text);
            state = new RedisLink("state", coordinator, stateOptions, settings, events, meters);
            cache = new RedisLink(
                    "cache",
                    coordinator,
                    Objects.requireNonNullElse(cacheOptions, stateOptions),
                    settings,
                    events,
                    meters);
        }
    }

    @Produces
    static LinkSettings settings(
            @ConfigProperty(name = "sluice.redis.deadline", defaultValue = "200ms") Duration deadline,
            @ConfigProperty(name = "sluice.redis.breaker.failure-ratio", defaultValue = "50%") String ratio,
            @ConfigProperty(name = "sluice.redis.breaker.calls", defaultValue = "20") int calls,
            @ConfigProperty(name = "sluice.redis.breaker.open-for", defaultValue = "2s") Duration openFor) {
        double part = Double.parseDouble(ratio.replace("%", "")) / (ratio.contains("%") ? 100 : 1);
        return new LinkSettings(deadline.toMillis(), part, calls, openFor.toMillis());
    }

    @Override
    public @Nullable Link state() {
        return state;
    }

    @Override
    public @Nullable Link cache() {
        return cache;
    }

    @Override
    public boolean oneServer() {
        return oneServer;
    }

    @Override
    public Future<Void> tried() {
        Promise<Void> tried = Promise.promise();
        RedisLink link = state;
        coordinator.execute(() -> (link == null ? Future.<Void>succeededFuture() : link.tried()).onComplete(tried));
        return tried.future();
    }

    @Override
    public JsonObject report() {
        if (state == null || cache == null) {
            return new JsonObject().put("mode", "single-node");
        }
        return new JsonObject()
                .put("mode", "redis")
                .put(
                        "redis",
                        new JsonObject()
                                .put("state", state.report())
                                .put("cache", cache.report().put("same-as-state", oneServer)));
    }

    @PreDestroy
    void close() {
        Stream.of(state, cache).filter(Objects::nonNull).forEach(link -> coordinator.execute(link::close));
    }
}
