package dev.sluice.idempotency.store;

import io.vertx.core.Future;
import io.vertx.core.Promise;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * Sends batches with several under way at once, so that a distant Redis is kept busy. After a failure it keeps half as
 * many under way, since a full pipeline may be what made a command miss its deadline.
 */
public final class BatchPipeline {
    private static final int WIDEST = 8;

    private int width = WIDEST;

    /** Completes when {@code next} has given null and all its batches are done, or with the first failure. */
    public Future<Void> run(Supplier<@Nullable Future<Void>> next) {
        Promise<Void> done = Promise.promise();
        List<Future<Void>> senders = new ArrayList<>();
        for (int i = 0; i < width; i++) {
            senders.add(Future.future(sender -> send(next, done, sender)));
        }
        Future.all(senders).<Void>mapEmpty().onComplete(done);
        return done.future().andThen(result -> width = result.succeeded() ? WIDEST : Math.max(1, width / 2));
    }

    private static void send(Supplier<@Nullable Future<Void>> next, Promise<Void> all, Promise<Void> sender) {
        Future<Void> batch;
        do {
            batch = all.future().isComplete() ? null : next.get();
        } while (batch != null && batch.succeeded());
        if (batch == null) {
            sender.complete();
        } else {
            batch.onComplete(sent -> send(next, all, sender), sender::fail);
        }
    }
}
