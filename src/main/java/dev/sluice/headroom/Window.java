package dev.sluice.headroom;

import java.util.ArrayDeque;
import java.util.Deque;
import java.util.Iterator;
import java.util.LinkedHashMap;
import java.util.Map;

/**
 * The arithmetic of one replica's share: at most a second's worth of writes in any second. A call that has been let
 * through counts from then on. Calls take unequal times to arrive, so its second begins only at its answer, when it
 * surely has, or a margin after its write if that is sooner.
 *
 * <p>A burst passes at once. But a full window would empty in the rhythm in which it filled, and hit the database
 * with the same burst every second, so while calls are being held back they are spaced evenly.
 */
final class Window {
    static final long NEVER = Long.MAX_VALUE / 2;

    private static final long MARGIN_MILLIS = 250;
    /** How much of a late turn may be made up for. */
    private static final long CATCH_UP_MILLIS = 50;
    /** How long the spacing lasts after a call was last held back. */
    private static final long CONTENDED_MILLIS = 250;

    /** The time of each write whose second has yet to begin, by its owner, oldest first. */
    private final Map<Object, Long> travelling = new LinkedHashMap<>();
    /** When the seconds of the others began. */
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
        double first = now < contendedUntil ? Math.max((double) now, Math.min(nextTurn, now + spacing())) : now;
        if (used(now) + reserved >= size()) {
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
    boolean spend(Object owner, long now) {
        if (used(now) >= size()) {
            return false;
        }
        reserved--;
        travelling.put(owner, now);
        return true;
    }

    void answered(Object owner, long now) {
        expire(now);
        if (travelling.remove(owner) != null) {
            writes.add(now);
        }
    }

    int used(long now) {
        expire(now);
        return travelling.size() + writes.size();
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

    private void expire(long now) {
        for (Iterator<Long> written = travelling.values().iterator(); written.hasNext(); ) {
            long arrived = written.next() + MARGIN_MILLIS;
            if (arrived > now) {
                break;
            }
            written.remove();
            writes.add(arrived);
        }
        while (!writes.isEmpty() && now - writes.getFirst() >= length()) {
            writes.removeFirst();
        }
    }
}
