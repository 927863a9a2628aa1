package dev.sluice.headroom;

import java.util.PriorityQueue;
import java.util.Queue;

/**
 * The arithmetic of one replica's share: at most a second's worth of calls reach the origin in any second. A call can
 * sit in the origin's backlog for any time, so it counts from when it is let through until a second after its arrival,
 * which only its end reveals. That also caps the calls in flight at a second's worth.
 *
 * <p>A burst passes at once. But a full window would empty in the rhythm in which it filled, and hit the database
 * with the same burst every second, so while calls are being held back they are spaced evenly.
 */
final class Window {
    static final long NEVER = Long.MAX_VALUE / 2;

    /** The clock drops fractions, of the answer's time and of the service time. */
    private static final long ROUNDING_MILLIS = 2;
    /** How much of a late turn may be made up for. */
    private static final long CATCH_UP_MILLIS = 50;
    /** How long the spacing lasts after a call was last held back. */
    private static final long CONTENDED_MILLIS = 250;

    /** When each call that has ended arrived, at the latest. */
    private final Queue<Long> arrivals = new PriorityQueue<>();

    private double rate;
    private int reserved;
    private int travelling;
    /** How long before its end the last call had arrived. */
    private long lead;

    private double nextTurn = -NEVER;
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
        double first = now < contendedUntil ? Math.max((double) now, Math.min(nextTurn, now + spacing())) : now;
        if (used(now) + reserved >= size()) {
            long oldest = arrivals.isEmpty() ? now - lead : arrivals.element();
            first = Math.max(first, Math.max(now + 1.0, oldest + length()));
        }
        return (long) Math.ceil(first + ahead * spacing());
    }

    void heldBack(long now) {
        contendedUntil = now + CONTENDED_MILLIS;
    }

    void reserve(long now) {
        reserved++;
        nextTurn = (now < contendedUntil ? Math.max(nextTurn, (double) now - CATCH_UP_MILLIS) : now) + spacing();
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
        travelling++;
        return true;
    }

    /** Ends a written call that had reached the origin by {@code arrived}, if at all. */
    void ended(long arrived, long now) {
        travelling--;
        arrivals.add(arrived + ROUNDING_MILLIS);
        lead = now - arrived;
    }

    int used(long now) {
        while (!arrivals.isEmpty() && now - arrivals.element() >= length()) {
            arrivals.remove();
        }
        return travelling + arrivals.size();
    }

    int inFlight() {
        return reserved + travelling;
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
