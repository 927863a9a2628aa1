package dev.sluice.idempotency.queue;

import dev.sluice.core.Futures;
import dev.sluice.core.Loop;
import dev.sluice.pipeline.Call;
import io.smallrye.mutiny.Uni;
import io.vertx.core.Future;
import io.vertx.core.Promise;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Function;

/**
 * How long one call will wait in a queue.
 *
 * @param gone completes, on any thread, if the caller leaves
 * @param waited is set to the milliseconds that the call has queued
 */
public record WaitBudget(long until, int maxQueue, Future<Void> gone, AtomicLong waited) {
    /** Runs {@code wait} on the coordinator, and notes in the call's trace how long it queued. */
    public static <T> Uni<T> ask(Loop coordinator, Call call, int maxQueue, Function<WaitBudget, Future<T>> wait) {
        Promise<Void> gone = Promise.promise();
        call.presence().onGone(gone::tryComplete);
        WaitBudget budget = new WaitBudget(call.waitUntil(), maxQueue, gone.future(), new AtomicLong());
        return Futures.toUni(coordinator.call(call.context(), () -> wait.apply(budget)))
                .onItemOrFailure()
                .invoke(() -> {
                    call.presence().onGone(null);
                    call.trace().waited(budget.waited().get());
                });
    }
}
