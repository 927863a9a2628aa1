package dev.sluice.once;

import dev.sluice.call.Call;
import dev.sluice.call.Coordinator;
import io.smallrye.mutiny.Uni;
import io.vertx.core.Future;
import io.vertx.core.Promise;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Function;

/**
 * How long one call will wait in a line.
 *
 * @param gone completes, on any thread, if the caller leaves
 * @param waited is set to the milliseconds that the call has stood in line
 */
record Patience(long until, int maxQueue, Future<Void> gone, AtomicLong waited) {
    /** Runs {@code wait} on the coordinator, and notes in the call's trace how long it queued. */
    static <T> Uni<T> ask(Coordinator coordinator, Call call, int maxQueue, Function<Patience, Future<T>> wait) {
        Promise<Void> gone = Promise.promise();
        call.presence().onGone(gone::tryComplete);
        Patience patience = new Patience(call.waitUntil(), maxQueue, gone.future(), new AtomicLong());
        return coordinator
                .ask(call.context(), () -> wait.apply(patience))
                .onItemOrFailure()
                .invoke(() -> {
                    call.presence().onGone(null);
                    call.trace().waited(patience.waited().get());
                });
    }
}
