package dev.sluice.pipeline;

/** Why an attempt has no answer. */
public enum FailureKind {
    /** A guard refused, or Sluice itself failed. */
    REFUSED,
    /** A permit ran out, or the policy changed, before the write. */
    LAPSED,
    CALLER_LEFT,
    /** No connection could be opened. */
    UNREACHABLE,
    /** The call was written, and the protocol proves that the partner did not process it. */
    UNPROCESSED,
    /** A connection that had served before closed without a word, perhaps before the call reached it. */
    STALE_CONNECTION,
    /** The connection ended early, or the answer was not valid HTTP. */
    BROKEN,
    TIMEOUT;

    /** Whether it counts against the partner's health. */
    public boolean isPartnerFault() {
        return this == UNREACHABLE || this == BROKEN || this == TIMEOUT;
    }
}
