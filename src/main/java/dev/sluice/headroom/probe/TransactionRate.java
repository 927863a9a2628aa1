package dev.sluice.headroom.probe;

import org.jspecify.annotations.Nullable;

/**
 * Turns samples of PostgreSQL's count of transactions into a rate.
 *
 * <p>Each backend adds to that count once a second, so it rises in steps and runs half a second late on average, and
 * the difference of two samples is noisy. Averaging one second's samples smooths the steps out. The rate is the
 * difference of two such averages, and this replica's misses are measured in the same way, half a second earlier.
 */
public final class TransactionRate {
    public static final long PERIOD_MILLIS = 200;

    private static final int IN_A_MEAN = 5;
    private static final long APART_MILLIS = 1600;
    private static final long SPAN_MILLIS = APART_MILLIS + (IN_A_MEAN - 1) * PERIOD_MILLIS;
    private static final long LAG_MILLIS = 500;

    private final CounterHistory transactions = new CounterHistory(SPAN_MILLIS);
    private final CounterHistory misses = new CounterHistory(SPAN_MILLIS + LAG_MILLIS);
    private long since = Long.MAX_VALUE;
    private long last;

    /** Gives null until there are enough samples, and again after the statistics have been reset. */
    public LoadProbe.@Nullable Reading add(long now, long count, long ownMisses) {
        since = count < last ? now : Math.min(since, now);
        last = count;
        transactions.add(now, count);
        misses.add(now, ownMisses);
        return now - since < SPAN_MILLIS
                ? null
                : new LoadProbe.Reading(rate(transactions, now), rate(misses, now - LAG_MILLIS));
    }

    private static double rate(CounterHistory history, long until) {
        double sum = 0;
        for (int i = 0; i < IN_A_MEAN; i++) {
            sum += history.perSecond(until - i * PERIOD_MILLIS, APART_MILLIS);
        }
        return sum / IN_A_MEAN;
    }
}
