package dev.sluice.ratelimit.queue;

import java.util.List;

/**
 * When a log will have room for more slots, from one reading of it. The slots in a sliding window leave in the order in
 * which they came, and each slot granted in their place leaves one cycle later: the window, plus the time from a grant
 * until its slot starts to count. It only decides which calls to refuse early, and what to tell them.
 *
 * @param readAt the local time of the reading
 * @param total the log's total at that time
 */
public record ReleaseForecast(long readAt, long total, List<Window> windows) {
    /** A sliding window is read in so many parts of equal length. */
    public static final int PARTS = 16;

    /** Where slots lie within a part is a guess. An early estimate trusts it only so far, and a late one adds so much. */
    private static final long MOST_GUESSED = 50;

    private static final long LATE_ALLOWANCE = 500;

    /**
     * One window at the time of the reading.
     *
     * @param younger for a sliding window, the slots younger than 0 to 15 sixteenths of it; empty for a fixed one
     * @param endsIn for a fixed window, the time until its period ends
     */
    public record Window(long length, long allowed, long allowedOthers, long used, List<Long> younger, long endsIn) {
        private long timeUntilRoomFor(long slots, long cost, boolean high, long countDelay, boolean late) {
            long allowance = high ? allowed : allowedOthers;
            long perCycle = allowance - allowance % cost;
            if (perCycle <= 0 || used + slots <= allowance) {
                return 0;
            }
            if (younger.isEmpty()) {
                return endsIn + (used + slots - Math.max(used, allowance) - 1) / perCycle * length;
            }
            long cycles = (slots - 1) / perCycle;
            long mustLeave = used + slots - cycles * perCycle - allowance;
            return cycles * (length + countDelay) + timeUntilGone(mustLeave, countDelay, late);
        }

        private long timeUntilGone(long oldest, long countDelay, boolean late) {
            long gone = 0;
            for (int part = 0; part < PARTS && oldest > 0; part++) {
                long goneAfter = used - younger.get(PARTS - 1 - part);
                if (goneAfter >= oldest) {
                    double within = (double) length / PARTS * (oldest - gone - 1) / (goneAfter - gone);
                    return length * part / PARTS
                            + (late
                                    ? Math.min(length / PARTS, (long) within + LATE_ALLOWANCE)
                                    : Math.min(MOST_GUESSED, (long) within));
                }
                gone = goneAfter;
            }
            return oldest > 0 ? length + countDelay / 2 : 0;
        }
    }

    /** The slots that were granted so lately that they had yet to be settled. */
    long pending() {
        return windows.stream()
                .flatMap(window -> window.younger.stream().limit(1))
                .findAny()
                .orElse(0L);
    }

    /**
     * The time at which the log has had room for {@code slots} more than it held at the reading.
     *
     * @param late whether to err late, as advice to a caller should; a refusal in advance rests on the early estimate
     */
    long timeOfRoomFor(long slots, long cost, boolean high, long countDelay, boolean late) {
        long longest = 0;
        for (Window window : windows) {
            longest = Math.max(longest, window.timeUntilRoomFor(slots, cost, high, countDelay, late));
        }
        return readAt + longest;
    }
}
