package dev.sluice.demo;

import java.time.Duration;
import java.util.ArrayDeque;
import java.util.Deque;

/** One customer of the practice partner, who is banned for going past 50 calls in a second or 1000 in a minute. */
final class PracticeAccount {
    static final int PER_SECOND = 50;
    static final int PER_MINUTE = 1000;
    static final Duration BAN = Duration.ofMinutes(30);

    private final Deque<Long> lastSecond = new ArrayDeque<>();
    private final Deque<Long> lastMinute = new ArrayDeque<>();
    private long bannedUntil = Long.MIN_VALUE;

    /** Counts a call, and tells whether it is served. */
    boolean admit(long now) {
        if (now < bannedUntil) {
            return false;
        }
        if (count(lastSecond, now, 1000) > PER_SECOND || count(lastMinute, now, 60_000) > PER_MINUTE) {
            bannedUntil = now + BAN.toMillis();
            return false;
        }
        return true;
    }

    private static int count(Deque<Long> window, long now, long length) {
        window.addLast(now);
        while (window.getFirst() <= now - length) {
            window.removeFirst();
        }
        return window.size();
    }
}
