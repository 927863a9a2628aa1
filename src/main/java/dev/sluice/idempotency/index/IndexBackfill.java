package dev.sluice.idempotency.index;

import dev.sluice.core.Loop;
import dev.sluice.idempotency.record.RecordFacts;
import dev.sluice.idempotency.record.UsedKey;
import dev.sluice.idempotency.store.KeyIndex;
import dev.sluice.idempotency.store.RecordStore;
import dev.sluice.idempotency.store.StoredRecord;
import io.vertx.core.Future;
import java.util.List;
import java.util.function.BooleanSupplier;
import java.util.function.Consumer;

/**
 * Adds the keys that the first release has used to the index, which that release does not know. It scans Redis for
 * records while such a replica is in the roster, and once more after the last has left.
 */
public final class IndexBackfill {
    /** Keeps a scan to a few percent of Redis's time. */
    private static final long PAGE_GAP_MILLIS = 20;

    private final Loop loop;
    private final RecordStore store;
    private final KeyIndex index;
    private final BooleanSupplier releasedReplicaPresent;
    private final Consumer<StoredRecord> onLapsed;
    private boolean checked;
    private boolean needed;
    private boolean scanning;
    private String cursor = KeyIndex.START;

    /** {@code onLapsed} gets claims that have lapsed, since the first release takes those off the list of running ones. */
    public IndexBackfill(
            Loop loop,
            RecordStore store,
            KeyIndex index,
            BooleanSupplier releasedReplicaPresent,
            Consumer<StoredRecord> onLapsed) {
        this.loop = loop;
        this.store = store;
        this.index = index;
        this.releasedReplicaPresent = releasedReplicaPresent;
        this.onLapsed = onLapsed;
    }

    /** Whether every record is known to have its entry. */
    boolean isComplete() {
        return checked && !needed && !scanning && cursor.equals(KeyIndex.START);
    }

    /** Reading a record also puts it back on the lists that it belongs on. */
    void scanAgain() {
        needed = true;
    }

    /** Starts a scan if one is needed, or goes on with one that failed. */
    void check(boolean inDoubt) {
        checked = true;
        needed |= inDoubt || releasedReplicaPresent.getAsBoolean();
        if (!scanning && !isComplete()) {
            scanning = true;
            needed = cursor.equals(KeyIndex.START) ? releasedReplicaPresent.getAsBoolean() : needed;
            scanPage();
        }
    }

    private void scanPage() {
        index.recordIds(cursor)
                .compose(page -> store.find(page.items(), false)
                        .compose(this::addToIndex)
                        .map(page))
                .onComplete(
                        page -> {
                            cursor = page.cursor();
                            scanning = !page.isLast();
                            if (scanning) {
                                loop.schedule(PAGE_GAP_MILLIS, this::scanPage);
                            }
                        },
                        failure -> {
                            scanning = false;
                            needed = true;
                        });
    }

    private Future<Void> addToIndex(List<StoredRecord> found) {
        found.stream().filter(StoredRecord::hasLapsed).forEach(onLapsed);
        long now = store.now();
        List<UsedKey> entries = found.stream()
                .map(StoredRecord::record)
                .filter(record -> record.facts().equals(RecordFacts.NONE)
                        || record.phase().isFree()
                        || record.phase().isSpent())
                .filter(record -> !record.fingerprint().isEmpty())
                // The record's time to live was read a moment ago, and its entry must not outlast it.
                .flatMap(record -> UsedKey.of(record, now - loop.millis() - store.deadlineMillis(), now).stream())
                .toList();
        return entries.isEmpty() ? Future.succeededFuture() : index.add(entries);
    }
}
