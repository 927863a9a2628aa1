package dev.sluice.headroom;

import java.util.ArrayDeque;
import java.util.Deque;

/**
 * The arithmetic of one replica's share: at most a second's worth of writes in any second. A call that has been let
 * through counts from then on, and its second begins at its write, however long it waits in between.
 *
 * <p>A burst passes at once. But a full window would empty in the rhythm in which it filled, and hit the database
 * with the same burst every second, so while calls are being held back they are spaced evenly.
 */
final class Window {
    static final long NEVER = Long.MAX_VALUE / 2;

    /** Added to the second, since calls take unequal times to reach the database. */
    private static final long SLACK_MILLIS = 20;
    /** How much of a late turn may be made up for. */
    private static final long CATCH_UP_MILLIS = 50;
    /** How long the spacing lasts after a call was last held back. */
    private static final long CONTENDED_MILLIS = 250;

    private final Deque<Long> writes = new ArrayDeque<>();
    private double rate;
    private int reserved;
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
        expire(now);
        double first = now < contendedUntil ? Math.max((double) now, Math.min(nextTurn, now + spacing())) : now;
        if (writes.size() + reserved >= size()) {
            first = Math.max(first, (writes.isEmpty() ? now : writes.getFirst()) + length());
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
        expire(now);
        if (writes.size() >= size()) {
            return false;
        }
        reserved--;
        writes.add(now);
        return true;
    }

    int used(long now) {
        expire(now);
        return writes.size();
    }

    long size() {
        return rate <= 0 ? 0 : Math.max(1, (long) rate);
    }

    private double length() {
        return (rate > 0 && rate < 1 ? 1000 / rate : 1000) + SLACK_MILLIS;
    }

    private double spacing() {
        return length() / size();
    }

    private void expire(long now) {
        while (!writes.isEmpty() && now - writes.getFirst() >= length()) {
            writes.removeFirst();
        }
    }
}
