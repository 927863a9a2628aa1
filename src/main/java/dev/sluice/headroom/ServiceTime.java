package dev.sluice.headroom;

/**
 * How long the origin needs for a route's calls, at the least: its quickest answer of the last two periods. A call had
 * arrived that long before its answer, so an origin that is merely slow loses no budget, while one that stalls does.
 */
final class ServiceTime {
    /** Longer than a stall, so that its late answers are not taken for the rule. */
    private static final long PERIOD_MILLIS = 5000;

    private long periodEnds = Long.MIN_VALUE;
    private long current;
    /** Zero after a period without answers, since those of the present one may all be late. */
    private long previous;

    /** The least time, now that an answer has taken {@code millis}. */
    long least(long millis, long now) {
        if (now >= periodEnds) {
            previous = now < periodEnds + PERIOD_MILLIS ? current : 0;
            periodEnds = now + PERIOD_MILLIS;
            current = millis;
        }
        current = Math.min(current, millis);
        return Math.min(previous, current);
    }
}
