package dev.sluice.idempotency.index;

import dev.sluice.core.Loop;
import dev.sluice.idempotency.record.IdempotencyRecord;
import dev.sluice.idempotency.record.UsedKey;
import dev.sluice.idempotency.store.BatchPipeline;
import dev.sluice.idempotency.store.KeyIndex;
import dev.sluice.idempotency.store.RecordStore;
import dev.sluice.redis.RedisNotReady;
import io.vertx.core.Future;
import io.vertx.core.Promise;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.Iterator;
import java.util.List;
import java.util.Optional;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/**
 * Keeps this replica's copy of one upstream's index of used keys, and writes it back when Redis has lost data.
 *
 * <p>Redis adds a key to the index in the same step that lets its call be written, and claims consult only Redis. The
 * copy follows the index's feed four times a second, and is read whole at the start and after a gap in the feed.
 */
public final class KeyIndexFollower {
    private static final long FOLLOW_MILLIS = 250;
    private static final int CHANGES_AT_ONCE = 1000;

    /**
     * For how long another replica's word holds that every record has its entry. In a longer gap a replica of the first
     * release may have come and gone unseen.
     */
    private static final long COMPLETE_MILLIS = 4 * FOLLOW_MILLIS;

    private final String upstream;
    private final Loop loop;
    private final RecordStore store;
    private final KeyIndex index;
    private final UsedKeyTable table;
    private final IndexBackfill backfill;
    private final BatchPipeline pipeline = new BatchPipeline();
    private KeyIndex.Position position = KeyIndex.Position.NONE;
    private Future<Void> following = Future.succeededFuture();
    private Future<Void> loading = Future.failedFuture(new RedisNotReady());
    private boolean mustLoad = true;
    private boolean loadedOnce;
    private boolean holdsKeys;
    private boolean stopped;
    private long lostRecords;

    public KeyIndexFollower(
            String upstream, Loop loop, RecordStore store, KeyIndex index, UsedKeyTable table, IndexBackfill backfill) {
        this.upstream = upstream;
        this.loop = loop;
        this.store = store;
        this.index = index;
        this.table = table;
        this.backfill = backfill;
    }

    public void start() {
        if (!stopped) {
            loop.scheduleAligned(FOLLOW_MILLIS, () -> catchUp().onComplete(ignored -> start()));
        }
    }

    public void stop() {
        stopped = true;
    }

    /** Reads the feed to its end. */
    public Future<Void> catchUp() {
        if (following.isComplete()) {
            following = follow();
        }
        return following;
    }

    /**
     * Must succeed before records are written back after a loss. From then on Redis notices an eviction of the index,
     * which could otherwise take the entries of keys that are too new to be in any replica's copy of it.
     */
    public Future<Void> beginWriteBack() {
        return index.restore(List.of());
    }

    /** After a loss, writes the copy back. Otherwise it holds a starting replica back until it has its first copy. */
    public Future<Void> writeBack(boolean lost) {
        if (lost) {
            // A stale Redis numbers its feed again from an earlier place, and may have lost its lists but not its
            // records.
            mustLoad = true;
            backfill.scanAgain();
            return restore();
        }
        return loadedOnce ? Future.succeededFuture() : catchUp().compose(caughtUp -> loading);
    }

    /** What the fleet knew of a key when this replica last had Redis. */
    public Optional<UsedKey> find(String id) {
        return table.get(UsedKey.hash(id), store.now()).filter(entry -> !entry.isFreed());
    }

    /** Whether the key has been sent, freed or stored anew since this deferred call was stored. */
    public boolean knowsLaterThan(IdempotencyRecord deferred) {
        return table.get(UsedKey.hash(deferred.id()), store.now())
                .filter(entry -> entry.follows(deferred.claim()))
                .isPresent();
    }

    public boolean holdsKeys() {
        return holdsKeys;
    }

    /** How many keys are known only by their ids. */
    public long lostRecords() {
        return lostRecords;
    }

    private Future<Void> follow() {
        return index.changesSince(position, CHANGES_AT_ONCE, backfill.isComplete())
                .compose(changes -> {
                    backfill.check(!changes.continuous() && changes.millisSinceComplete() > COMPLETE_MILLIS);
                    position = changes.next();
                    lostRecords = changes.lostRecords();
                    keep(changes.entries());
                    mustLoad |= !changes.continuous();
                    if (mustLoad && loading.isComplete()) {
                        mustLoad = false;
                        loading = Future.<Void>future(loaded -> load(KeyIndex.START, loaded))
                                .andThen(result -> {
                                    loadedOnce |= result.succeeded();
                                    mustLoad |= result.failed();
                                });
                    }
                    return changes.entries().size() < CHANGES_AT_ONCE ? Future.succeededFuture() : follow();
                });
    }

    private void load(String cursor, Promise<Void> loaded) {
        index.entries(cursor)
                .onComplete(
                        page -> {
                            keep(page.items());
                            if (page.isLast()) {
                                loaded.complete();
                            } else {
                                load(page.cursor(), loaded);
                            }
                        },
                        loaded::fail);
    }

    private void keep(List<UsedKey> entries) {
        long now = store.now();
        entries.forEach(entry -> table.put(upstream, entry, now));
        holdsKeys |= !entries.isEmpty();
    }

    private Future<Void> restore() {
        Iterator<Integer> segments = IntStream.range(0, UsedKeyTable.SEGMENTS).iterator();
        Deque<UsedKey> pending = new ArrayDeque<>();
        return pipeline.run(() -> {
            while (pending.size() < CHANGES_AT_ONCE && segments.hasNext()) {
                pending.addAll(table.entries(upstream, segments.next(), store.now()));
            }
            List<UsedKey> batch = Stream.generate(pending::remove)
                    .limit(Math.min(pending.size(), CHANGES_AT_ONCE))
                    .toList();
            return batch.isEmpty() ? null : index.restore(batch);
        });
    }
}
