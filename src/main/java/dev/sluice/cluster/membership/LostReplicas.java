package dev.sluice.cluster.membership;

import dev.sluice.cluster.roster.ReplicaIdentity;
import dev.sluice.cluster.roster.Roster;
import dev.sluice.cluster.roster.RosterMember;
import dev.sluice.cluster.roster.RosterMember.State;
import dev.sluice.cluster.roster.RosterStore;
import java.util.HashSet;
import java.util.List;
import java.util.Set;

/**
 * Finds the replicas that ended while no replica had Redis, and so may have taken with them what Redis had yet to hear.
 *
 * <p>Any replica in contact with Redis marks a silent seat as absent after a lease. A seat fell silent in an outage if it
 * was last heard before this replica came back from one, or if it is still present after two leases. Only the replica
 * that marks it sees it so. Times are Redis's.
 */
final class LostReplicas {
    /** How long a live replica may take to notice that Redis is back. */
    private static final long RETURN_TIME = 3 * Roster.LEASE;

    private final ReplicaIdentity self;
    private final Set<ReplicaIdentity> awaited = new HashSet<>();
    private boolean away;
    private long backAt;
    private long awaitedUntil;

    LostReplicas(ReplicaIdentity self) {
        this.self = self;
    }

    void heartbeatFailed() {
        away = true;
    }

    /** Gives, once, the ids of those that have not come back in time. */
    List<String> after(RosterStore.Reply reply) {
        Roster roster = reply.roster();
        if (away) {
            away = false;
            backAt = reply.now();
            awaitedUntil = backAt + RETURN_TIME;
        }
        if (roster != null) {
            roster.members().forEach(member -> note(member, reply));
        }
        if (awaited.isEmpty() || reply.now() < awaitedUntil) {
            return List.of();
        }
        List<String> lost = awaited.stream().map(ReplicaIdentity::id).sorted().toList();
        awaited.clear();
        return lost;
    }

    private void note(RosterMember member, RosterStore.Reply reply) {
        if (!member.is(State.PRESENT) || member.identity().equals(self)) {
            return;
        }
        long heard = Math.max(reply.ack(member).at(), member.since());
        long silence = reply.now() - heard;
        if (silence < Roster.LEASE) {
            awaited.remove(member.identity());
        } else if ((heard < backAt || silence >= 2 * Roster.LEASE) && awaited.add(member.identity())) {
            awaitedUntil = reply.now() + RETURN_TIME;
        }
    }
}
