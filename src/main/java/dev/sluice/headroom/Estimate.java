package dev.sluice.headroom;

import dev.sluice.policy.Headroom;
import java.util.ArrayDeque;
import java.util.Deque;

/**
 * The arithmetic of a budget: what the database carries beside Sluice's misses, and what that leaves.
 *
 * <p>A reading includes the misses of all replicas, and a replica knows only its own, since Redis may be gone. It takes
 * the others to miss in proportion to their shares. That is wrong for each when traffic is uneven, but right in sum: a
 * replica's share comes to what it uses plus its part of what the database has free. The others' misses are discounted a
 * little, so that a busy replica cannot keep for ever what it took while another was idle.
 */
final class Estimate {
    /** The part of the capacity that misses may use until the first reading. */
    static final double UNMEASURED = 0.1;
    /** After this long without a reading, the budget halves. */
    static final long BLIND_MILLIS = 10_000;

    private static final double OTHERS = 0.95;
    /** Readings count for this long, so the budget falls at once and rises only as the room lasts. */
    private static final long HOLD_MILLIS = 900;

    private record Sample(long at, double load) {}

    private final Deque<Sample> recent = new ArrayDeque<>();

    /** Notes a load that has none of Sluice's misses in it. */
    void state(long now, double load) {
        recent.clear();
        recent.add(new Sample(now, load));
    }

    /** {@code part} is this replica's part of every budget, from 0 to 1. */
    void measure(long now, Probe.Reading reading, double queriesPerCall, double part) {
        double replicas = part > 0 ? 1 + OTHERS * (1 - part) / part : 1;
        recent.removeIf(sample -> now - sample.at() > HOLD_MILLIS);
        recent.add(new Sample(now, Math.max(0, reading.total() - reading.ownCalls() * queriesPerCall * replicas)));
    }

    /** Queries a second, or NaN before the first reading. The highest recent reading would mistake noise for load. */
    double load() {
        if (recent.isEmpty()) {
            return Double.NaN;
        }
        double mean = recent.stream().mapToDouble(Sample::load).average().orElseThrow();
        return Math.max(mean, recent.getLast().load());
    }

    /** Calls a second, for all replicas. */
    double budget(Headroom settings, long now) {
        double capacity = settings.capacity().perSecond();
        if (recent.isEmpty()) {
            return capacity * UNMEASURED / settings.queriesPerCall();
        }
        boolean blind = !(settings.load() instanceof Headroom.Fixed)
                && now - recent.getLast().at() > BLIND_MILLIS;
        return Math.max(0, capacity - load()) / settings.queriesPerCall() / (blind ? 2 : 1);
    }
}
