package dev.sluice.seat;

/**
 * One seat in the roster.
 *
 * @param tickets all that the replica may believe it holds; only hearsay while it is unrestored
 * @param since in Redis's time: when it sat down or, if it is away, from when it may have granted itself slots
 */
public record Member(Identity who, State state, Tickets tickets, long since) {

    public enum State {
        /** Asks Redis for every slot. */
        PRESENT,
        /** Has not been heard for a lease, and may be granting itself its share. */
        ABSENT,
        /** Has not written back since Redis lost state. */
        UNRESTORED
    }

    boolean is(State other) {
        return state == other;
    }

    Member holding(Tickets others) {
        return new Member(who, state, others, since);
    }

    /** This seat, away since {@code time} unless it was already. */
    Member away(State how, long time) {
        return new Member(who, how, tickets, is(State.PRESENT) ? time : since);
    }
}
