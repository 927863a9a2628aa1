package dev.sluice.policy.model;

import dev.sluice.core.Digest;
import dev.sluice.policy.select.Template;
import java.net.URI;
import java.time.Duration;
import org.jspecify.annotations.Nullable;

/**
 * An upstream's {@code oauth}: how to get a token, and how to present it.
 *
 * @param headerValue a template whose one placeholder is {@code {token}}
 * @param renewGap the least time between two renewals that a 401 causes
 */
public record OAuthSettings(
        TokenRequest request, TokenPointers answer, String headerName, Template headerValue, Duration renewGap) {

    /** The name of the token in {@code headerValue}. */
    public static final String TOKEN = "token";

    /**
     * A POST to the token endpoint.
     *
     * @param origin the scheme, host and port
     * @param target the path and query
     * @param authorization the header's value, or null if the body alone says who asks
     */
    public record TokenRequest(
            URI origin, Secret target, @Nullable Secret authorization, String contentType, Secret body) {

        /** A hash of all that the request holds. Hashes for different purposes reveal nothing about each other. */
        public String digest(String purpose) {
            return Digest.of(
                    purpose,
                    origin.toString(),
                    target.reveal(),
                    authorization == null ? null : authorization.reveal(),
                    body.reveal());
        }
    }

    /**
     * JSON pointers into the token endpoint's answer.
     *
     * @param expiry the token's lifetime in seconds, or the time of its end if {@code expiryIsTime}
     */
    public record TokenPointers(String token, String expiry, boolean expiryIsTime) {}
}
