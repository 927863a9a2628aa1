package dev.sluice.idempotency.record;

import java.util.EnumSet;
import java.util.Locale;
import java.util.Set;

/**
 * Where one claim of a key stands. {@link #canBecome} is the whole state machine.
 *
 * <pre>
 * deferred ⇄ claimed ⇄ sending → answered | executed
 *    ↓          ↓         ↓
 * undelivered  free  ←  unknown → answered | executed
 *                         ↓
 *                     cancelling → cancelled
 * </pre>
 *
 * A key that is free, or unknown at a partner that dedupes, can be claimed anew, which starts another record.
 * So does each step to or from deferred. Where another call would end as free, a deferred one ends as undelivered.
 */
public enum KeyPhase {
    /** A call is stored, to be sent by any replica. The first release takes it for one that is under way. */
    DEFERRED(State.RUNNING, 0),
    /** A call has the key, and none of it has been written. */
    CLAIMED(State.RUNNING, 0),
    /** The call may be written at any moment, or has been. */
    SENDING(State.RUNNING, 0),
    /** Free, because its replica fell silent before it was sending. That replica's own word outranks this. */
    ABANDONED(State.FREE, 5),
    /** Unknown, because only the key's id outlived a loss of data. The real record outranks this. */
    LOST(State.UNKNOWN, 7),
    UNKNOWN(State.UNKNOWN, 10),
    FREE(State.FREE, 20),
    /** Free, and kept because it holds the result of a deferred call that the partner has not acted on. */
    UNDELIVERED(State.FREE, 20),
    /** The partner has acted, and no answer is kept. */
    EXECUTED(State.EXECUTED, 30),
    ANSWERED(State.ANSWERED, 40),
    /** Unknown, and a cancel may have been written, so the call's own answer no longer says how it ends. */
    CANCELLING(State.UNKNOWN, 60),
    CANCELLED(State.EXECUTED, 70);

    /** The coarser state that every release reads. */
    public enum State {
        RUNNING,
        UNKNOWN,
        FREE,
        EXECUTED,
        ANSWERED;

        private final String word = name().toLowerCase(Locale.ROOT);

        public String word() {
            return word;
        }
    }

    private final String word = name().toLowerCase(Locale.ROOT);
    private final State state;
    private final int rank;

    KeyPhase(State state, int rank) {
        this.state = state;
        this.rank = rank;
    }

    /** A record without a phase that this release knows is read by its state, as cautiously as that allows. */
    public static KeyPhase of(String state, String phase) {
        for (KeyPhase known : values()) {
            if (known.word().equals(phase)) {
                return known;
            }
        }
        return state.equals(State.RUNNING.word()) ? SENDING : valueOf(state.toUpperCase(Locale.ROOT));
    }

    public boolean canBecome(KeyPhase next) {
        Set<KeyPhase> allowed =
                switch (this) {
                    case DEFERRED -> EnumSet.of(FREE);
                    case CLAIMED -> EnumSet.of(CLAIMED, SENDING, FREE, ABANDONED, UNKNOWN);
                    case SENDING -> EnumSet.of(CLAIMED, SENDING, FREE, UNKNOWN, EXECUTED, ANSWERED);
                    case LOST -> EnumSet.of(LOST, FREE, EXECUTED, ANSWERED);
                    case UNKNOWN -> EnumSet.of(UNKNOWN, FREE, EXECUTED, ANSWERED, CANCELLING);
                    case CANCELLING -> EnumSet.of(CANCELLING, CANCELLED, FREE, EXECUTED, ANSWERED);
                    // The call's own answer may come after all, and is the better evidence.
                    case ABANDONED, FREE, UNDELIVERED -> EnumSet.of(EXECUTED, ANSWERED);
                    case EXECUTED -> EnumSet.of(ANSWERED);
                    case ANSWERED, CANCELLED -> EnumSet.noneOf(KeyPhase.class);
                };
        return allowed.contains(next == UNDELIVERED ? FREE : next);
    }

    public State state() {
        return state;
    }

    /** Of two versions of one claim that meet in a write-back, the one with the higher rank stays. */
    public int rank() {
        return rank;
    }

    public boolean isRunning() {
        return state == State.RUNNING;
    }

    public boolean isUnknown() {
        return state == State.UNKNOWN;
    }

    public boolean isFree() {
        return state == State.FREE;
    }

    /** Whether the partner is known not to have acted, and no replica is about to write the call. */
    public boolean isUnsent() {
        return isFree() || this == DEFERRED;
    }

    /** Whether a replica has the call, and must show by its lease that it is alive. */
    public boolean needsLease() {
        return this == CLAIMED || this == SENDING;
    }

    /** What a callback says of a call that has ended in this phase. */
    public String outcome() {
        return this == CANCELLED ? "cancelled" : isSpent() ? "executed" : isFree() ? "not-sent" : "unknown";
    }

    /** Whether the key is used up for good. */
    public boolean isSpent() {
        return state == State.EXECUTED || state == State.ANSWERED;
    }

    public String word() {
        return word;
    }
}
