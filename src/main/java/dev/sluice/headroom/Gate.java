package dev.sluice.headroom;

import dev.sluice.call.Loop;
import dev.sluice.call.Permit;
import dev.sluice.call.Priority;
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
 * Lets one upstream's misses through within this replica's share, the most urgent first. It never asks Redis. Any thread
 * may use it, so a miss that finds room stays on its own.
 */
final class Gate {
    /** A caller is better served by a stale copy or a refusal than by a long queue. */
    static final long MAX_WAIT_MILLIS = 250;

    private static final long TICK_MILLIS = 5;

    /** What the gate is doing. {@code spent} and {@code refused} only rise. */
    record Use(int used, int waiting, int inFlight, long spent, long refused) {}

    /** Leave for one attempt. Its holder ends it, whether it was spent or not. */
    final class Pass implements Permit {
        private boolean written;
        private boolean lapsed;
        private long writtenAt;

        @Override
        public boolean spend() {
            synchronized (Gate.this) {
                window.rate(share.getAsDouble());
                writtenAt = loop.millis();
                written = window.spend(writtenAt);
                lapsed = !written;
                spent += written ? 1 : 0;
                return written;
            }
        }

        boolean written() {
            return written;
        }

        boolean lapsed() {
            return lapsed;
        }

        /** Ends an attempt that the origin answered. {@code route} is used under the gate's lock. */
        void answered(ServiceTime route) {
            synchronized (Gate.this) {
                long now = loop.millis();
                end(written ? now - route.least(now - writtenAt, now) : now, now);
            }
        }

        void failed() {
            synchronized (Gate.this) {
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

    private record Waiter(long deadline, long order, Consumer<@Nullable Pass> verdict) {}

    private final Loop loop;
    private final DoubleSupplier share;
    private final Window window = new Window();
    private final Map<Priority, Queue<Waiter>> queues = new EnumMap<>(Priority.class);
    private int waiting;
    private long arrivals;
    private long spent;
    private long refused;
    private boolean ticking;

    Gate(Loop loop, DoubleSupplier share) {
        this.loop = loop;
        this.share = share;
        for (Priority priority : Priority.values()) {
            queues.put(
                    priority,
                    new PriorityQueue<>(
                            Comparator.comparingLong(Waiter::deadline).thenComparingLong(Waiter::order)));
        }
    }

    /** A pass, if there is room and nobody waits. */
    synchronized @Nullable Pass tryEnter() {
        long now = loop.millis();
        window.rate(share.getAsDouble());
        return waiting == 0 && open(now) ? admit(now) : null;
    }

    /**
     * Queues a call, unless its turn would come too late; that bounds the queue. {@code verdict} gets a pass, or null
     * for a refusal, on the loop and under this gate's lock.
     */
    synchronized boolean await(Priority priority, long waitUntil, Consumer<@Nullable Pass> verdict) {
        long now = loop.millis();
        long deadline = Math.min(waitUntil, now + MAX_WAIT_MILLIS);
        window.heldBack(now);
        if (deadline <= now || window.due(ahead(priority), now) > deadline) {
            refused++;
            return false;
        }
        Objects.requireNonNull(queues.get(priority)).add(new Waiter(deadline, arrivals++, verdict));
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

    synchronized Use use() {
        return new Use(window.used(loop.millis()), waiting, window.inFlight(), spent, refused);
    }

    private synchronized void tick() {
        long now = loop.millis();
        window.rate(share.getAsDouble());
        window.heldBack(now);
        for (Queue<Waiter> queue : queues.values()) {
            while (!queue.isEmpty() && (open(now) || queue.element().deadline() <= now)) {
                Pass pass = open(now) ? admit(now) : null;
                refused += pass == null ? 1 : 0;
                waiting--;
                queue.remove().verdict().accept(pass);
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

    private Pass admit(long now) {
        window.reserve(now);
        return new Pass();
    }
}
