package dev.sluice.ratelimit.queue;

import dev.sluice.core.Message;
import dev.sluice.core.Priority;
import dev.sluice.core.Refusal;
import dev.sluice.ratelimit.rules.Flow;
import dev.sluice.ratelimit.rules.LimitRules;
import dev.sluice.ratelimit.rules.RouteLimits;
import dev.sluice.ratelimit.rules.SlotDemand;
import java.util.HashMap;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** One call that wants a slot. It belongs to the coordinator from the moment it enters the limiter. */
public final class WaitingCall {
    /** Told once, on the coordinator. */
    public interface Listener {
        void granted(GrantedSlot slot);

        void refused(Refusal refusal);
    }

    /** Where the call stands, or once stood, in a line, and how many slots it needs there. */
    record Position(BlockedCalls line, Rank rank, long slots) {}

    private final Message message;
    private final Priority priority;
    private final Precedence precedence;
    private final long deadline;
    private final Listener listener;
    private final Flow flow;
    private RouteLimits limits;
    private SlotDemand demand;
    private long arrival;
    private long enteredAt;
    private long readyOrder;
    private boolean done;
    private @Nullable Position position;
    private Map<String, Position> earlierPositions = Map.of();

    /** Throws a {@link Refusal} if the limits cannot read the message. */
    public WaitingCall(RouteLimits limits, Message message, Priority priority, long deadline, Listener listener) {
        this(limits, message, priority, false, deadline, listener);
    }

    /** Deferred calls all belong to one flow, since they go in order of acceptance whoever sent them. */
    public WaitingCall(
            RouteLimits limits,
            Message message,
            Priority priority,
            boolean deferred,
            long deadline,
            Listener listener) {
        this.limits = limits;
        this.message = message;
        this.priority = priority;
        this.deadline = deadline;
        this.listener = listener;
        demand = limits.demand(message, priority);
        precedence = Precedence.of(priority, deferred);
        flow = deferred ? new Flow("", 1) : limits.rules().flowOf(message);
    }

    /** Takes up newer rules, and is refused if they cannot read its message. */
    public void follow(LimitRules rules) {
        if (limits.rules() != rules) {
            limits = limits.under(rules);
            try {
                demand = limits.demand(message, priority);
            } catch (Refusal unreadable) {
                refuse(unreadable);
            }
        }
    }

    public SlotDemand demand() {
        return demand;
    }

    /** What makes it wait, if it stands in a line. */
    public @Nullable WaitReason waitReason() {
        return position == null ? null : position.line.reason();
    }

    public long deadline() {
        return deadline;
    }

    public long enteredAt() {
        return enteredAt;
    }

    public boolean done() {
        return done;
    }

    void enter(long order, long now) {
        arrival = order;
        enteredAt = now;
    }

    void grant(GrantedSlot slot) {
        done = true;
        listener.granted(slot);
    }

    void refuse(Refusal refusal) {
        if (!done) {
            done = true;
            listener.refused(refusal);
        }
    }

    /** What the call takes from the log with this key; 1 for any other line. */
    long slotsIn(String key) {
        for (SlotDemand.Cost cost : demand.costs()) {
            if (cost.log().key().equals(key)) {
                return cost.slots();
            }
        }
        return 1;
    }

    @Nullable
    Position position() {
        return position;
    }

    void moveTo(@Nullable Position next) {
        position = next;
    }

    /** Notes its position before another limit takes it out of that line, so that it can return there. */
    void rememberPosition(Position left) {
        earlierPositions = new HashMap<>(earlierPositions);
        earlierPositions.put(left.line.key(), left);
    }

    @Nullable
    Position earlierPosition(String key) {
        return earlierPositions.get(key);
    }

    long readyOrder() {
        return readyOrder;
    }

    void readyAs(long order) {
        readyOrder = order;
    }

    long arrival() {
        return arrival;
    }

    Precedence precedence() {
        return precedence;
    }

    Flow flow() {
        return flow;
    }
}
