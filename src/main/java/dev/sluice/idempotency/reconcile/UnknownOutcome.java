package dev.sluice.idempotency.reconcile;

import dev.sluice.idempotency.record.Fact;
import dev.sluice.idempotency.record.IdempotencyRecord;
import dev.sluice.idempotency.record.KeyPhase;
import dev.sluice.idempotency.record.RecordFacts;
import java.time.Instant;
import org.jspecify.annotations.Nullable;

/**
 * A key whose call may have been sent, as an operator sees it. A record that the first release wrote has no cause.
 *
 * @param nextAskAt null if it waits for an operator
 * @param lastAskStatus null if no ask has had an answer
 */
public record UnknownOutcome(
        String id,
        @Nullable String key,
        @Nullable String caller,
        @Nullable String route,
        @Nullable String callId,
        Instant sentAt,
        @Nullable String cause,
        @Nullable String per,
        @Nullable Instant lastAskAt,
        @Nullable Long lastAskStatus,
        @Nullable Instant nextAskAt) {

    static UnknownOutcome of(IdempotencyRecord record) {
        RecordFacts facts = record.facts();
        return new UnknownOutcome(
                record.id(),
                record.ofCall("key"),
                record.ofCall("caller"),
                record.ofCall("route"),
                record.ofCall("call-id"),
                Instant.ofEpochMilli(record.claim().firstSent()),
                record.phase() == KeyPhase.LOST || facts.has(Fact.CAUSE)
                        ? record.cause().word()
                        : null,
                facts.text(Fact.PER),
                instant(facts.number(Fact.ASKED_AT)),
                facts.number(Fact.ASKED_STATUS) == 0 ? null : facts.number(Fact.ASKED_STATUS),
                instant(record.nextAskAt()));
    }

    private static @Nullable Instant instant(long millis) {
        return millis == 0 ? null : Instant.ofEpochMilli(millis);
    }
}
