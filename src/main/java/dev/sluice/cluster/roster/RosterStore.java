package dev.sluice.cluster.roster;

import io.vertx.core.Future;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** Where one upstream's roster and acknowledgements are kept. */
public interface RosterStore {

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
     * @param open whether every present seat has acknowledged the barrier within a lease, and no hold is in force
     * @param damaged whether a script has found that state of the roster's epoch was lost
     * @param acks by incarnation
     */
    record Reply(
            long now,
            RedisInstance server,
            boolean open,
            boolean damaged,
            Map<String, Ack> acks,
            @Nullable Roster roster) {
        public Ack ack(RosterMember member) {
            return acks.getOrDefault(member.identity().incarnation(), Ack.NEVER);
        }

        /** The newest version of the roster that every present seat has acknowledged. */
        public long versionKnownToAll() {
            long version = acks.isEmpty() ? 0 : Long.MAX_VALUE;
            for (Ack ack : acks.values()) {
                version = Math.min(version, ack.version);
            }
            return version;
        }
    }

    Future<Reply> beat(Beat beat);

    /** Rises whenever commands may begin to reach another server. */
    long generation();
}
