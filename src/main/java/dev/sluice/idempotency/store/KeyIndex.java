package dev.sluice.idempotency.store;

import dev.sluice.idempotency.record.UsedKey;
import io.vertx.core.Future;
import java.util.List;

/** One upstream's index of used keys in Redis, which claims consult when a key has no record. */
public interface KeyIndex {
    /** The cursor with which a scan begins and ends. */
    String START = "0";

    /**
     * A place in the index's feed of changes.
     *
     * @param index changes when the index has gained entries that the feed does not show
     */
    record Position(String index, long offset) {
        public static final Position NONE = new Position("", 0);
    }

    /**
     * The changes since a position.
     *
     * @param continuous false if some are missing, so that the whole index must be read
     * @param lostRecords how many keys the index knows whose record is lost
     * @param millisSinceComplete how long ago a replica last vouched that every record has its entry
     */
    record Changes(
            Position next, boolean continuous, List<UsedKey> entries, long lostRecords, long millisSinceComplete) {}

    record ScanPage<T>(String cursor, List<T> items) {
        public boolean isLast() {
            return cursor.equals(START);
        }
    }

    /** Up to {@code most} changes. {@code complete} vouches that every record has its entry. */
    Future<Changes> changesSince(Position position, int most, boolean complete);

    Future<ScanPage<UsedKey>> entries(String cursor);

    /** Ids of records, whether or not they have entries. */
    Future<ScanPage<String>> recordIds(String cursor);

    /** Adds the entries of records that Redis has. */
    Future<Void> add(List<UsedKey> entries);

    /** Puts back entries after a loss. One that the index lacks counts as a lost record until that is written back. */
    Future<Void> restore(List<UsedKey> entries);
}
