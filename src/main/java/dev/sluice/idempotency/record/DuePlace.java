package dev.sluice.idempotency.record;

/**
 * Where a record stands on the due list, which has a named part for each kind of work, so that no kind delays another.
 *
 * @param order microseconds since 1970 by the store's clock, so that calls of one millisecond keep their order
 */
public record DuePlace(String list, long order) {
    public static final DuePlace NONE = new DuePlace("", 0);

    /** Unknown outcomes that the partner is to be asked about. */
    public static final String ASK = "ask";

    /** Followed by a route's name, as are the next two: deferred calls that no replica has taken. */
    public static final String WAITING = "waiting:";

    /** Deferred calls that a replica has claimed and not yet written. */
    public static final String TAKEN = "taken:";

    /** Results of deferred calls that are yet to be posted. */
    public static final String CALLBACK = "callback:";

    public static final long MICROS_PER_MILLI = 1000;

    private static final long LAST_ORDER = 9_999_999_999_999_999L;

    /** {@link #NONE} for the time 0. */
    public static DuePlace at(String list, long millis) {
        return millis == 0 ? NONE : new DuePlace(list, millis * MICROS_PER_MILLI);
    }

    /** The highest order that is due at {@code millis}. */
    public static long lastOrderAt(long millis) {
        return millis >= LAST_ORDER / MICROS_PER_MILLI ? LAST_ORDER : (millis + 1) * MICROS_PER_MILLI - 1;
    }

    /** In milliseconds. */
    public long at() {
        return order / MICROS_PER_MILLI;
    }

    public boolean isListed() {
        return !list.isEmpty();
    }
}
