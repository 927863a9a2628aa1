package dev.sluice.limit;

import dev.sluice.call.Priority;
import java.util.ArrayList;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;
import java.util.TreeSet;
import org.jspecify.annotations.Nullable;

/** The calls that wait for one obstacle to lift. */
final class Barrier {
    private static final int FIRST_RELEASE = 16;

    private final TreeSet<Waiter> byTurn = new TreeSet<>(Waiter.BY_TURN);
    private final TreeSet<Waiter> byDeadline = new TreeSet<>(Waiter.BY_DEADLINE);
    private final Map<Priority, Long> slots = new EnumMap<>(Priority.class);
    private Obstacle obstacle;
    private Runnable cancel = () -> {};
    private int release;

    Barrier(Obstacle obstacle) {
        this.obstacle = obstacle;
    }

    Obstacle obstacle() {
        return obstacle;
    }

    /** Whether its time has come, and calls are being let through until one is stopped again. */
    boolean lifted() {
        return release > 0;
    }

    void lower(Obstacle found, Runnable cancelTimer) {
        cancel.run();
        cancel = cancelTimer;
        obstacle = found;
        release = 0;
    }

    /** Lets the first calls go, twice as many as last time, so that one free slot does not stir a long queue. */
    List<Waiter> lift() {
        close();
        release = Math.min(Gate.ROUND, Math.max(FIRST_RELEASE, 2 * release));
        List<Waiter> freed = new ArrayList<>();
        while (freed.size() < release && !byTurn.isEmpty()) {
            freed.add(byTurn.first());
            remove(byTurn.first());
        }
        return freed;
    }

    void close() {
        cancel.run();
    }

    void add(Waiter waiter) {
        byTurn.add(waiter);
        byDeadline.add(waiter);
        slots.merge(waiter.priority(), (long) waiter.demand().cost(), Long::sum);
        waiter.stopAt(this, obstacle);
    }

    void remove(Waiter waiter) {
        byTurn.remove(waiter);
        byDeadline.remove(waiter);
        slots.merge(waiter.priority(), (long) -waiter.demand().cost(), Long::sum);
        waiter.pass();
    }

    boolean isEmpty() {
        return byTurn.isEmpty();
    }

    /** Whether a new call of this priority has its turn after a call that waits here. */
    boolean stops(Priority priority) {
        return !byTurn.isEmpty() && !priority.outranks(byTurn.first().priority());
    }

    long slotsAhead(Priority priority) {
        long ahead = 0;
        for (Map.Entry<Priority, Long> entry : slots.entrySet()) {
            ahead += priority.outranks(entry.getKey()) ? 0 : entry.getValue();
        }
        return ahead;
    }

    /** A call whose wait ends before the obstacle can lift, if there is one. */
    @Nullable
    Waiter hopeless() {
        return !byDeadline.isEmpty() && byDeadline.first().deadline() < obstacle.due() ? byDeadline.first() : null;
    }
}
