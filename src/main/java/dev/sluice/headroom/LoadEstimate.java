package dev.sluice.headroom;

import dev.sluice.headroom.probe.LoadProbe;
import dev.sluice.policy.model.HeadroomSettings;
import java.util.ArrayDeque;
import java.util.Deque;

/**
 * Estimates the database's load without Sluice's misses, and from that the budget for misses.
 *
 * <p>A reading includes the misses of all replicas, but a replica knows only its own, since Redis may be away. It
 * assumes that the others miss in proportion to their shares. With uneven traffic each replica is then wrong, but the
 * sum is right: a replica's share comes to what it uses plus its part of what the database has free. The others' misses
 * are discounted a little, so that a busy replica gradually gives back what it took while another was idle.
 */
final class LoadEstimate {
    /** The part of the capacity that misses may use until the first reading. */
    static final double UNMEASURED_PART = 0.1;
    /** After this long without a reading, the budget halves. */
    static final long STALE_READING_MILLIS = 10_000;

    private static final double OTHERS_DISCOUNT = 0.95;
    /** Readings count for this long, so the budget falls at once but rises only once the lower load has lasted. */
    private static final long HOLD_MILLIS = 900;

    private record Sample(long at, double load) {}

    private final Deque<Sample> recent = new ArrayDeque<>();

    /** Sets a load that the policy states, which includes none of Sluice's misses. */
    void setFixed(long now, double load) {
        recent.clear();
        recent.add(new Sample(now, load));
    }

    /** {@code part} is this replica's part of every budget, from 0 to 1. */
    void measure(long now, LoadProbe.Reading reading, double queriesPerCall, double part) {
        double replicas = part > 0 ? 1 + OTHERS_DISCOUNT * (1 - part) / part : 1;
        recent.removeIf(sample -> now - sample.at() > HOLD_MILLIS);
        recent.add(new Sample(now, Math.max(0, reading.total() - reading.ownCalls() * queriesPerCall * replicas)));
    }

    /**
     * Queries a second, or NaN before the first reading. It is the latest reading or the recent mean, whichever is
     * higher; the highest recent reading would mistake noise for load.
     */
    double load() {
        if (recent.isEmpty()) {
            return Double.NaN;
        }
        double mean = recent.stream().mapToDouble(Sample::load).average().orElseThrow();
        return Math.max(mean, recent.getLast().load());
    }

    /** Calls a second, for all replicas. */
    double budget(HeadroomSettings settings, long now) {
        double capacity = settings.capacity().perSecond();
        if (recent.isEmpty()) {
            return capacity * UNMEASURED_PART / settings.queriesPerCall();
        }
        boolean readingIsStale = !(settings.load() instanceof HeadroomSettings.Fixed)
                && now - recent.getLast().at() > STALE_READING_MILLIS;
        return Math.max(0, capacity - load()) / settings.queriesPerCall() / (readingIsStale ? 2 : 1);
    }
}
