package dev.sluice.ratelimit.source;

import dev.sluice.cluster.membership.Seat;
import dev.sluice.core.Clock;
import dev.sluice.ratelimit.rules.LimitRules;
import java.util.function.IntSupplier;

/**
 * When an upstream's logs are read for the snapshots although no call asks. That is on every heartbeat, unless nobody
 * has spent a slot lately: a replica's idle upstreams then share about a hundred readings a second. An older snapshot
 * is safe, since all that may have been granted after it counts as spent, and it stays young enough for that to be a
 * small part of each limit.
 */
final class SnapshotRefresh {
    /** One refresh reads so many logs, and the next goes on with the others. */
    static final int LOGS_AT_ONCE = 16;

    private static final long IDLE_AFTER_MILLIS = 10_000;
    private static final long MILLIS_PER_UPSTREAM = 10;
    private static final long LEAST_READINGS_PER_WINDOW = 100;

    private final Clock clock;
    private final IntSupplier upstreams;
    private long idleFrom = Long.MIN_VALUE;
    private long nextWhenIdle = Long.MIN_VALUE;
    private boolean due;

    /** {@code upstreams} gives how many this replica has. */
    SnapshotRefresh(Clock clock, IntSupplier upstreams) {
        this.clock = clock;
        this.upstreams = upstreams;
    }

    /** A log has changed, or may be about to. */
    void noteActivity() {
        idleFrom = clock.millis() + IDLE_AFTER_MILLIS;
    }

    void onHeartbeat() {
        long now = clock.millis();
        due = due || now < idleFrom || now >= nextWhenIdle;
    }

    void request() {
        due = true;
    }

    boolean isDue() {
        return due;
    }

    /** Whether the request that is being made is to be the refresh. */
    boolean take() {
        boolean wasDue = due;
        due = false;
        return wasDue;
    }

    /** A refresh has read the logs of {@code rules}. */
    void noteRead(LimitRules rules) {
        // A window no longer than a lease has passed before a replica turns to its share, whatever the snapshot's age.
        long gap = rules.unkeyed().stream()
                .flatMap(log -> log.scope().windows().stream())
                .filter(window -> window.length() > Seat.LEASE)
                .mapToLong(window -> window.length() / LEAST_READINGS_PER_WINDOW)
                .reduce(MILLIS_PER_UPSTREAM * (upstreams.getAsInt() - 1), Math::min);
        nextWhenIdle = clock.millis() + (rules.unkeyed().size() > LOGS_AT_ONCE ? 0 : gap);
    }
}
