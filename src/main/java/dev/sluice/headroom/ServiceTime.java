package dev.sluice.headroom;

/**
 * The least time that the origin needs for a route's calls: its quickest answer of the last two periods. A call must
 * have reached the origin at least that long before its answer. Counting from then, an origin that is always slow loses
 * no budget, while one that stalls does.
 */
final class ServiceTime {
    /** Longer than a typical stall, so that the late answers after one are not taken for the normal time. */
    private static final long PERIOD_MILLIS = 5000;

    private long periodEnds = Long.MIN_VALUE;
    private long current;
    /** Zero after a period without answers, since those of the present one may all be late. */
    private long previous;

    /** Records that an answer took {@code millis}, and gives the least time. */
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
