package dev.sluice.idempotency.store;

import dev.sluice.idempotency.record.IdempotencyRecord;

/**
 * A record as a store has it.
 *
 * @param leased whether the owner of a running claim has lately shown that it is alive
 */
public record StoredRecord(IdempotencyRecord record, boolean leased) {
    public boolean hasLapsed() {
        return record.phase().needsLease() && !leased;
    }
}
