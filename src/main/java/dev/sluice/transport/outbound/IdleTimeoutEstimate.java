package dev.sluice.transport.outbound;

import java.time.Duration;
import java.util.function.LongSupplier;

/**
 * How long a partner keeps an idle connection open. A call that crosses the partner's close on the wire has an unknown
 * outcome, so a call that cannot be repeated avoids connections in the last quarter of that time.
 *
 * <p>All event loops share one estimate. They do not lock it: a lost update is made good by the next observation.
 */
final class IdleTimeoutEstimate {
    /** The shortest timeout among common servers' defaults. */
    private static final long ASSUMED_MILLIS = 5000;

    /** Idle times that differ by less than this cannot be told apart on a busy machine. */
    private static final long JITTER_MILLIS = 100;

    private static final long FAILURE_MEMORY_MILLIS = Duration.ofMinutes(5).toMillis();

    private final LongSupplier clock;
    private volatile long announced = ASSUMED_MILLIS;
    private volatile long observed = ASSUMED_MILLIS;
    private volatile long failed = ASSUMED_MILLIS;
    private volatile long failureForgottenAt;

    IdleTimeoutEstimate(LongSupplier clock) {
        this.clock = clock;
    }

    long millis() {
        long known = Math.min(announced, observed);
        return failed < known && clock.getAsLong() < failureForgottenAt ? failed : known;
    }

    /** Whether a connection that has been idle this long is within a quarter of the timeout, or past it. */
    boolean isNear(long idleMillis) {
        return 4 * idleMillis >= 3 * millis();
    }

    /** The partner named its timeout in a {@code Keep-Alive} header. */
    void onAnnounced(long timeoutMillis) {
        long capped = Math.min(ASSUMED_MILLIS, timeoutMillis);
        if (announced != capped) {
            announced = capped;
        }
    }

    /** The partner closed a connection that had been idle this long. */
    void onClosed(long idleMillis) {
        onStillOpen(idleMillis);
        observed = Math.min(observed, idleMillis);
    }

    /**
     * A connection that far outlives an earlier close shows that close to have had another cause, such as a restart.
     */
    void onStillOpen(long idleMillis) {
        if (idleMillis > 2 * observed + JITTER_MILLIS) {
            observed = ASSUMED_MILLIS;
        }
    }

    /**
     * A connection that had been idle this long turned out to be closed when a call was written to it. A firewall that
     * drops idle connections sends nothing, so one that still looks open disproves nothing, and only time ends this.
     */
    void onFoundClosed(long idleMillis) {
        if (idleMillis < JITTER_MILLIS) {
            onClosed(idleMillis);
            return;
        }
        long now = clock.getAsLong();
        failed = now < failureForgottenAt ? Math.min(failed, idleMillis) : idleMillis;
        failureForgottenAt = now + FAILURE_MEMORY_MILLIS;
    }
}
