package dev.sluice.headroom;

import dev.sluice.core.Loop;
import dev.sluice.core.Priority;
import java.util.Comparator;
import java.util.EnumMap;
import java.util.Map;
import java.util.Objects;
import java.util.PriorityQueue;
import java.util.Queue;
import java.util.function.Consumer;
import java.util.function.DoubleSupplier;
import org.jspecify.annotations.Nullable;

/**
 * Admits one upstream's misses within this replica's share, highest priority first. It never asks Redis. Any thread may
 * use it, so a miss that finds room never leaves its event loop.
 */
final class MissLimiter {
    /** A caller is better served by a stale copy or a refusal than by a long queue. */
    static final long MAX_WAIT_MILLIS = 250;

    private static final long TICK_MILLIS = 5;

    /** A snapshot for the status and the metrics. {@code spent} and {@code refused} are running totals. */
    record MissUsage(int used, int waiting, int inFlight, long spent, long refused) {}

    /** Room for one attempt. Its holder must call {@link #answered} or {@link #failed}, even if it never spent it. */
    final class Reservation {
        private boolean written;

        private long writtenAt;

        /** Turns the reservation into a write, unless the share has shrunk too far since. */
        boolean spend() {
            synchronized (MissLimiter.this) {
                window.rate(share.getAsDouble());
                writtenAt = loop.millis();
                written = window.spend(writtenAt);

                spent += written ? 1 : 0;
                return written;
            }
        }

        /** Ends an attempt that the origin answered. The limiter's lock also guards {@code route}. */
        void answered(ServiceTime route) {
            synchronized (MissLimiter.this) {
                long now = loop.millis();
                end(written ? now - route.least(now - writtenAt, now) : now, now);
            }
        }

        void failed() {
            synchronized (MissLimiter.this) {
                long now = loop.millis();
                end(now, now);
            }
        }

        private void end(long arrived, long now) {
            if (written) {
                window.ended(arrived, now);
            } else {
                window.cancel();
            }
        }
    }

    private record Waiter(long deadline, long order, Consumer<@Nullable Reservation> onDecision) {}

    private final Loop loop;
    private final DoubleSupplier share;
    private final MissWindow window = new MissWindow();
    private final Map<Priority, Queue<Waiter>> queues = new EnumMap<>(Priority.class);
    private int waiting;
    private long arrivals;
    private long spent;
    private long refused;
    private boolean ticking;

    MissLimiter(Loop loop, DoubleSupplier share) {
        this.loop = loop;
        this.share = share;
        for (Priority priority : Priority.values()) {
            queues.put(
                    priority,
                    new PriorityQueue<>(
                            Comparator.comparingLong(Waiter::deadline).thenComparingLong(Waiter::order)));
        }
    }

    /** A reservation, if there is room and no other call waits. */
    synchronized @Nullable Reservation tryReserve() {
        long now = loop.millis();
        window.rate(share.getAsDouble());
        return waiting == 0 && open(now) ? admit(now) : null;
    }

    /**
     * Queues a call, unless it could not be admitted before its deadline; that bounds the queue. {@code onDecision}
     * gets a reservation, or null for a refusal, on the loop and under this limiter's lock.
     */
    synchronized boolean await(Priority priority, long waitUntil, Consumer<@Nullable Reservation> onDecision) {
        long now = loop.millis();
        long deadline = Math.min(waitUntil, now + MAX_WAIT_MILLIS);
        window.heldBack(now);
        if (deadline <= now || window.due(ahead(priority), now) > deadline) {
            refused++;
            return false;
        }
        Objects.requireNonNull(queues.get(priority)).add(new Waiter(deadline, arrivals++, onDecision));
        waiting++;
        if (!ticking) {
            ticking = true;
            loop.execute(this::tick);
        }
        return true;
    }

    synchronized long spent() {
        return spent;
    }

    synchronized MissUsage usage() {
        return new MissUsage(window.used(loop.millis()), waiting, window.inFlight(), spent, refused);
    }

    private synchronized void tick() {
        long now = loop.millis();
        window.rate(share.getAsDouble());
        window.heldBack(now);
        for (Queue<Waiter> queue : queues.values()) {
            while (!queue.isEmpty() && (open(now) || queue.element().deadline() <= now)) {
                Reservation reservation = open(now) ? admit(now) : null;
                refused += reservation == null ? 1 : 0;
                waiting--;
                queue.remove().onDecision().accept(reservation);
            }
        }
        ticking = waiting > 0;
        if (ticking) {
            loop.schedule(TICK_MILLIS, this::tick);
        }
    }

    private int ahead(Priority priority) {
        int ahead = 0;
        for (Map.Entry<Priority, Queue<Waiter>> queue : queues.entrySet()) {
            ahead += priority.outranks(queue.getKey()) ? 0 : queue.getValue().size();
        }
        return ahead;
    }

    private boolean open(long now) {
        return window.due(0, now) <= now;
    }

    private Reservation admit(long now) {
        window.reserve(now);
        return new Reservation();
    }
}
