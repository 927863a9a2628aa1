package dev.sluice.idempotency.deferred;

import dev.sluice.core.Clock;

/**
 * How many deferred calls this replica may have taken and not yet written. About a quarter of a second's worth keeps
 * the limiter supplied, and leaves the rest in order for whichever replica has room first.
 */
final class SendWindow {
    private static final int WIDEST = 256;
    private static final long PERIOD_MILLIS = 1000;

    private final Clock clock;
    private int unwritten;
    private long periodStart;
    private int writes;
    private int earlierWrites;

    SendWindow(Clock clock) {
        this.clock = clock;
        this.periodStart = clock.millis();
    }

    /** 0 until half of the window is free, so that calls are read in batches. */
    int room(int narrowest, int maxQueue) {
        roll();
        int wanted = Math.max(narrowest, Math.max(writes, earlierWrites) / 4);
        int width = Math.max(1, Math.min(wanted, Math.min(WIDEST, maxQueue / 4)));
        return unwritten <= width / 2 ? width - unwritten : 0;
    }

    void taken() {
        unwritten++;
    }

    void written() {
        roll();
        unwritten--;
        writes++;
    }

    void givenBack() {
        unwritten--;
    }

    /** Back to one call at a time, after a refusal. */
    void narrow() {
        writes = 0;
        earlierWrites = 0;
    }

    private void roll() {
        long passed = clock.millis() - periodStart;
        if (passed >= PERIOD_MILLIS) {
            earlierWrites = passed < 2 * PERIOD_MILLIS ? writes : 0;
            writes = 0;
            periodStart = clock.millis();
        }
    }
}
