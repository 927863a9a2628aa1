package dev.sluice.idempotency.store;

import dev.sluice.core.Loop;
import dev.sluice.idempotency.record.IdempotencyRecord;
import io.vertx.core.Future;
import io.vertx.core.Promise;
import java.util.ArrayList;
import java.util.EnumMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.BiConsumer;

/**
 * Gathers the writes of one turn of the loop, so that those of one kind share a script. A script costs Redis far more
 * than one more record in it. Writes to one record keep their order, and never share a batch.
 */
final class WriteBatches {
    private static final int MOST_RECORDS = 128;
    private static final int MOST_BYTES = 512 * 1024;

    /** What a write does. A full Redis refuses a script whole, so claims are apart from the changes that it accepts. */
    enum WriteKind {
        MERGE,
        CHANGE,
        CLAIM
    }

    /** @param expectedVersion empty for no record, and for a merge */
    record PendingWrite(String expectedVersion, IdempotencyRecord record, Promise<RecordStore.Swap> result) {}

    private final Loop loop;
    private final BiConsumer<WriteKind, List<PendingWrite>> send;
    private final Set<String> ids = new HashSet<>();
    private Map<WriteKind, List<PendingWrite>> pending = new EnumMap<>(WriteKind.class);
    private long bytes;

    /** {@code send} must complete each write's result. */
    WriteBatches(Loop loop, BiConsumer<WriteKind, List<PendingWrite>> send) {
        this.loop = loop;
        this.send = send;
    }

    Future<RecordStore.Swap> add(WriteKind kind, String expectedVersion, IdempotencyRecord record) {
        // A batch that fails at once may add further writes.
        while (ids.contains(record.id()) || ids.size() >= MOST_RECORDS || bytes >= MOST_BYTES) {
            flush();
        }
        if (ids.isEmpty()) {
            loop.execute(this::flush);
        }
        ids.add(record.id());
        bytes += record.answer().length() + record.call().length();
        var write = new PendingWrite(expectedVersion, record, Promise.promise());
        pending.computeIfAbsent(kind, none -> new ArrayList<>()).add(write);
        return write.result().future();
    }

    /** Sends what has gathered, so that a command which follows sees it. */
    void flush() {
        if (!ids.isEmpty()) {
            Map<WriteKind, List<PendingWrite>> batches = pending;
            pending = new EnumMap<>(WriteKind.class);
            ids.clear();
            bytes = 0;
            batches.forEach(send);
        }
    }
}
