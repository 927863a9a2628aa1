package dev.sluice.core;

import java.util.concurrent.atomic.AtomicLong;

/** Bounds the bytes of bodies that are held in memory, over all calls. Any thread may use it. */
public final class BufferBudget {
    private final long max;
    private final AtomicLong used = new AtomicLong();

    public BufferBudget(long max) {
        this.max = max;
    }

    /** Takes all of {@code bytes} or none. The taker gives them back. */
    public boolean take(long bytes) {
        long before;
        do {
            before = used.get();
            if (bytes > max - before) {
                return false;
            }
        } while (!used.compareAndSet(before, before + bytes));
        return true;
    }

    public void give(long bytes) {
        if (bytes != 0) {
            used.addAndGet(-bytes);
        }
    }

    public long used() {
        return used.get();
    }

    public long free() {
        return max - used.get();
    }

    /** What a call is told when {@link #take} fails. */
    public static Refusal exhausted() {
        return new Refusal(Problem.OVERLOADED, "This replica holds as many bodies as SLUICE_MAX_BUFFER allows.", 1000);
    }
}
