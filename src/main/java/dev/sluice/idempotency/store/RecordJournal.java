package dev.sluice.idempotency.store;

import dev.sluice.core.Loop;
import dev.sluice.idempotency.record.IdempotencyRecord;
import dev.sluice.idempotency.record.KeyPhase;
import dev.sluice.redis.RedisNotReady;
import io.vertx.core.Future;
import java.util.ArrayList;
import java.util.Iterator;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import java.util.function.Function;
import java.util.function.Predicate;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Changes one upstream's records in the store, and keeps a copy of each change, to be written again when a write has
 * failed and when the store has lost data.
 */
public final class RecordJournal {
    private static final long RETRY_MILLIS = 250;
    private static final int BATCH_BYTES = 512 * 1024;
    private static final int MOST_CONFLICTS = 16;
    private static final int REFRESHED_AT_ONCE = 100;

    /**
     * What came of {@link #update}.
     *
     * @param record as it then stands; null if there is none
     */
    public record Update(boolean changed, @Nullable IdempotencyRecord record) {}

    private final String upstream;
    private final Loop loop;
    private final RecordStore store;
    private final @Nullable BoundedRecords copies;
    private final Set<String> unsaved = new LinkedHashSet<>();
    private final BatchPipeline pipeline = new BatchPipeline();
    private boolean retrying;
    private int refreshed;

    /** {@code copies} is null for a store that can neither fail nor forget. */
    public RecordJournal(String upstream, Loop loop, RecordStore store, @Nullable BoundedRecords copies) {
        this.upstream = upstream;
        this.loop = loop;
        this.store = store;
        this.copies = copies;
    }

    public RecordStore store() {
        return store;
    }

    /** This replica's copy, which another may have changed since. */
    public @Nullable IdempotencyRecord recall(String id) {
        return copies == null ? null : copies.get(id);
    }

    public Future<RecordStore.Swap> compareAndSet(@Nullable IdempotencyRecord expected, IdempotencyRecord next) {
        return store.compareAndSet(expected, next).map(swap -> {
            StoredRecord standing = swap.standing();
            if (swap.done()) {
                remember(next);
            } else if (standing != null && standing.record().version().equals(next.version())) {
                // An earlier try has made this change, and its reply was lost.
                remember(standing.record());
            }
            return swap;
        });
    }

    /** Applies {@code change} to the stored record. It is asked again after a conflict, and gives null for no change. */
    public Future<Update> update(String id, Function<IdempotencyRecord, @Nullable IdempotencyRecord> change) {
        return store.find(List.of(id), true)
                .compose(found -> update(found.isEmpty() ? null : found.get(0).record(), change, 0));
    }

    /** As {@link #update(String, Function)}, and one round trip quicker if {@code known} still stands. */
    public Future<Update> update(
            IdempotencyRecord known, Function<IdempotencyRecord, @Nullable IdempotencyRecord> change) {
        return update(known, change, 0);
    }

    /** Merges a record into the store. Completes after the first try and never fails: more follow until it is there. */
    public Future<Void> write(IdempotencyRecord record) {
        remember(record);
        return store.merge(List.of(record)).otherwise(failure -> {
            unsaved.add(record.id());
            retryLater();
            return null;
        });
    }

    /** Writes what the store has missed and, if it may have {@code lost} data, every copy. */
    public Future<Void> writeBack(boolean lost) {
        if (lost) {
            own().forEach(record -> unsaved.add(record.id()));
        }
        return save().onFailure(failure -> retryLater());
    }

    /** How many records the store has yet to hear of. */
    public int unsaved() {
        return unsaved.size();
    }

    /** Whether a loss of the store's data would make this replica's copies matter. */
    public boolean holdsUsedKeys() {
        return own().anyMatch(record -> !record.phase().isFree());
    }

    /**
     * Learns what other replicas have made of some unknown outcomes, so that a write-back does not undo it, and puts
     * back those that the store has lost unnoticed.
     */
    public void refreshUnknown() {
        if (copies == null) {
            return;
        }
        unsaved.removeIf(id -> copies.get(id) == null);
        List<String> ids = copies.in(KeyPhase.State.UNKNOWN)
                .filter(record -> record.upstream().equals(upstream))
                .skip(refreshed)
                .limit(REFRESHED_AT_ONCE)
                .map(IdempotencyRecord::id)
                .toList();
        refreshed = ids.size() < REFRESHED_AT_ONCE ? 0 : refreshed + ids.size();
        store.find(ids, false).onSuccess(found -> found.forEach(stored -> refresh(stored.record())));
    }

    /** Drops the copies of deferred calls that another replica has dealt with, so that no write-back revives one. */
    public void forgetDeferred(Predicate<IdempotencyRecord> outdated) {
        if (copies != null) {
            copies.forgetDeferred(copy -> copy.upstream().equals(upstream) && outdated.test(copy));
        }
    }

    private void refresh(IdempotencyRecord stored) {
        IdempotencyRecord copy = recall(stored.id());
        boolean waits = stored.phase().isRunning() && stored.deferral() != null;
        // A stale store shows a deferred call as waiting again, and this copy may be all that says it was sent.
        if (copy != null && (waits || stored.phase() == KeyPhase.LOST) && copy.supersedes(stored)) {
            write(copy);
        } else if (waits) {
            // It was read without its request, so it is no copy to write back.
            Objects.requireNonNull(copies).forget(stored.id());
        } else if (!stored.phase().isUnknown() || stored.cancelMayBeWritten()) {
            remember(stored.withoutAnswer());
        }
    }

    private Future<Update> update(
            @Nullable IdempotencyRecord known,
            Function<IdempotencyRecord, @Nullable IdempotencyRecord> change,
            int conflicts) {
        IdempotencyRecord next = known == null ? null : change.apply(known);
        if (next == null) {
            return Future.succeededFuture(new Update(false, known));
        }
        if (conflicts == MOST_CONFLICTS) {
            return Future.failedFuture(new RedisNotReady());
        }
        return compareAndSet(known, next)
                .compose(swap -> swap.done()
                        ? Future.succeededFuture(new Update(true, next))
                        : update(
                                swap.standing() == null ? null : swap.standing().record(), change, conflicts + 1));
    }

    private void remember(IdempotencyRecord record) {
        if (copies != null) {
            IdempotencyRecord old = record.claim().isUnrecorded() ? copies.get(record.id()) : null;
            if (old != null && old.phase() == KeyPhase.CLAIMED) {
                // A claim that wrote nothing would outrank, by its stamp, a call that has gone out without the store.
                copies.forget(old.id());
            }
            copies.put(record);
            copies.forgetOldest();
        }
    }

    private Stream<IdempotencyRecord> own() {
        return copies == null
                ? Stream.empty()
                : Stream.of(KeyPhase.State.values())
                        .flatMap(copies::in)
                        .filter(record -> record.upstream().equals(upstream));
    }

    private void retryLater() {
        if (!retrying) {
            retrying = true;
            loop.schedule(
                    RETRY_MILLIS,
                    () -> save().onComplete(ignored -> {
                        retrying = false;
                        if (!unsaved.isEmpty()) {
                            retryLater();
                        }
                    }));
        }
    }

    private Future<Void> save() {
        Iterator<String> ids = List.copyOf(unsaved).iterator();
        return pipeline.run(() -> saveNext(ids));
    }

    // An id leaves the set only once the store has the copy that is here now, so an empty set means that all is saved.
    private @Nullable Future<Void> saveNext(Iterator<String> ids) {
        List<IdempotencyRecord> batch = new ArrayList<>();
        for (long bytes = 0; ids.hasNext() && batch.size() < RecordStore.BATCH && bytes < BATCH_BYTES; ) {
            String id = ids.next();
            IdempotencyRecord record = recall(id);
            if (record == null) {
                unsaved.remove(id);
            } else {
                batch.add(record);
                bytes += record.answer().length() + record.call().length();
            }
        }
        return batch.isEmpty() ? null : store.merge(batch).onSuccess(saved -> batch.forEach(this::noteSaved));
    }

    private void noteSaved(IdempotencyRecord saved) {
        IdempotencyRecord copy = recall(saved.id());
        if (copy == null || !copy.supersedes(saved)) {
            unsaved.remove(saved.id());
        } else if (unsaved.contains(saved.id())) {
            retryLater();
        }
    }
}
