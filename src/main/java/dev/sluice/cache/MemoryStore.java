package dev.sluice.cache;

import com.github.benmanes.caffeine.cache.Cache;
import com.github.benmanes.caffeine.cache.Caffeine;
import dev.sluice.call.Clock;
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
 * <p>A purge touches no entry. It takes the next number and notes it against its marks, and a copy is checked against
 * those notes when it is next read. While no purge comes, that is one comparison. So that the notes stay few, every
 * {@value #NOTES} of them all copies are checked and the older notes are dropped.
 */
// Caffeine finds its class for a cache bounded by weight by name, and Quarkus does not list that one.
@RegisterForReflection(classNames = "com.github.benmanes.caffeine.cache.SSMW")
final class MemoryStore implements Store {
    static final int NOTES = 20_000;

    private final Clock clock;
    private final Cache<Key, Item> items;
    private final Map<String, Long> notes = new ConcurrentHashMap<>();
    private volatile long purges;
    private volatile long forgottenUpTo;
    private long sweptAt;
    private int notedSinceSweep;

    MemoryStore(Clock clock, long maxBytes) {
        this.clock = clock;
        this.items = Caffeine.newBuilder()
                .maximumWeight(maxBytes)
                .weigher(MemoryStore::weight)
                // Evicting on the writer's thread keeps the bound however fast keys come.
                .executor(Runnable::run)
                .build();
    }

    @Nullable
    Item get(Key key) {
        Item item = items.getIfPresent(key);
        if (item instanceof Copy copy && !current(copy)) {
            drop(copy);
            return null;
        }
        return item;
    }

    /** Keeps {@code item}, unless it is a copy that has been purged or whose load began before the present one's. */
    void put(Key key, Item item) {
        if (!(item instanceof Copy copy)) {
            items.put(key, item);
        } else if (current(copy)) {
            items.asMap()
                    .merge(
                            key,
                            copy,
                            (old, ignored) -> old instanceof Copy rival
                                            && rival.began.millis() > copy.began.millis()
                                            && current(rival)
                                    ? rival
                                    : copy);
        }
    }

    /** Notes that nobody should wait for another's answer, unless a copy has come meanwhile. */
    void markUncacheable(Key key, long until) {
        items.asMap()
                .merge(key, new Item.Uncacheable(until), (old, mark) -> old instanceof Item.Uncacheable ? mark : old);
    }

    /** Whether no purge that this replica has heard of has ended the copy. */
    boolean current(Copy copy) {
        long latest = purges;
        long survived = copy.survived;
        if (survived == latest) {
            return true;
        }
        if (purgedSince(copy.entry.marks(), survived)) {
            return false;
        }
        copy.survived = latest;
        return true;
    }

    boolean purgedSince(List<String> marks, long since) {
        for (String mark : marks) {
            if (notes.getOrDefault(mark, 0L) > since) {
                return true;
            }
        }
        return since < forgottenUpTo;
    }

    synchronized void note(List<String> marks) {
        if (marks.isEmpty()) {
            return;
        }
        long number = purges + 1;
        marks.forEach(mark -> notes.put(mark, number));
        purges = number;
        notedSinceSweep += marks.size();
        if (notedSinceSweep >= NOTES) {
            items.asMap().values().removeIf(item -> item instanceof Copy copy && !current(copy));
            // The notes since the sweep before stay, for the loads that are under way.
            forgottenUpTo = sweptAt;
            notes.values().removeIf(noted -> noted <= forgottenUpTo);
            sweptAt = number;
            notedSinceSweep = 0;
        }
    }

    long purges() {
        return purges;
    }

    Ticket ticket(long stamp) {
        return new Ticket(purges, stamp, clock.millis());
    }

    long bytes() {
        return items.policy().eviction().orElseThrow().weightedSize().orElseThrow();
    }

    long size() {
        return items.estimatedSize();
    }

    @Override
    public boolean trusts(Copy copy, long now, long recheckMillis) {
        return true;
    }

    @Override
    public Future<Found> find(Key key, @Nullable Copy held, boolean lead, Context home) {
        return Future.succeededFuture(findHere(key, 0));
    }

    Found findHere(Key key, long stamp) {
        return new Found(get(key), Standing.UNASKED, ticket(stamp), Found.NO_LEASE);
    }

    @Override
    public Future<Void> save(Key primary, Copy copy, long keepMillis, Context home) {
        put(copy.key, copy);
        if (!copy.key.equals(primary)) {
            put(primary, new Item.Variants(copy.entry.head().vary));
        }
        return Future.succeededFuture();
    }

    @Override
    public void drop(Copy copy) {
        items.asMap().remove(copy.key, copy);
    }

    @Override
    public Future<Purged> purge(String upstream, List<String> marks, Watch watch, Context home) {
        return Future.succeededFuture(purgeHere(marks, watch, 0));
    }

    synchronized Purged purgeHere(List<String> marks, Watch watch, long stamp) {
        boolean contested = purgedSince(watch.marks(), watch.since().purges());
        note(marks);
        return new Purged(true, contested, ticket(stamp));
    }

    @Override
    public int pendingPurges(String upstream) {
        return 0;
    }

    private static int weight(Key key, Item item) {
        if (item instanceof Copy copy) {
            Entry entry = copy.entry;
            // The table may go on holding an earlier, equal key beside the copy's own.
            return 2 * key.weight()
                    + entry.head().weight()
                    + entry.body().length()
                    + 72 * entry.marks().size();
        }
        return key.weight()
                + (item instanceof Item.Variants variants
                        ? 80 * variants.names().size()
                        : 0);
    }
}
