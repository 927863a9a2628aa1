package dev.sluice.idempotency.deferred;

import dev.sluice.idempotency.record.IdempotencyRecord;

/** A deferred call as it stands for the request that stored it ({@code isNew}), repeats it or asks for it. */
record AcceptedCall(DeferredCallId id, IdempotencyRecord record, boolean isNew) {}
