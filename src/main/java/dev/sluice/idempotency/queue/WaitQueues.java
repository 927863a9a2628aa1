package dev.sluice.idempotency.queue;

import dev.sluice.core.Loop;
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
 * One upstream's calls that wait for a key's answer, or for a lock. Only the first in each queue asks the store, so a
 * crowd costs Redis no more than one call does. On the coordinator only.
 */
public final class WaitQueues<T> {
    private static final long FIRST_POLL_MILLIS = 10;
    private static final long LAST_POLL_MILLIS = 100;

    private final Loop loop;
    private final Predicate<T> servesAll;
    private final Map<String, WaitQueue> queues = new HashMap<>();
    private int waiting;

    /** {@code servesAll} tells whether what the first in a queue gets goes to all behind it, as a failure does. */
    public WaitQueues(Loop loop, Predicate<T> servesAll) {
        this.loop = loop;
        this.servesAll = servesAll;
    }

    /**
     * Makes {@code attempt} in its turn, and again until it gives something. Gives nothing once the wait has run out or
     * if too many wait. An attempt that is under way always runs to its end, since it may take something.
     */
    public Future<Optional<T>> await(String name, WaitBudget budget, Supplier<Future<Optional<T>>> attempt) {
        if (queues.containsKey(name)) {
            return join(name, budget, attempt);
        }
        return attempt.get()
                .compose(first -> first.isPresent() ? Future.succeededFuture(first) : join(name, budget, attempt));
    }

    /** What a queue waits for has changed. */
    public void wake(String name) {
        WaitQueue queue = queues.get(name);
        if (queue != null) {
            queue.pollIn(0);
        }
    }

    public int waiting() {
        return waiting;
    }

    private Future<Optional<T>> join(String name, WaitBudget budget, Supplier<Future<Optional<T>>> attempt) {
        if (loop.millis() >= budget.until() || waiting >= budget.maxQueue()) {
            return Future.succeededFuture(Optional.empty());
        }
        WaitQueue queue = queues.computeIfAbsent(name, WaitQueue::new);
        QueuedCall waiter = new QueuedCall(queue, attempt);
        waiting++;
        queue.waiters.add(waiter);
        if (queue.waiters.size() == 1) {
            queue.pollIn(FIRST_POLL_MILLIS);
        }
        long since = loop.millis();
        Runnable cancel = loop.schedule(budget.until() - since, waiter::giveUp);
        budget.gone().onComplete(ignored -> loop.execute(waiter::giveUp));
        return waiter.result.future().andThen(ended -> {
            cancel.run();
            budget.waited().set(loop.millis() - since);
        });
    }

    private final class WaitQueue {
        private final String name;
        private final Set<QueuedCall> waiters = new LinkedHashSet<>();
        private Runnable cancelPoll = () -> {};
        private long pollMillis = FIRST_POLL_MILLIS;

        WaitQueue(String name) {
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

        void serve(List<QueuedCall> served, AsyncResult<Optional<T>> result) {
            boolean first = waiters.iterator().next().equals(served.get(0));
            served.forEach(waiters::remove);
            waiting -= served.size();
            if (waiters.isEmpty()) {
                cancelPoll.run();
                queues.remove(name);
            } else if (first) {
                pollIn(0);
            }
            served.forEach(waiter -> waiter.result.handle(result));
        }
    }

    private final class QueuedCall {
        private final WaitQueue queue;
        private final Supplier<Future<Optional<T>>> attempt;
        private final Promise<Optional<T>> result = Promise.promise();
        private boolean asking;
        private boolean givenUp;

        QueuedCall(WaitQueue queue, Supplier<Future<Optional<T>>> attempt) {
            this.queue = queue;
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
                queue.serve(List.of(this), Future.succeededFuture(Optional.empty()));
            }
        }

        private void heard(AsyncResult<Optional<T>> got) {
            asking = false;
            if (got.failed() || got.result().filter(servesAll).isPresent()) {
                queue.serve(List.copyOf(queue.waiters), got);
            } else if (got.result().isPresent() || givenUp) {
                queue.serve(List.of(this), got);
            } else {
                queue.pollAgain();
            }
        }
    }
}
