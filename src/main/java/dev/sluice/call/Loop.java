package dev.sluice.call;

/** One thread and its timers. State that a loop owns needs no locks. */
public interface Loop extends Clock {

    /** Runs {@code task} on this loop, later. Any thread may call it. */
    void execute(Runnable task);

    /** Runs {@code task} on this loop after {@code delayMillis}, and returns what cancels it. */
    Runnable schedule(long delayMillis, Runnable task);
}
