package dev.sluice.core;

import io.vertx.core.Context;
import io.vertx.core.Future;
import io.vertx.core.Promise;
import java.util.function.Supplier;

/** One thread and its timers. State that a loop owns needs no locks. */
public interface Loop extends Clock {

    /** Runs {@code task} on this loop, later. Any thread may call it. */
    void execute(Runnable task);

    /** Runs {@code task} on this loop after {@code delayMillis}, and returns what cancels it. */
    Runnable schedule(long delayMillis, Runnable task);

    /**
     * Runs {@code task} at the clock's next multiple of {@code periodMillis}. Periodic work of many upstreams then wakes
     * this thread and Redis once, which costs more than the work.
     */
    default Runnable scheduleAligned(long periodMillis, Runnable task) {
        return schedule(periodMillis - Math.floorMod(millis(), periodMillis), task);
    }

    /** Runs {@code work} on this loop, and hands its result to {@code home}. */
    default <T> Future<T> call(Context home, Supplier<Future<T>> work) {
        Promise<T> result = Promise.promise();
        execute(() -> Future.succeededFuture()
                .compose(ignored -> work.get())
                .onComplete(done -> home.runOnContext(ignored -> result.handle(done))));
        return result.future();
    }
}
