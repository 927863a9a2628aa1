package dev.sluice.once;

import io.vertx.core.buffer.Buffer;
import java.time.Duration;
import java.util.Locale;

/**
 * What is recorded under one idempotency key.
 *
 * @param id the key's hash, which no other upstream's key shares
 * @param owner the token of the claim that this record began with
 * @param stamp rises from one claim of a key to the next, in the store's milliseconds; {@link #UNCLAIMED} for a call
 *     that was forwarded while Redis was away
 * @param firstSent the first claim's stamp
 * @param resendUntil the store's time until which the partner will know the key
 * @param call what an operator needs to reconcile, as JSON; empty once the outcome is known
 * @param answer as {@link Answers} encodes it; empty in any other state
 * @param expiresAt by this process's {@code Clock.millis}
 */
record Receipt(
        String upstream,
        String id,
        State state,
        String owner,
        long stamp,
        String fingerprint,
        long firstSent,
        long resendUntil,
        String call,
        Buffer answer,
        long expiresAt) {
    static final long UNCLAIMED = 0;
    static final long UNKNOWN_MILLIS = Duration.ofDays(30).toMillis();
    static final Buffer NO_ANSWER = Buffer.buffer(0);

    /** One claim only ever moves down this list. */
    enum State {
        RUNNING,
        UNKNOWN,
        FREE,
        EXECUTED,
        ANSWERED;

        static State of(String word) {
            return valueOf(word.toUpperCase(Locale.ROOT));
        }

        String word() {
            return name().toLowerCase(Locale.ROOT);
        }

        boolean after(State other) {
            return compareTo(other) > 0;
        }
    }

    Receipt as(State next, long expiry) {
        return as(next, NO_ANSWER, expiry);
    }

    Receipt as(State next, Buffer kept, long expiry) {
        return new Receipt(
                upstream,
                id,
                next,
                owner,
                stamp,
                fingerprint,
                firstSent,
                resendUntil,
                next.after(State.UNKNOWN) ? "" : call,
                kept,
                expiry);
    }

    /** This claim, for a call that the partner has not acted on. */
    Receipt withdrawn() {
        return as(resent() ? State.UNKNOWN : State.FREE, expiresAt);
    }

    /** Whether an earlier call with this key may have been sent. */
    boolean resent() {
        return stamp != firstSent;
    }

    /** Until when the partner will know the key, if it keeps keys for {@code windowMillis} by today's policy. */
    long resendUntil(long windowMillis) {
        return Math.min(resendUntil, firstSent + windowMillis);
    }

    /**
     * Whether this replaces {@code old}, so that replicas can write back in any order. The later claim wins, but no
     * claim frees a key over the head of a call that it did not know of. {@code once-put.lua} has the same rule.
     */
    boolean supersedes(Receipt old) {
        if (owner.equals(old.owner)) {
            return state.after(old.state);
        }
        if (old.state == State.FREE && state != State.FREE) {
            return state.after(State.FREE) || stamp == UNCLAIMED || stamp > old.stamp;
        }
        if (state == State.FREE && old.state != State.FREE) {
            return state.after(old.state) && old.stamp != UNCLAIMED && stamp > old.stamp;
        }
        return stamp > old.stamp || (stamp == old.stamp && state.after(old.state));
    }
}
