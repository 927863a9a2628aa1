package dev.sluice.once;

import dev.sluice.redis.Lease;
import io.vertx.core.buffer.Buffer;

/** What a keyed call may do, unless it is refused. */
sealed interface Admission {
    /** Give the caller this answer, as {@link Answers} encodes it. */
    record Replay(Buffer answer) implements Admission {}

    /**
     * Send the call.
     *
     * @param resendUntil the {@code Clock.millis} until which the partner will know the key
     */
    record Claim(Key key, Receipt receipt, Lease lease, long resendUntil) implements Admission {
        /** Whether Redis was away, so that only the partner guards against a repeat. */
        boolean unrecorded() {
            return receipt.stamp() == Receipt.UNCLAIMED;
        }

        /**
         * Asked right before each write. A claim that has lapsed may have been resolved, and its key used again; and a
         * repeat is safe only while the partner knows the key.
         */
        boolean mayWrite(int writesBefore, long now) {
            return (unrecorded() || receipt.resent() || writesBefore > 0) ? now < resendUntil : lease.held();
        }
    }
}
