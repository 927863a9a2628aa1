package dev.sluice.core;

import io.smallrye.mutiny.Uni;
import io.vertx.core.Future;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Function;

/** What Vert.x's futures lack. */
public final class Futures {
    private Futures() {}

    /** Joins a future, as the stores give, to Mutiny, which the stages use. */
    public static <T> Uni<T> toUni(Future<T> future) {
        return Uni.createFrom().emitter(emitter -> future.onComplete(emitter::complete, emitter::fail));
    }

    /** Runs {@code work} on each item, on at most {@code atOnce} at a time, and gives the results in the items' order. */
    public static <T, R> Future<List<R>> mapBounded(List<T> items, int atOnce, Function<T, Future<R>> work) {
        List<Future<R>> results = new ArrayList<>();
        for (T item : items) {
            Future<?> turn = results.size() < atOnce ? Future.succeededFuture() : results.get(results.size() - atOnce);
            results.add(turn.compose(ready -> work.apply(item)));
        }
        return Future.all(results)
                .map(all -> results.stream().map(Future::result).toList());
    }
}
