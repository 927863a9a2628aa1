package dev.sluice.once;

import dev.sluice.call.Loop;
import io.vertx.core.Future;
import io.vertx.core.Promise;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Supplier;

/**
 * One upstream's calls that wait for a key's answer or a lock. Only the first in each line asks the store, so a crowd
 * costs Redis no more than one call does. On the coordinator only.
 */
final class Lines {
    private static final long FIRST_POLL_MILLIS = 10;
    private static final long LAST_POLL_MILLIS = 100;

    private final Loop loop;
    private final Map<String, Line> lines = new HashMap<>();
    private int waiting;

    Lines(Loop loop) {
        this.loop = loop;
    }

    /**
     * Makes {@code attempt}, and again in its turn until it gives something. Gives nothing once patience has ended or
     * if too many wait. An attempt that is under way is always heard out, since it may take something.
     */
    <T> Future<Optional<T>> await(String name, Patience patience, Supplier<Future<Optional<T>>> attempt) {
        return attempt.get()
                .compose(first -> first.isPresent() ? Future.succeededFuture(first) : join(name, patience, attempt));
    }

    /** As {@link #await}, but does not pass those that are waiting. */
    <T> Future<Optional<T>> awaitTurn(String name, Patience patience, Supplier<Future<Optional<T>>> attempt) {
        return lines.containsKey(name) ? join(name, patience, attempt) : await(name, patience, attempt);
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

    private <T> Future<Optional<T>> join(String name, Patience patience, Supplier<Future<Optional<T>>> attempt) {
        if (loop.millis() >= patience.until() || waiting >= patience.maxQueue()) {
            return Future.succeededFuture(Optional.empty());
        }
        Line line = lines.computeIfAbsent(name, Line::new);
        Waiter<T> waiter = new Waiter<>(line, attempt);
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
        private final Set<Waiter<?>> waiters = new LinkedHashSet<>();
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

        void remove(Waiter<?> waiter) {
            boolean wasFirst = waiters.iterator().next().equals(waiter);
            waiters.remove(waiter);
            waiting--;
            if (waiters.isEmpty()) {
                cancelPoll.run();
                lines.remove(name);
            } else if (wasFirst) {
                pollIn(0);
            }
        }
    }

    private static final class Waiter<T> {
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
                attempt.get().onComplete(got -> {
                    asking = false;
                    if (got.succeeded() && got.result().isEmpty() && !givenUp) {
                        line.pollAgain();
                    } else {
                        line.remove(this);
                        result.handle(got);
                    }
                });
            }
        }

        void giveUp() {
            givenUp = true;
            if (!asking && !result.future().isComplete()) {
                line.remove(this);
                result.complete(Optional.empty());
            }
        }
    }
}
