package dev.sluice.cache;

import dev.sluice.cache.store.CacheStore;
import dev.sluice.cache.store.MemoryCacheStore;
import dev.sluice.cache.store.RedisCacheStore;
import dev.sluice.cluster.Fleet;
import dev.sluice.core.Drainable;
import dev.sluice.core.Events;
import dev.sluice.core.Loop;
import dev.sluice.encryption.Encryption;
import dev.sluice.encryption.SecretKeys;
import dev.sluice.pipeline.CallObserver;
import dev.sluice.policy.syntax.Units;
import dev.sluice.redis.RedisLink;
import dev.sluice.redis.RedisLinks;
import dev.sluice.status.LocalCacheStatus;
import dev.sluice.status.ReplicaStatus;
import dev.sluice.status.StatusReporter;
import io.micrometer.core.instrument.Gauge;
import io.micrometer.core.instrument.MeterRegistry;
import io.quarkus.arc.All;
import io.vertx.core.Future;
import jakarta.inject.Singleton;
import java.util.List;
import org.eclipse.microprofile.config.inject.ConfigProperty;
import org.jspecify.annotations.Nullable;

/** The cache's stores, which all upstreams share. On the coordinator. */
@Singleton
public final class CacheStorage implements StatusReporter, Drainable {
    private final Loop loop;
    private final RedisLinks links;
    private final Fleet fleet;
    private final SecretKeys secretKeys;
    private final Events events;
    private final MeterRegistry registry;
    private final List<CallObserver> observers;
    private final long maxBytes;
    private final MemoryCacheStore memory;
    private @Nullable CacheStore store;

    CacheStorage(
            Loop loop,
            RedisLinks links,
            Fleet fleet,
            Encryption encryption,
            Events events,
            MeterRegistry registry,
            @All List<CallObserver> observers,
            @ConfigProperty(name = "sluice.l1.size", defaultValue = "64MiB") String size) {
        this.loop = loop;
        this.links = links;
        this.fleet = fleet;
        this.secretKeys = encryption.keys();
        this.events = events;
        this.registry = registry;
        this.observers = observers;
        this.maxBytes = Units.size(size);
        this.memory = new MemoryCacheStore(loop, maxBytes);
        Gauge.builder("sluice.cache.l1.bytes", memory, MemoryCacheStore::bytes)
                .description("Heap that L1's entries take, by its own estimate")
                .register(registry);
        Gauge.builder("sluice.cache.l1.entries", memory, MemoryCacheStore::size)
                .description("Entries in L1")
                .register(registry);
        fleet.onLostReplica(this::replaceLostPurges);
    }

    @Override
    public void report(ReplicaStatus.Builder status) {
        status.localCache(new LocalCacheStatus(memory.bytes(), maxBytes, memory.size()));
    }

    @Override
    public Future<Void> drain() {
        return store instanceof RedisCacheStore shared ? shared.flush() : Future.succeededFuture();
    }

    /** Made at first use, so that a gateway without a cache subscribes to nothing. */
    CacheStore store() {
        if (store == null) {
            RedisLink link = links.cache();
            store = link == null
                    ? memory
                    : new RedisCacheStore(
                            loop, link, links.oneServer(), fleet.replicaId(), memory, secretKeys, registry);
        }
        return store;
    }

    MemoryCacheStore memory() {
        return memory;
    }

    Loop loop() {
        return loop;
    }

    MeterRegistry registry() {
        return registry;
    }

    List<CallObserver> observers() {
        return observers;
    }

    /** Nobody knows what the replica had purged, so nothing that was cached before counts as current. */
    private void replaceLostPurges(String upstream, String replica) {
        if (store instanceof RedisCacheStore shared) {
            String news = replica + " ended while Redis was away, perhaps with purges that Redis never got."
                    + " Cached entries are being loaded again.";
            shared.reloadAll(upstream).onSuccess(hadEntries -> {
                if (hadEntries) {
                    events.record("cache-reload", upstream, news);
                }
            });
        }
    }
}
