package dev.sluice.once;

import dev.sluice.call.Loop;
import io.vertx.core.AsyncResult;
import io.vertx.core.Future;
import io.vertx.core.Promise;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Predicate;
import java.util.function.Supplier;

/**
 * One upstream's calls that wait for a key's answer, or for a lock. Only the first in each line asks the store, so a
 * crowd costs Redis no more than one call does. On the coordinator only.
 */
final class Lines<T> {
    private static final long FIRST_POLL_MILLIS = 10;
    private static final long LAST_POLL_MILLIS = 100;

    private final Loop loop;
    private final Predicate<T> servesAll;
    private final Map<String, Line> lines = new HashMap<>();
    private int waiting;

    /** {@code servesAll} tells whether what the first in a line gets goes to all behind it, as a failure does. */
    Lines(Loop loop, Predicate<T> servesAll) {
        this.loop = loop;
        this.servesAll = servesAll;
    }

    /**
     * Makes {@code attempt} in its turn, and again until it gives something. Gives nothing once patience has ended or
     * if too many wait. An attempt that is under way is always heard out, since it may take something.
     */
    Future<Optional<T>> await(String name, Patience patience, Supplier<Future<Optional<T>>> attempt) {
        if (lines.containsKey(name)) {
            return join(name, patience, attempt);
        }
        return attempt.get()
                .compose(first -> first.isPresent() ? Future.succeededFuture(first) : join(name, patience, attempt));
    }

    /** What a line waits for has changed. */
    void wake(String name) {
        Line line = lines.get(name);
        if (line != null) {
            line.pollIn(0);
        }
    }

    int waiting() {
        return waiting;
    }

    private Future<Optional<T>> join(String name, Patience patience, Supplier<Future<Optional<T>>> attempt) {
        if (loop.millis() >= patience.until() || waiting >= patience.maxQueue()) {
            return Future.succeededFuture(Optional.empty());
        }
        Line line = lines.computeIfAbsent(name, Line::new);
        Waiter waiter = new Waiter(line, attempt);
        waiting++;
        line.waiters.add(waiter);
        if (line.waiters.size() == 1) {
            line.pollIn(FIRST_POLL_MILLIS);
        }
        long since = loop.millis();
        Runnable cancel = loop.schedule(patience.until() - since, waiter::giveUp);
        patience.gone().onComplete(ignored -> loop.execute(waiter::giveUp));
        return waiter.result.future().andThen(ended -> {
            cancel.run();
            patience.waited().set(loop.millis() - since);
        });
    }

    private final class Line {
        private final String name;
        private final Set<Waiter> waiters = new LinkedHashSet<>();
        private Runnable cancelPoll = () -> {};
        private long pollMillis = FIRST_POLL_MILLIS;

        Line(String name) {
            this.name = name;
        }

        void pollIn(long millis) {
            cancelPoll.run();
            cancelPoll = loop.schedule(millis, () -> waiters.iterator().next().ask());
        }

        void pollAgain() {
            pollMillis = Math.min(2 * pollMillis, LAST_POLL_MILLIS);
            pollIn(pollMillis);
        }

        void serve(List<Waiter> served, AsyncResult<Optional<T>> result) {
            boolean first = waiters.iterator().next().equals(served.get(0));
            served.forEach(waiters::remove);
            waiting -= served.size();
            if (waiters.isEmpty()) {
                cancelPoll.run();
                lines.remove(name);
            } else if (first) {
                pollIn(0);
            }
            served.forEach(waiter -> waiter.result.handle(result));
        }
    }

    private final class Waiter {
        private final Line line;
        private final Supplier<Future<Optional<T>>> attempt;
        private final Promise<Optional<T>> result = Promise.promise();
        private boolean asking;
        private boolean givenUp;

        Waiter(Line line, Supplier<Future<Optional<T>>> attempt) {
            this.line = line;
            this.attempt = attempt;
        }

        void ask() {
            if (!asking) {
                asking = true;
                attempt.get().onComplete(this::heard);
            }
        }

        void giveUp() {
            givenUp = true;
            if (!asking && !result.future().isComplete()) {
                line.serve(List.of(this), Future.succeededFuture(Optional.empty()));
            }
        }

        private void heard(AsyncResult<Optional<T>> got) {
            asking = false;
            if (got.failed() || got.result().filter(servesAll).isPresent()) {
                line.serve(List.copyOf(line.waiters), got);
            } else if (got.result().isPresent() || givenUp) {
                line.serve(List.of(this), got);
            } else {
                line.pollAgain();
            }
        }
    }
}
