package dev.sluice.limit;

import dev.sluice.call.Message;
import dev.sluice.call.Priority;
import dev.sluice.call.Refusal;
import java.util.Comparator;
import org.jspecify.annotations.Nullable;

/** One call that wants a slot. It belongs to the coordinator from the moment it enters the gate. */
final class Waiter {
    static final Comparator<Waiter> BY_TURN =
            (a, b) -> a.priority != b.priority ? a.priority.compareTo(b.priority) : Long.compare(a.order, b.order);
    static final Comparator<Waiter> BY_DEADLINE =
            (a, b) -> a.deadline != b.deadline ? Long.compare(a.deadline, b.deadline) : Long.compare(a.order, b.order);

    /** Told once, on the coordinator. */
    interface Listener {
        void granted(Slot slot);

        void refused(Refusal refusal);
    }

    private final Message message;
    private final Priority priority;
    private final long deadline;
    private final Listener listener;
    private Rules.Plan plan;
    private Demand demand;
    private long order;
    private long enteredAt;
    private boolean done;
    private @Nullable Obstacle last;
    private @Nullable Barrier barrier;

    /** Throws a {@link Refusal} if a selector cannot read the message. */
    Waiter(Rules.Plan plan, Message message, Priority priority, long deadline, Listener listener) {
        this.plan = plan;
        this.message = message;
        this.priority = priority;
        this.deadline = deadline;
        this.listener = listener;
        this.demand = plan.demand(message);
    }

    void enter(long turn, long now) {
        order = turn;
        enteredAt = now;
    }

    /** Takes up newer rules, and is refused if they cannot read its message. */
    void follow(Rules rules) {
        if (plan.rules() != rules) {
            plan = plan.under(rules);
            try {
                demand = plan.demand(message);
            } catch (Refusal unreadable) {
                refuse(unreadable);
            }
        }
    }

    boolean needsSameAs(Waiter other) {
        return priority == other.priority && demand.equals(other.demand);
    }

    void grant(Slot slot) {
        done = true;
        listener.granted(slot);
    }

    void refuse(Refusal refusal) {
        if (!done) {
            done = true;
            listener.refused(refusal);
        }
    }

    void stopAt(Barrier where, Obstacle why) {
        barrier = where;
        last = why;
    }

    void pass() {
        barrier = null;
    }

    @Nullable
    Barrier barrier() {
        return barrier;
    }

    /** What last made it wait, if anything has. */
    @Nullable
    Obstacle lastObstacle() {
        return last;
    }

    Demand demand() {
        return demand;
    }

    Priority priority() {
        return priority;
    }

    long deadline() {
        return deadline;
    }

    long enteredAt() {
        return enteredAt;
    }

    boolean done() {
        return done;
    }
}
