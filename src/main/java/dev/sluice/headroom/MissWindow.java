package dev.sluice.headroom;

import java.util.PriorityQueue;
import java.util.Queue;

/**
 * A sliding window that keeps one replica's misses within its share, as the origin sees them. A call can wait in the
 * origin's backlog for any time, so it counts from its admission until a second after it reached the origin, which is
 * known only once it ends. That also caps the calls in flight at one second's share.
 *
 * <p>A burst passes at once. But a full window would free its slots in the pattern in which it filled, and send the
 * database the same burst every second, so while calls are being held back they are spaced evenly.
 */
final class MissWindow {
    static final long NEVER = Long.MAX_VALUE / 2;

    /** Allows for the clock's rounding down of both the answer's time and the service time. */
    private static final long ROUNDING_MILLIS = 2;
    /** How far evenly spaced calls may catch up after a timer fired late. */
    private static final long CATCH_UP_MILLIS = 50;
    /** How long the spacing lasts after a call was last held back. */
    private static final long CONTENDED_MILLIS = 250;

    /** For each call that has ended, the latest time at which it can have reached the origin. */
    private final Queue<Long> arrivals = new PriorityQueue<>();

    private double rate;
    private int reserved;
    private int unanswered;
    /** How long before its end the last call had arrived. */
    private long lastServiceMillis;

    private double nextSendAt = -NEVER;
    private long contendedUntil = -NEVER;

    /** Sets the share, in calls a second. Below one, the window is as long as one call takes. */
    void rate(double perSecond) {
        rate = perSecond;
    }

    /** When the call with {@code ahead} calls before it can go, at the earliest. */
    long due(int ahead, long now) {
        if (rate <= 0) {
            return NEVER;
        }
        double first = now < contendedUntil ? Math.max((double) now, Math.min(nextSendAt, now + spacing())) : now;
        if (used(now) + reserved >= size()) {
            long oldest = arrivals.isEmpty() ? now - lastServiceMillis : arrivals.element();
            first = Math.max(first, Math.max(now + 1.0, oldest + length()));
        }
        return (long) Math.ceil(first + ahead * spacing());
    }

    void heldBack(long now) {
        contendedUntil = now + CONTENDED_MILLIS;
    }

    void reserve(long now) {
        reserved++;
        nextSendAt = (now < contendedUntil ? Math.max(nextSendAt, (double) now - CATCH_UP_MILLIS) : now) + spacing();
    }

    void cancel() {
        reserved--;
    }

    /** Turns a reservation into a write, unless the share has shrunk too far since. */
    boolean spend(long now) {
        if (used(now) >= size()) {
            return false;
        }
        reserved--;
        unanswered++;
        return true;
    }

    /** Ends a written call that had reached the origin by {@code arrived}, if at all. */
    void ended(long arrived, long now) {
        unanswered--;
        arrivals.add(arrived + ROUNDING_MILLIS);
        lastServiceMillis = now - arrived;
    }

    int used(long now) {
        while (!arrivals.isEmpty() && now - arrivals.element() >= length()) {
            arrivals.remove();
        }
        return unanswered + arrivals.size();
    }

    int inFlight() {
        return reserved + unanswered;
    }

    long size() {
        return rate <= 0 ? 0 : Math.max(1, (long) rate);
    }

    private double length() {
        return rate > 0 && rate < 1 ? 1000 / rate : 1000;
    }

    private double spacing() {
        return length() / size();
    }
}
