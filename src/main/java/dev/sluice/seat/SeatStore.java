package dev.sluice.seat;

import io.vertx.core.Future;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** Where one upstream's roster and acknowledgements are kept. */
public interface SeatStore {

    /**
     * A heartbeat.
     *
     * @param known the roster in the last reply
     * @param heard the time in the last reply, or 0 to acknowledge nothing
     * @param proposal replaces the roster if that is still {@code known} and {@code deadline} has not passed
     */
    record Beat(
            String incarnation,
            @Nullable Roster known,
            long heard,
            @Nullable Roster proposal,
            long deadline,
            long keepMillis) {}

    /** The last reply that a present seat has acknowledged: its time, and the version of its roster. */
    record Ack(long at, long version) {
        static final Ack NEVER = new Ack(0, 0);
    }

    /**
     * The answer to a heartbeat.
     *
     * @param open whether slots may be granted now
     * @param acks by incarnation
     */
    record Reply(
            long now,
            Server server,
            boolean open,
            Map<String, Ack> acks,
            @Nullable Roster roster) {
        Ack ack(Member member) {
            return acks.getOrDefault(member.who().incarnation(), Ack.NEVER);
        }
    }

    Future<Reply> beat(Beat beat);

    /** Rises whenever commands may begin to reach another server. */
    long generation();
}
