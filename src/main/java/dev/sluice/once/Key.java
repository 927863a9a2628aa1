package dev.sluice.once;

/**
 * A call's idempotency key, and what the route says of it.
 *
 * @param text as the selector picked it
 * @param fingerprint the request's hash, then the credential's
 * @param match what a duplicate's fingerprint must begin with
 * @param call what an operator needs to reconcile, as JSON
 * @param windowMillis for how long after the first claim the call may be written again; 0 for not at all
 */
record Key(
        String upstream,
        String id,
        String text,
        String fingerprint,
        String match,
        String call,
        long windowMillis,
        long keepMillis) {
    long unknownMillis() {
        return Math.max(keepMillis, Receipt.UNKNOWN_MILLIS);
    }

    boolean matches(Receipt receipt) {
        return receipt.fingerprint().startsWith(match);
    }

    /** The record of this key's first claim. */
    Receipt first(String owner, long stamp, long sentAt, long now) {
        return new Receipt(
                upstream,
                id,
                Receipt.State.RUNNING,
                owner,
                stamp,
                fingerprint,
                sentAt,
                sentAt + windowMillis,
                call,
                Receipt.NO_ANSWER,
                now + unknownMillis());
    }
}
