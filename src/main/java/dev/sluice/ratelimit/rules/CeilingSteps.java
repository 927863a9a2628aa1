package dev.sluice.ratelimit.rules;

import java.util.List;

/** The values that grant ceilings take. Every replica works them out alike, so changing them needs a new format. */
public final class CeilingSteps {
    /** A rate ceiling counts the slots in this time. */
    public static final long RATE_WINDOW = 1000;

    /** Without Redis, a call that costs more than a second's share of the ceiling may use up to so many seconds' share. */
    public static final long MOST_SECONDS_SAVED = 8;

    /** About how long a replica that loses Redis does not see what the others are granted. */
    private static final long UNSEEN = 2000;

    private static final long MINUTE = 60_000;
    private static final int LEVEL_STEPS = 8;

    /** A smaller limit gets no rate ceiling: nearly every burst would wait for one, and little could flow beneath it. */
    private static final long SMALLEST_COUNT = 24;

    private CeilingSteps() {}

    /**
     * A scope needs a rate ceiling if its limits would let half of some window go unseen. A {@code per} scope needs one
     * only without Redis, to bound what a replica that then dies can have taken from a long window.
     */
    static long rateFloor(boolean keyed, List<LimitWindow> windows, List<LimitWindow> bounds) {
        long lowest = 0;
        for (LimitWindow window : windows) {
            boolean unbounded = bounds.stream()
                    .allMatch(bound ->
                            keyed ? bound.length() > MINUTE : bound.most(UNSEEN, bound.count()) > window.count() / 2);
            long twiceAverage = (2 * RATE_WINDOW * window.count() + window.length() - 1) / window.length();
            long floor = Math.max(twiceAverage, Math.min(20, Math.max(3, window.count() / 16)));
            if (!window.shadow() && unbounded && window.count() >= SMALLEST_COUNT && 4 * floor <= window.count()) {
                lowest = lowest == 0 ? floor : Math.min(lowest, floor);
            }
        }
        return lowest;
    }

    /** The rate ceiling to announce when {@code wanted} slots are asked for within a second. */
    public static long rateFor(LimitScope scope, long wanted) {
        long rate = scope.rateFloor();
        while (2 * rate < 5 * wanted) {
            rate *= 2;
        }
        return rate;
    }

    /** How full a {@code per} value's window may get with no announcement; 0 if the window needs no level ceiling. */
    public static long levelFloor(LimitScope scope, LimitWindow window) {
        boolean needed = scope.keyed() && !window.shadow() && window.length() > UNSEEN && window.count() >= LEVEL_STEPS;
        return needed ? window.count() / 4 : 0;
    }

    /** The level ceiling to announce when a window is to hold {@code wanted} slots. */
    public static long levelFor(LimitWindow window, long wanted) {
        long step = (window.count() + LEVEL_STEPS - 1) / LEVEL_STEPS;
        return Math.min(window.count(), ((wanted + wanted / 4) / step + 1) * step);
    }
}
