package dev.sluice.core;

import dev.sluice.transport.netty.EventLoops;
import io.smallrye.mutiny.Uni;
import io.vertx.core.Context;
import io.vertx.core.Future;
import io.vertx.core.Promise;
import io.vertx.core.Vertx;
import jakarta.inject.Inject;
import jakarta.inject.Singleton;
import java.util.function.Supplier;

/** The event loop that owns the queues, windows, seats and Redis connections. */
@Singleton
public final class Coordinator implements Loop {
    private final Vertx vertx;
    private final Context context;

    @Inject
    public Coordinator(Vertx vertx) {
        this.vertx = vertx;
        this.context = EventLoops.newContext(vertx);
    }

    /** As {@link #call}, once the result is subscribed to. */
    public <T> Uni<T> ask(Context home, Supplier<Future<T>> work) {
        return Uni.createFrom().deferred(() -> Futures.toUni(call(home, work)));
    }

    /** Runs {@code work} here; the result's listeners run on whichever thread completes it. */
    public <T> Future<T> submit(Supplier<Future<T>> work) {
        Promise<T> result = Promise.promise();
        execute(() -> Future.succeededFuture().compose(ignored -> work.get()).onComplete(result));
        return result.future();
    }

    public Context context() {
        return context;
    }

    @Override
    public void execute(Runnable task) {
        context.runOnContext(ignored -> task.run());
    }

    @Override
    public Runnable schedule(long delayMillis, Runnable task) {
        long id = EventLoops.setTimer(context, delayMillis, task);
        return () -> vertx.cancelTimer(id);
    }

    @Override
    public long millis() {
        return Clock.SYSTEM.millis();
    }

    @Override
    public long epochMillis() {
        return Clock.SYSTEM.epochMillis();
    }
}
