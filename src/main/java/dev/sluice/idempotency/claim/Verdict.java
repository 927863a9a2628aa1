package dev.sluice.idempotency.claim;

import dev.sluice.idempotency.record.IdempotencyRecord;
import dev.sluice.idempotency.record.KeyPhase;
import dev.sluice.idempotency.record.UnknownCause;
import io.vertx.core.buffer.Buffer;

/**
 * What the end of a call means for its key.
 *
 * @param outcome free, unknown or executed
 * @param cause of an unknown outcome
 * @param answer what repeats get; may be empty
 */
record Verdict(KeyPhase outcome, UnknownCause cause, Buffer answer) {
    static Verdict notExecuted() {
        return new Verdict(KeyPhase.FREE, UnknownCause.BROKEN, IdempotencyRecord.NO_ANSWER);
    }

    static Verdict unknown(UnknownCause cause) {
        return new Verdict(KeyPhase.UNKNOWN, cause, IdempotencyRecord.NO_ANSWER);
    }

    static Verdict inconclusive(Buffer answer) {
        return new Verdict(KeyPhase.UNKNOWN, UnknownCause.INCONCLUSIVE_ANSWER, answer);
    }

    static Verdict executed(Buffer answer) {
        return new Verdict(KeyPhase.EXECUTED, UnknownCause.BROKEN, answer);
    }
}
