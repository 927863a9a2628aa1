package dev.sluice.cache.store;

import com.github.benmanes.caffeine.cache.Cache;
import com.github.benmanes.caffeine.cache.Caffeine;
import dev.sluice.cache.http.CacheEntry;
import dev.sluice.core.Clock;
import io.quarkus.runtime.annotations.RegisterForReflection;
import io.vertx.core.Context;
import io.vertx.core.Future;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import org.jspecify.annotations.Nullable;

/**
 * L1, bounded in bytes, and the whole store in single-node mode. Any thread may use it.
 *
 * <p>A purge visits no entry. Purges are numbered, and each records its number under its tags. When a copy is next
 * read, its tags are looked up, unless there has been no purge since its last check. To bound that map, after every
 * {@value #TAGS_BETWEEN_SWEEPS} purged tags a sweep checks all copies and forgets the older tags.
 */
// Caffeine finds its class for a cache bounded by weight by name, and Quarkus does not list that one.
@RegisterForReflection(classNames = "com.github.benmanes.caffeine.cache.SSMW")
public final class MemoryCacheStore implements CacheStore {
    static final int TAGS_BETWEEN_SWEEPS = 20_000;

    private final Clock clock;
    private final Cache<CacheKey, CacheItem> items;
    private final Map<String, Long> lastPurgeOfTag = new ConcurrentHashMap<>();
    private volatile long purges;
    private volatile long forgottenUpTo;
    private long sweptAt;
    private int tagsSinceSweep;

    public MemoryCacheStore(Clock clock, long maxBytes) {
        this.clock = clock;
        this.items = Caffeine.newBuilder()
                .maximumWeight(maxBytes)
                .weigher(MemoryCacheStore::weight)
                // Evicting on the writer's thread keeps the bound however fast keys come.
                .executor(Runnable::run)
                .build();
    }

    public @Nullable CacheItem get(CacheKey key) {
        CacheItem item = items.getIfPresent(key);
        if (item instanceof LocalEntry copy && !current(copy)) {
            drop(copy);
            return null;
        }
        return item;
    }

    /** Keeps {@code item}, unless it is a copy that has been purged or whose load began before the present one's. */
    void put(CacheKey key, CacheItem item) {
        if (!(item instanceof LocalEntry copy)) {
            items.put(key, item);
        } else if (current(copy)) {
            items.asMap()
                    .merge(
                            key,
                            copy,
                            (old, ignored) -> old instanceof LocalEntry stored
                                            && stored.began.millis() > copy.began.millis()
                                            && current(stored)
                                    ? stored
                                    : copy);
        }
    }

    /** Records that calls for this key should not wait for each other, unless a copy has been stored meanwhile. */
    public void markUncacheable(CacheKey key, long until) {
        items.asMap()
                .merge(
                        key,
                        new CacheItem.Uncacheable(until),
                        (old, fresh) -> old instanceof CacheItem.Uncacheable ? fresh : old);
    }

    /** Whether the copy is unaffected by every purge that this replica knows of. */
    public boolean current(LocalEntry copy) {
        long latest = purges;
        long checkedUpToPurge = copy.checkedUpToPurge;
        if (checkedUpToPurge == latest) {
            return true;
        }
        if (purgedSince(copy.entry.purgeTags(), checkedUpToPurge)) {
            return false;
        }
        copy.checkedUpToPurge = latest;
        return true;
    }

    public boolean purgedSince(List<String> purgeTags, long since) {
        for (String purgeTag : purgeTags) {
            if (lastPurgeOfTag.getOrDefault(purgeTag, 0L) > since) {
                return true;
            }
        }
        return since < forgottenUpTo;
    }

    synchronized void recordPurge(List<String> purgeTags) {
        if (purgeTags.isEmpty()) {
            return;
        }
        long number = purges + 1;
        purgeTags.forEach(purgeTag -> lastPurgeOfTag.put(purgeTag, number));
        purges = number;
        tagsSinceSweep += purgeTags.size();
        if (tagsSinceSweep >= TAGS_BETWEEN_SWEEPS) {
            items.asMap().values().removeIf(item -> item instanceof LocalEntry copy && !current(copy));
            // Tags purged since the previous sweep stay, because loads that are under way must be checked against them.
            forgottenUpTo = sweptAt;
            lastPurgeOfTag.values().removeIf(purgeNumber -> purgeNumber <= forgottenUpTo);
            sweptAt = number;
            tagsSinceSweep = 0;
        }
    }

    public long purges() {
        return purges;
    }

    PurgeVersion version(long redisMicros) {
        return new PurgeVersion(purges, redisMicros, clock.millis());
    }

    public long bytes() {
        return items.policy().eviction().orElseThrow().weightedSize().orElseThrow();
    }

    public long size() {
        return items.estimatedSize();
    }

    @Override
    public boolean trusts(LocalEntry copy, long now, long recheckMillis) {
        return true;
    }

    @Override
    public Future<FindResult> find(CacheKey key, @Nullable LocalEntry held, boolean lead, Context context) {
        return Future.succeededFuture(findHere(key, 0));
    }

    FindResult findHere(CacheKey key, long redisMicros) {
        return new FindResult(get(key), PurgeState.NOT_ASKED, version(redisMicros), FindResult.NO_LEASE);
    }

    @Override
    public Future<Void> save(CacheKey primary, LocalEntry copy, long keepMillis, Context context) {
        put(copy.key, copy);
        if (!copy.key.equals(primary)) {
            put(primary, new CacheItem.Variants(copy.entry.head().vary));
        }
        return Future.succeededFuture();
    }

    @Override
    public void drop(LocalEntry copy) {
        items.asMap().remove(copy.key, copy);
    }

    @Override
    public Future<PurgeResult> purge(String upstream, List<String> purgeTags, PurgeWatch watch, Context context) {
        return Future.succeededFuture(purgeHere(purgeTags, watch, 0));
    }

    synchronized PurgeResult purgeHere(List<String> purgeTags, PurgeWatch watch, long redisMicros) {
        boolean watchedTagPurged = purgedSince(watch.purgeTags(), watch.since().purges());
        recordPurge(purgeTags);
        return new PurgeResult(true, watchedTagPurged, version(redisMicros));
    }

    @Override
    public int pendingPurges(String upstream) {
        return 0;
    }

    private static int weight(CacheKey key, CacheItem item) {
        if (item instanceof LocalEntry copy) {
            CacheEntry entry = copy.entry;
            // The table may go on holding an earlier, equal key beside the copy's own.
            return 2 * key.weight()
                    + entry.head().weight()
                    + entry.body().length()
                    + 72 * entry.purgeTags().size();
        }
        return key.weight()
                + (item instanceof CacheItem.Variants variants
                        ? 80 * variants.names().size()
                        : 0);
    }
}
