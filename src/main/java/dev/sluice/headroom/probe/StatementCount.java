package dev.sluice.headroom.probe;

/** Turns the sum of {@code pg_stat_statements.calls}, which falls whenever entries are evicted, into a rising count. */
final class StatementCount {
    private long lastSum = -1;
    private long lastRise;
    private long count;

    long add(long sum) {
        if (lastSum >= 0) {
            // The calls since the last sample are hidden by the eviction, so assume that the rate has held.
            lastRise = sum >= lastSum ? sum - lastSum : lastRise;
            count += lastRise;
        }
        lastSum = sum;
        return count;
    }
}
