package dev.sluice.idempotency.store;

import dev.sluice.core.Clock;
import dev.sluice.core.Problem;
import dev.sluice.core.Refusal;
import dev.sluice.encryption.SecretKeys;
import dev.sluice.idempotency.record.IdempotencyRecord;
import dev.sluice.idempotency.record.RecordCipher;
import io.vertx.core.Future;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * Encrypts records on their way to a shared store, and decrypts them on their way back. A record that this replica
 * cannot decrypt is left to one that can: here it never lapses, falls due or changes.
 */
public final class EncryptingRecordStore extends ForwardingRecordStore {
    /** How many unreadable records {@link #due} looks past to find readable ones. */
    private static final int MOST_SKIPPED = 10_000;

    private static final long SKIP_MILLIS = 60_000;

    private final RecordStore store;
    private final RecordCipher cipher;
    private final Clock clock;
    private final Set<String> skipped = new HashSet<>();
    private long skippedSince;

    public EncryptingRecordStore(RecordStore store, SecretKeys keys, Clock clock) {
        this.store = store;
        this.cipher = new RecordCipher(keys);
        this.clock = clock;
        skippedSince = clock.millis();
    }

    public static Refusal unreadable() {
        return new Refusal(
                        Problem.STATE_UNAVAILABLE,
                        "This key's record cannot be decrypted with this replica's SLUICE_SECRET_KEY.",
                        1000)
                .unknown();
    }

    @Override
    protected RecordStore delegate() {
        return store;
    }

    @Override
    public Future<Swap> compareAndSet(@Nullable IdempotencyRecord expected, IdempotencyRecord next) {
        if (expected != null && expected.isEncrypted() && (!expected.phase().isFree() || next.isEncrypted())) {
            return Future.failedFuture(unreadable());
        }
        return store.compareAndSet(expected, cipher.encrypt(next))
                .map(swap -> swap.standing() == null ? swap : new Swap(false, decrypt(swap.standing())));
    }

    @Override
    public Future<Void> merge(List<IdempotencyRecord> records) {
        return store.merge(records.stream().map(cipher::encrypt).toList());
    }

    @Override
    public Future<List<StoredRecord>> find(List<String> ids, boolean withAnswers) {
        return store.find(ids, withAnswers)
                .map(found -> found.stream().map(this::decrypt).toList());
    }

    @Override
    public Future<List<String>> due(String list, long until, long offset, int limit) {
        if (clock.millis() - skippedSince > SKIP_MILLIS) {
            skipped.clear();
            skippedSince = clock.millis();
        }

        return store.due(list, until, offset, limit + skipped.size())
                .map(ids -> ids.stream()
                        .filter(id -> !skipped.contains(id))
                        .limit(limit)
                        .toList());
    }

    private StoredRecord decrypt(StoredRecord stored) {
        IdempotencyRecord record = cipher.decrypt(stored.record());
        if (record.isEncrypted() && record.dueAt() > 0 && skipped.size() < MOST_SKIPPED) {
            skipped.add(record.id());
        }
        return new StoredRecord(record, stored.leased() || record.isEncrypted());
    }
}
