package dev.sluice.idempotency.record;

/**
 * Tells one claim of a key from another. Times are the store's.
 *
 * @param owner a token that no other claim has
 * @param stamp rises from one claim of a key to the next; {@link #UNRECORDED} for a call that was forwarded while the
 *     store was away
 * @param firstSent the stamp of the first of the claims that may have reached the partner
 * @param resendUntil until when the partner will know the key
 */
public record ClaimId(String owner, long stamp, long firstSent, long resendUntil) {
    public static final long UNRECORDED = 0;

    public boolean isUnrecorded() {
        return stamp == UNRECORDED;
    }

    /** Whether an earlier call with this key may have been sent. */
    public boolean isResend() {
        return stamp != firstSent;
    }

    /** When the claim was made. */
    public long time() {
        return Math.max(stamp, firstSent);
    }

    /** Until when the partner will know the key, if it keeps keys for {@code windowMillis} by today's policy. */
    public long resendUntil(long windowMillis) {
        return Math.min(resendUntil, firstSent + windowMillis);
    }
}
