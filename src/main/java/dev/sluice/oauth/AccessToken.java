package dev.sluice.oauth;

import dev.sluice.policy.model.Secret;

/**
 * A token, with its times on this replica's {@link dev.sluice.core.Clock#millis}.
 *
 * @param expiresAt when Sluice stops using it, a little before its issuer stops accepting it
 */
record AccessToken(Secret value, long renewAt, long expiresAt) {
    private static final long LONGEST_RENEWAL_LEAD_MILLIS = 300_000;
    private static final long LONGEST_EXPIRY_LEAD_MILLIS = 5000;

    /** A token that lasts {@code lifetimeMillis} from {@code askedAt}, the earliest that it can have been issued. */
    static AccessToken issued(Secret value, long askedAt, long lifetimeMillis) {
        long end = askedAt + lifetimeMillis;
        return new AccessToken(
                value,
                end - Math.min(lifetimeMillis / 4, LONGEST_RENEWAL_LEAD_MILLIS),
                end - Math.min(lifetimeMillis / 10, LONGEST_EXPIRY_LEAD_MILLIS));
    }
}
