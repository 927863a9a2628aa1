package dev.sluice.limit;

import dev.sluice.call.Loop;
import dev.sluice.call.Problem;
import dev.sluice.call.Refusal;
import dev.sluice.seat.Seat;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeSet;
import java.util.function.Function;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * The calls of one upstream that have no slot yet. Each is ready to be asked for, being asked for, or stopped at the
 * barrier of whatever is full. So a full key holds up only its own calls, and a free slot stirs only the first few.
 */
final class WaitingRoom {
    private final Loop loop;
    private final Runnable becameReady;
    private final TreeSet<Waiter> ready = new TreeSet<>(Waiter.BY_TURN);
    private final TreeSet<Waiter> queued = new TreeSet<>(Waiter.BY_TURN);
    private final Map<String, Barrier> barriers = new HashMap<>();
    private final Set<Barrier> lifted = new LinkedHashSet<>();
    private long turns;
    private int maxQueue;
    private long yieldMillis;

    WaitingRoom(Loop loop, int maxQueue, Runnable becameReady) {
        this.loop = loop;
        this.maxQueue = maxQueue;
        this.becameReady = becameReady;
    }

    /** The calls that have had to wait, and still do. Being asked for is not waiting. */
    int queued() {
        return queued.size();
    }

    boolean hasReady() {
        return !ready.isEmpty();
    }

    /** Whether a call is ready, or will be when a lifted barrier lets the next ones through. */
    boolean hasWork() {
        return !ready.isEmpty() || !lifted.isEmpty();
    }

    void enter(Waiter waiter) {
        waiter.enter(turns++, loop.millis());
        Barrier barrier = barriers.isEmpty() ? null : barrierBefore(waiter);
        if (barrier == null) {
            ready.add(waiter);
        } else {
            stop(waiter, barrier);
        }
    }

    /** The next calls to ask for, in turn. */
    List<Waiter> takeReady(int most) {
        List<Waiter> taken = new ArrayList<>(Math.min(most, ready.size()));
        while (taken.size() < most && !ready.isEmpty()) {
            taken.add(ready.pollFirst());
        }
        return taken;
    }

    /** Takes back calls that got no answer. */
    void putBack(List<Waiter> waiters) {
        waiters.stream().filter(waiter -> !waiter.done()).forEach(ready::add);
    }

    /** Has calls wait for an obstacle, and refuses those that it would keep too long. */
    void block(List<Waiter> waiters, Obstacle obstacle) {
        Barrier existing = barriers.get(obstacle.key());
        Barrier barrier = existing != null ? existing : new Barrier(obstacle);
        if (existing == null
                || barrier.lifted()
                || obstacle.due() < barrier.obstacle().due()) {
            barriers.put(obstacle.key(), barrier);
            lifted.remove(barrier);
            barrier.lower(obstacle, loop.schedule(obstacle.due() - loop.millis() + yieldMillis, () -> lift(barrier)));
        }
        waiters.stream().filter(waiter -> !waiter.done()).forEach(waiter -> stop(waiter, barrier));
        for (Waiter late = barrier.hopeless(); late != null; late = barrier.hopeless()) {
            refuse(late, barrier.obstacle().refusal(loop.millis(), 0));
        }
        dropIfEmpty(barrier);
    }

    /** A replica that has just had slots wakes a little after those that have not, so that the nearest cannot hog. */
    void yieldFor(long millis) {
        yieldMillis = millis;
    }

    /** Lets more calls through the barriers whose first calls were not stopped again. */
    void advance() {
        if (!lifted.isEmpty() && ready.size() < Gate.ROUND) {
            List.copyOf(lifted).forEach(this::lift);
        }
    }

    /** The obstacle may have gone before its time. */
    void retry(String key) {
        Barrier barrier = barriers.get(key);
        if (barrier != null && !barrier.lifted()) {
            lift(barrier);
        }
    }

    void retryAll() {
        if (!barriers.isEmpty()) {
            List.copyOf(barriers.keySet()).forEach(this::retry);
        }
    }

    /** Has every call start again under new rules, in its old turn. */
    void reload(Rules rules) {
        maxQueue = rules.quota().maxQueue();
        for (Waiter waiter : queued) {
            Barrier barrier = waiter.barrier();
            if (barrier != null) {
                barrier.remove(waiter);
                dropIfEmpty(barrier);
                ready.add(waiter);
            }
        }
    }

    /** Counts the ready calls as queued while nobody can be asked, and refuses those for which a verdict is given. */
    void stall(Function<Waiter, @Nullable Refusal> verdict) {
        for (Waiter waiter : List.copyOf(ready)) {
            Refusal refusal = waiter.done() ? null : verdict.apply(waiter);
            if (refusal != null) {
                refuse(waiter, refusal);
            } else if (!waiter.done()) {
                queue(waiter);
            }
        }
    }

    /** Takes out the ready calls that pass a test. */
    List<Waiter> takeReady(Predicate<Waiter> test) {
        List<Waiter> taken = ready.stream().filter(test).toList();
        taken.forEach(ready::remove);
        return taken;
    }

    void grant(Waiter waiter, Slot slot) {
        forget(waiter);
        waiter.grant(slot);
    }

    void refuse(Waiter waiter, Refusal refusal) {
        if (!waiter.done()) {
            forget(waiter);
            waiter.refuse(refusal);
        }
    }

    void forget(Waiter waiter) {
        ready.remove(waiter);
        queued.remove(waiter);
        Barrier barrier = waiter.barrier();
        if (barrier != null) {
            barrier.remove(waiter);
            dropIfEmpty(barrier);
        }
    }

    private @Nullable Barrier barrierBefore(Waiter waiter) {
        Barrier latest = stopping(Obstacle.PLACES, waiter);
        for (Account account : waiter.demand().accounts()) {
            Barrier barrier = stopping(account.key(), waiter);
            if (barrier != null
                    && (latest == null
                            || barrier.obstacle().due() > latest.obstacle().due())) {
                latest = barrier;
            }
        }
        return latest;
    }

    private @Nullable Barrier stopping(String key, Waiter waiter) {
        Barrier barrier = barriers.get(key);
        return barrier != null && barrier.stops(waiter.priority()) ? barrier : null;
    }

    private void stop(Waiter waiter, Barrier barrier) {
        Obstacle obstacle = barrier.obstacle();
        // A call that comes back to a barrier is not behind the calls that wait there.
        long ahead = waiter.lastObstacle() == null ? barrier.slotsAhead(waiter.priority()) : 0;
        long turn = obstacle.due() + obstacle.delayBehind(ahead);
        if (waiter.deadline() < turn) {
            queued.remove(waiter);
            waiter.refuse(obstacle.refusal(loop.millis(), ahead));
        } else {
            barrier.add(waiter);
            queue(waiter);
        }
    }

    private void queue(Waiter waiter) {
        if (queued.add(waiter) && queued.size() > maxQueue) {
            Waiter last = queued.last();
            Obstacle obstacle = last.lastObstacle();
            long retryAfter = obstacle == null
                    ? Seat.LEASE
                    : obstacle.refusal(loop.millis(), 0).retryAfterMillis();
            String detail = "The queue for this upstream is full. Send the call again after Retry-After.";
            queued.remove(last);
            refuse(last, new Refusal(obstacle == null ? Problem.RATE_LIMITED : obstacle.problem(), detail, retryAfter));
        }
    }

    private void lift(Barrier barrier) {
        ready.addAll(barrier.lift());
        lifted.add(barrier);
        dropIfEmpty(barrier);
        becameReady.run();
    }

    private void dropIfEmpty(Barrier barrier) {
        if (barrier.isEmpty() && barriers.remove(barrier.obstacle().key(), barrier)) {
            lifted.remove(barrier);
            barrier.close();
        }
    }
}
