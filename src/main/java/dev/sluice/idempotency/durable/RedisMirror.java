package dev.sluice.idempotency.durable;

import dev.sluice.core.Loop;
import dev.sluice.idempotency.record.IdempotencyRecord;
import dev.sluice.idempotency.store.RecordStore;
import dev.sluice.idempotency.store.StoredRecord;
import dev.sluice.redis.RedisLink;
import dev.sluice.redis.RedisServerInfo;
import io.vertx.core.Future;
import java.util.ArrayList;
import java.util.Iterator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.LongSupplier;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * Writes to Redis what PostgreSQL has committed, without making a call wait, and remembers since when it has failed to.
 * A busy replica gathers the changes of a moment, so that most keys are written once instead of three times.
 */
final class RedisMirror {
    private static final long GATHER_MILLIS = 100;

    /** How many changes in that time are written one by one. */
    private static final int CALM = 30;

    /** Ended calls are written so many at a time, since slots are not granted while Redis takes a longer batch. */
    private static final int ENDED_AT_ONCE = 32;

    private static final int BATCH_BYTES = 512 * 1024;

    /** The copies must leave room for the limits. */
    private static final double MOST_FULLNESS = 0.8;

    /** A change is offered well within this time of its commit. */
    private static final long COMMIT_MARGIN_MILLIS = 30_000;

    private final Loop loop;
    private final RedisLink link;
    private final RecordStore redis;
    private final LongSupplier postgresNow;
    private final Map<String, IdempotencyRecord> offered = new LinkedHashMap<>();
    private int offeredLately;
    private long endedUnwritten;
    private @Nullable Long missedFrom;

    RedisMirror(Loop loop, RedisLink link, RecordStore redis, LongSupplier postgresNow) {
        this.loop = loop;
        this.link = link;
        this.redis = redis;
        this.postgresNow = postgresNow;
    }

    void offer(List<IdempotencyRecord> records) {
        if (records.isEmpty()) {
            return;
        }
        if (offeredLately == 0) {
            loop.schedule(GATHER_MILLIS, () -> {
                offeredLately = 0;
                flush();
            });
        }
        offeredLately += records.size();
        records.forEach(record -> offered.merge(record.id(), record, (old, next) -> old.supersedes(next) ? old : next));
        endedUnwritten += records.stream().filter(RedisMirror::hasEnded).count();
        if (offeredLately <= CALM || offered.size() >= RecordStore.BATCH) {
            flush();
        } else if (endedUnwritten >= ENDED_AT_ONCE) {
            flush(RedisMirror::hasEnded);
        }
    }

    boolean canWrite() {
        RedisServerInfo info = link.info();
        return link.available() && (info == null || info.fullness() < MOST_FULLNESS);
    }

    /** Leases go first, so that no claim under way is ever seen without its own. */
    Future<Void> write(List<StoredRecord> records) {
        List<Future<?>> writes = new ArrayList<>();
        Iterator<StoredRecord> left = records.iterator();
        while (left.hasNext()) {
            List<IdempotencyRecord> batch = new ArrayList<>();
            List<IdempotencyRecord> leased = new ArrayList<>();
            for (long bytes = 0; left.hasNext() && batch.size() < RecordStore.BATCH && bytes < BATCH_BYTES; ) {
                StoredRecord stored = left.next();
                batch.add(stored.record());
                bytes += stored.record().answer().length();
                if (stored.leased() && stored.record().phase().needsLease()) {
                    leased.add(stored.record());
                }
            }
            if (!leased.isEmpty()) {
                writes.add(redis.renew(leased));
            }
            writes.add(redis.merge(batch));
        }
        return Future.all(writes).mapEmpty();
    }

    /** Notes that Redis may lack the changes since a time of PostgreSQL's. */
    void missed(long from) {
        missedFrom = missedFrom == null ? from : Math.min(missedFrom, from);
    }

    /** Notes that another replica may have died with changes that it had yet to write. */
    void peerMissed() {
        missed(postgresNow.getAsLong() - COMMIT_MARGIN_MILLIS);
    }

    boolean hasMissed() {
        return missedFrom != null;
    }

    /** Gives what {@link #missed} has noted since the last call, if anything. */
    @Nullable
    Long takeMissed() {
        Long from = missedFrom;
        missedFrom = null;
        return from;
    }

    /** Writes what has been gathered. */
    void flush() {
        flush(record -> true);
    }

    private static boolean hasEnded(IdempotencyRecord record) {
        return !record.phase().needsLease();
    }

    private void flush(Predicate<IdempotencyRecord> which) {
        List<StoredRecord> records = offered.values().stream()
                .filter(which)
                .map(record -> new StoredRecord(record, true))
                .toList();
        offered.values().removeIf(which);
        endedUnwritten = 0;
        if (records.isEmpty()) {
            return;
        }
        long from = postgresNow.getAsLong() - COMMIT_MARGIN_MILLIS;
        if (canWrite()) {
            write(records).onFailure(failure -> missed(from));
        } else {
            missed(from);
        }
    }
}
