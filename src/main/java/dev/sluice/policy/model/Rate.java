package dev.sluice.policy.model;

import java.time.Duration;

/**
 * A number of calls in a window of time.
 *
 * @param window for a monthly rate, the longest month
 * @param text the rate in its canonical spelling, such as {@code 150/5s}
 */
public record Rate(long count, Duration window, boolean monthly, String text) {
    public double perSecond() {
        return count * 1000.0 / window.toMillis();
    }
}
