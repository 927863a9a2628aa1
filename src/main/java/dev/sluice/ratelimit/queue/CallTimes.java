package dev.sluice.ratelimit.queue;

/** Moving averages of how long this replica's calls take, in milliseconds from when their slot was asked for. */
public final class CallTimes {
    private static final double WEIGHT = 1.0 / 32;

    private double countDelay = Double.NaN;
    private double duration = Double.NaN;

    public void startedToCountAfter(long millis) {
        countDelay = averaged(countDelay, millis);
    }

    public void finishedAfter(long millis) {
        duration = averaged(duration, millis);
    }

    /** Until a call's slot starts to count; 0 before the first call. */
    long countDelay() {
        return Math.round(countDelay);
    }

    /** Until a call has finished; 0 before the first call. */
    public long duration() {
        return Math.round(duration);
    }

    private static double averaged(double average, long sample) {
        return Double.isNaN(average) ? (double) sample : average + WEIGHT * (sample - average);
    }
}
