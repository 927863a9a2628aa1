package dev.sluice.cache;

import dev.sluice.cache.load.BackgroundLoadReporter;
import dev.sluice.cache.load.CacheMeters;
import dev.sluice.cache.load.CacheReadStage;
import dev.sluice.cache.load.RouteCache;
import dev.sluice.cache.load.RouteCaches;
import dev.sluice.cache.load.SharedLoad;
import dev.sluice.cache.purge.PurgeOnWriteStage;
import dev.sluice.cache.purge.PurgeRequest;
import dev.sluice.cache.store.CacheKey;
import dev.sluice.cache.store.CacheStore;
import dev.sluice.core.Events;
import dev.sluice.core.Loop;
import dev.sluice.core.PolicyChange;
import dev.sluice.pipeline.Stage;
import dev.sluice.policy.model.Route;
import dev.sluice.policy.model.Upstream;
import dev.sluice.status.CacheStatus;
import io.vertx.core.Context;
import io.vertx.core.Future;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.BiFunction;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** One upstream's loads under way and its cache meters, which outlive reloads. On the coordinator. */
public final class UpstreamCache {
    private final String upstream;
    private final CacheStorage storage;
    private final Loop loop;
    private final Map<CacheKey, SharedLoad> loads = new ConcurrentHashMap<>();

    /** Null while no route is cached. */
    private @Nullable CacheMeters meters;

    private Set<String> cachedRoutes = Set.of();

    public UpstreamCache(String upstream, CacheStorage storage) {
        this.upstream = upstream;
        this.storage = storage;
        this.loop = storage.loop();
    }

    /** Gives a function that puts the cache's stages in front of a route's next stage. */
    public BiFunction<Route, Stage, Stage> prepare(Upstream settings, PolicyChange change) {
        Set<String> cached = settings.allRoutes().stream()
                .filter(route -> route.cache() != null)
                .map(Route::name)
                .collect(Collectors.toSet());
        if (cached.isEmpty()) {
            change.onCommit(this::close);
            return (route, next) -> next;
        }
        CacheMeters nextMeters = prepareMeters(cached, change);
        RouteCaches caches = new RouteCaches(loop, storage.memory(), storage.store(), settings);
        return (route, next) -> {
            RouteCache cache = caches.of(route);
            var background = new BackgroundLoadReporter(loop, upstream, route.name(), storage.observers());
            Stage reads = cache == null
                    ? next
                    : new CacheReadStage(loop, route, cache, next, loads, nextMeters.route(route.name()), background);
            return new PurgeOnWriteStage(loop, storage.store(), settings, route, caches, nextMeters, reads);
        };
    }

    /** Runs an operator's purge. Completes with false if Redis has yet to pass it to the other replicas. */
    public Future<Boolean> purge(PurgeRequest purge, Context coordinator, Events byOperator) {
        if (meters != null) {
            meters.purged();
        }
        byOperator.record("purge", upstream, "An operator purged " + purge.what() + ".");
        return storage.store()
                .purge(upstream, List.of(purge.purgeTag(upstream)), CacheStore.PurgeWatch.NOTHING, coordinator)
                .map(CacheStore.PurgeResult::shared);
    }

    public @Nullable CacheStatus report() {
        return meters == null ? null : meters.report(storage.store().pendingPurges(upstream));
    }

    public void close() {
        if (meters != null) {
            meters.close();
        }
        meters = null;
        cachedRoutes = Set.of();
    }

    private CacheMeters prepareMeters(Set<String> cached, PolicyChange change) {
        boolean first = meters == null;
        CacheMeters next = meters == null ? new CacheMeters(storage.registry(), upstream) : meters;
        change.onAbort(first ? next::close : () -> next.keepOnly(cachedRoutes));
        change.onCommit(() -> {
            meters = next;
            cachedRoutes = cached;
            next.keepOnly(cached);
            if (first) {
                sampleEachSecond(next);
            }
        });
        return next;
    }

    private void sampleEachSecond(CacheMeters sampled) {
        if (sampled.equals(meters)) {
            loop.schedule(1000, () -> sampleEachSecond(sampled));
            sampled.tick(storage.store().pendingPurges(upstream));
        }
    }
}
