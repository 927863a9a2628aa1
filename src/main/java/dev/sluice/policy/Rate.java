package dev.sluice.policy;

import java.time.Duration;

/**
 * So many in so long.
 *
 * @param window for a monthly rate, the longest month
 * @param text the rate in its plain spelling, such as {@code 150/5s}
 */
public record Rate(long count, Duration window, boolean monthly, String text) {
    public double perSecond() {
        return count * 1000.0 / window.toMillis();
    }
}
