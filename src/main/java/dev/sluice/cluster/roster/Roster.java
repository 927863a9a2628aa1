package dev.sluice.cluster.roster;

import io.vertx.core.json.JsonObject;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * All that the replicas of one upstream agree on. A replica changes it by compare-and-set on epoch and version.
 *
 * @param epoch new after every loss of state
 * @param barrier Redis stays closed until every present seat has acknowledged this version
 * @param informed whether it descends from an earlier roster, rather than beginning on an empty Redis
 * @param attachments the stored fields that belong to features. Never modified.
 */
public record Roster(
        String epoch,
        long version,
        long barrier,
        RedisInstance server,
        boolean informed,
        RecoveryState recovery,
        List<RosterMember> members,
        List<OrphanedGrants> orphanedGrants,
        JsonObject attachments) {
    /** After so many milliseconds without an acknowledged heartbeat, a seat is absent. */
    public static final long LEASE = 1000;

    public @Nullable RosterMember find(ReplicaIdentity identity) {
        for (RosterMember member : members) {
            if (member.identity().equals(identity)) {
                return member;
            }
        }
        return null;
    }

    public List<RosterMember> in(RosterMember.State state) {
        return members.stream().filter(member -> member.is(state)).toList();
    }

    public boolean hasReleasedReplica() {
        return members.stream().anyMatch(member -> member.identity().released());
    }

    /** The shares that replicas out of contact may be using, and that nobody else may therefore use. */
    ShareSet withheld() {
        return sharesOf(members, RosterMember.State.ABSENT).plus(recovery.unclaimed());
    }

    /** The time from which claims may run. */
    long claimsFrom() {
        return in(RosterMember.State.UNRESTORED).isEmpty() ? recovery.holdUntil() : recovery.awaitRestoreUntil();
    }

    static ShareSet sharesOf(List<RosterMember> members, RosterMember.State state) {
        ShareSet held = ShareSet.NONE;
        for (RosterMember member : members) {
            if (member.is(state)) {
                held = held.plus(member.shares());
            }
        }
        return held;
    }
}
