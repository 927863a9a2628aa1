package dev.sluice.redis.topology;

import dev.sluice.core.Coordinator;
import dev.sluice.core.Events;
import dev.sluice.redis.RedisLink;
import dev.sluice.redis.RedisLinks;
import dev.sluice.redis.client.LinkSettings;
import dev.sluice.status.RedisLinksStatus;
import dev.sluice.status.ReplicaStatus;
import dev.sluice.status.StatusReporter;
import io.micrometer.core.instrument.MeterRegistry;
import io.quarkus.redis.runtime.client.config.RedisConfig;
import io.vertx.core.Future;
import io.vertx.core.Promise;
import io.vertx.redis.client.RedisOptions;
import jakarta.annotation.PreDestroy;
import jakarta.enterprise.inject.Instance;
import jakarta.enterprise.inject.Produces;
import jakarta.inject.Singleton;
import java.time.Duration;
import java.util.Objects;
import java.util.Optional;
import java.util.stream.Stream;
import org.eclipse.microprofile.config.inject.ConfigProperty;
import org.jboss.logging.Logger;
import org.jspecify.annotations.Nullable;

/** The links that the process settings name. */
@Singleton
final class ConfiguredRedisLinks implements RedisLinks, StatusReporter {
    private static final Logger LOG = Logger.getLogger(ConfiguredRedisLinks.class);

    private final Coordinator coordinator;
    private final @Nullable RoutingRedisLink state;
    private final @Nullable RoutingRedisLink cache;
    private final boolean oneServer;

    ConfiguredRedisLinks(
            Coordinator coordinator,
            QuarkusRedisOptions clients,
            LinkSettings settings,
            Instance<Events> log,
            MeterRegistry meters,
            @ConfigProperty(name = "sluice.records.url") Optional<String> recordsUrl) {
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
            state = new RoutingRedisLink(
                    "state", recordsUrl.isEmpty(), coordinator, stateOptions, settings, events, meters);
            cache = new RoutingRedisLink(
                    "cache",
                    false,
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
    public @Nullable RedisLink state() {
        return state;
    }

    @Override
    public @Nullable RedisLink cache() {
        return cache;
    }

    @Override
    public boolean oneServer() {
        return oneServer;
    }

    @Override
    public Future<Void> tried() {
        Promise<Void> tried = Promise.promise();
        RoutingRedisLink link = state;
        coordinator.execute(() -> (link == null ? Future.<Void>succeededFuture() : link.tried()).onComplete(tried));
        return tried.future();
    }

    @Override
    public void report(ReplicaStatus.Builder status) {
        if (state != null && cache != null) {
            status.redis(new RedisLinksStatus(state.status(), cache.status(), oneServer));
        }
    }

    @PreDestroy
    void close() {
        Stream.of(state, cache).filter(Objects::nonNull).forEach(link -> coordinator.execute(link::close));
    }
}
