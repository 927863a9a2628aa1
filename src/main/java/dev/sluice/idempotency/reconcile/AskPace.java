package dev.sluice.idempotency.reconcile;

import dev.sluice.core.Clock;
import dev.sluice.policy.model.Limit;
import dev.sluice.policy.model.Rate;
import dev.sluice.policy.model.Upstream;
import java.util.List;
import java.util.function.DoubleSupplier;

/**
 * Keeps one replica's asks from crowding out live calls. Low priority is enough for a short window, which a live call
 * can wait out. Of a long window and of {@code concurrency}, asks take at most half.
 */
final class AskPace {
    private static final int MOST_AT_ONCE = 32;
    private static final int FAILURES_BEFORE_BACKOFF = 2 * MOST_AT_ONCE;
    private static final long LONGEST_BACKOFF_MILLIS = 30_000;

    /** A burst and the steady rate together take half of a long window. */
    private static final double BURST_PART = 0.1;

    private static final double STEADY_PART = 0.4;

    private final Clock clock;
    private final DoubleSupplier share;
    private int mostAtOnce = MOST_AT_ONCE;
    private double perMilli = Double.POSITIVE_INFINITY;
    private double burst = Double.POSITIVE_INFINITY;
    private double spent;
    private long spentAt;
    private long pausedUntil;
    private int failuresInARow;

    /** {@code share} is this replica's part of the fleet, from 0 to 1. */
    AskPace(Clock clock, DoubleSupplier share) {
        this.clock = clock;
        this.share = share;
    }

    void follow(Upstream upstream) {
        int concurrency = upstream.quota().concurrency();
        mostAtOnce = concurrency == 0 ? MOST_AT_ONCE : Math.min(MOST_AT_ONCE, Math.max(1, concurrency / 2));
        long patience = upstream.defaults().maxWait().toMillis();
        List<Rate> longRates = upstream.quota().limits().stream()
                .filter(limit -> !limit.shadow() && limit.rate().window().toMillis() > Math.max(1000, patience))
                .map(Limit::rate)
                .toList();
        perMilli = longRates.stream()
                .mapToDouble(rate -> STEADY_PART * rate.perSecond() / 1000)
                .min()
                .orElse(Double.POSITIVE_INFINITY);
        burst = longRates.stream()
                .mapToDouble(rate -> BURST_PART * rate.count())
                .min()
                .orElse(Double.POSITIVE_INFINITY);
    }

    int room(int running) {
        long now = clock.millis();
        spent = Double.isFinite(perMilli) ? Math.max(0, spent - (now - spentAt) * perMilli * share.getAsDouble()) : 0;
        spentAt = now;
        int atOnce = failuresInARow >= FAILURES_BEFORE_BACKOFF ? 1 : mostAtOnce;
        double allowed = Math.max(1, burst * Math.max(share.getAsDouble(), 0.01)) - spent;
        return now < pausedUntil ? 0 : (int) Math.max(0, Math.min(atOnce - running, allowed));
    }

    void asking() {
        spent++;
    }

    /** The limits had no room. */
    void refused(long retryAfterMillis) {
        spent = Math.max(0, spent - 1);
        pauseFor(Math.min(retryAfterMillis, 1000));
    }

    /** While the partner seems to be down, one question at a time goes out, at growing gaps. */
    void ended(boolean partnerFailed) {
        failuresInARow = partnerFailed ? failuresInARow + 1 : 0;
        if (failuresInARow >= FAILURES_BEFORE_BACKOFF) {
            int doublings = Math.max(0, failuresInARow - FAILURES_BEFORE_BACKOFF - MOST_AT_ONCE);
            pauseFor(Math.min(LONGEST_BACKOFF_MILLIS, 1000L << Math.min(doublings, 5)));
        }
    }

    private void pauseFor(long millis) {
        pausedUntil = Math.max(pausedUntil, clock.millis() + millis);
    }
}
