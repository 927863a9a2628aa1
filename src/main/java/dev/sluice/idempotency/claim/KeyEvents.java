package dev.sluice.idempotency.claim;

import dev.sluice.core.Events;
import dev.sluice.idempotency.record.IdempotencyRecord;
import dev.sluice.idempotency.record.KeyPhase;

/** Is told what happens to one upstream's keys, for its meters and the event log. On the coordinator. */
public interface KeyEvents {
    /** What settled an unknown outcome. */
    enum SettledBy {
        LATE_ANSWER,
        ASK,
        CANCEL,
        OPERATOR
    }

    /** The same, but its events go to {@code log}, which records them in an operator's name. */
    default KeyEvents recordingTo(Events log) {
        return this;
    }

    void admitted(ClaimResult result);

    void turnedUnknown(IdempotencyRecord record);

    /** {@code status} is 0 for an ask or a cancel that had no answer. */
    void asked(int status);

    /** {@code note} is empty, or a sentence for the event. */
    void settled(IdempotencyRecord unknown, KeyPhase outcome, SettledBy by, String note);

    /** Reconciling has ended without a result. */
    void leftToOperator(IdempotencyRecord record, String why);
}
