package dev.sluice.idempotency.claim;

import dev.sluice.idempotency.record.IdempotencyRecord;

/**
 * What a route says of its keys.
 *
 * @param windowMillis for how long after the first claim a call may be written again; 0 for not at all
 * @param injectedSince since when the injected headers have been as they are, in milliseconds since 1970; 0 if a resend
 *     does not depend on them
 * @param cancels whether an unknown call is undone at the partner
 */
public record KeyTerms(long windowMillis, long keepMillis, long injectedSince, boolean cancels) {
    long unknownMillis() {
        return Math.max(keepMillis, IdempotencyRecord.UNKNOWN_MILLIS);
    }
}
