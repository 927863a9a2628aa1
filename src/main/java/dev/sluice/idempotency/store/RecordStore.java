package dev.sluice.idempotency.store;

import dev.sluice.idempotency.record.IdempotencyRecord;
import io.vertx.core.Future;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** Where one upstream's records are kept. It decides nothing. Any operation may fail, and may then still have run. */
public interface RecordStore {
    /** A running claim lapses when its lease has not been renewed for this long. */
    long LEASE_MILLIS = 5000;

    /** The most ids or records that one operation takes. */
    int BATCH = 300;

    /**
     * The result of {@link #compareAndSet}.
     *
     * @param standing if it was not done, what is there instead; null for nothing
     */
    record Swap(boolean done, @Nullable StoredRecord standing) {
        public static final Swap DONE = new Swap(true, null);
    }

    /** One part of the due list, with the time in milliseconds at which its first record is due. */
    record DueSummary(long size, long firstAt) {}

    /**
     * What waits for work.
     *
     * @param silent up to {@link #BATCH} running claims whose lease may have lapsed
     * @param lists the parts of the due list that are not empty, by name
     */
    record Backlog(long unknown, List<String> silent, Map<String, DueSummary> lists) {
        public static final Backlog EMPTY = new Backlog(0, List.of(), Map.of());

        public long size(String list) {
            DueSummary summary = lists.get(list);
            return summary == null ? 0 : summary.size();
        }
    }

    /** The store's clock in milliseconds since 1970, never ahead of it. */
    long now();

    /** Changes whenever the store may have lost what it had confirmed. Empty until it is known. */
    String epoch();

    /**
     * Whether every change that was confirmed since {@link #epoch} gave {@code earlier} is still there. A replica that
     * commits in Redis and PostgreSQL alike names both epochs, Redis's first, with a slash between.
     */
    default boolean hasLostNothingSince(String earlier) {
        return earlier.equals(epoch()) || earlier.startsWith(epoch() + "/");
    }

    /** For how long after it was sent a {@link #compareAndSet} may still run. */
    long deadlineMillis();

    /** Whether the store is in reach and has all that this replica had to write back. */
    boolean isRestored();

    /** Whether what the store has confirmed outlives Redis and every replica. No call is then sent without its record. */
    default boolean isDurable() {
        return false;
    }

    /** Whether some replica has had to do without the store in the last {@code millis}. */
    boolean missedWithin(long millis);

    /**
     * Stores {@code next} if the version of {@code expected} stands, or nothing does and that is null. A running record
     * gets a lease. It runs only in the present {@link #epoch}, and while no replica has yet to write back.
     *
     * <p>Fails with {@code RedisNotReady}, {@code RedisFull} or a {@code Refusal} if it surely did not run. A
     * {@code PostgresFailure} tells for itself.
     */
    Future<Swap> compareAndSet(@Nullable IdempotencyRecord expected, IdempotencyRecord next);

    /** Stores each record that {@link IdempotencyRecord#supersedes} what is there. */
    Future<Void> merge(List<IdempotencyRecord> records);

    /** Renews the leases of running claims, and tells for each whether it still had its own. */
    Future<List<Boolean>> renew(List<IdempotencyRecord> running);

    /** Those of the records that exist, in order. Without their answers they are fit to be read, but not changed. */
    Future<List<StoredRecord>> find(List<String> ids, boolean withAnswers);

    Future<Backlog> poll();

    /** Ids on one part of the due list, in order, that are due at the store's time {@code until}. */
    Future<List<String>> due(String list, long until, long offset, int limit);

    /** Ids of unknown records, the oldest first. */
    Future<List<String>> unknownIds(long offset, int limit);
}
