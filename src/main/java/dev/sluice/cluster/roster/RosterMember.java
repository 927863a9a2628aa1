package dev.sluice.cluster.roster;

import java.util.List;

/**
 * One seat in the roster.
 *
 * @param shares every share that the replica may believe it holds; while it is unrestored, only what others recall
 * @param since in Redis's time: when it last joined or, if it is away, from when it may have used its shares alone
 * @param quorum the incarnations that were present with it, its own included. More than half of them must keep Redis
 *     for its seat to be freed before the default timeout. Empty if its timeout is no shorter than that.
 */
public record RosterMember(ReplicaIdentity identity, State state, ShareSet shares, long since, List<String> quorum) {
    /** These names are stored. */
    public enum State {
        /** Is in contact with Redis. */
        PRESENT,
        /** Has not been heard for a lease, and may be using its shares alone. */
        ABSENT,
        /** Has not written back since Redis lost state. */
        UNRESTORED
    }

    public RosterMember(ReplicaIdentity identity, State state, ShareSet shares, long since) {
        this(identity, state, shares, since, List.of());
    }

    public boolean is(State other) {
        return state == other;
    }

    RosterMember withShares(ShareSet others) {
        return new RosterMember(identity, state, others, since, quorum);
    }

    RosterMember withQuorum(List<String> incarnations) {
        return new RosterMember(identity, state, shares, since, incarnations);
    }

    /** This seat, away since {@code time} unless it was away already. */
    RosterMember away(State how, long time) {
        return new RosterMember(identity, how, shares, is(State.PRESENT) ? time : since, quorum);
    }
}
