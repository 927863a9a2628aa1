package dev.sluice.oauth;

import dev.sluice.core.Clock;
import dev.sluice.policy.match.AnswerSample;
import dev.sluice.policy.model.OAuthSettings;
import dev.sluice.policy.model.Secret;
import dev.sluice.transport.netty.HttpDates;
import java.time.Duration;
import java.time.Instant;
import java.time.OffsetDateTime;
import java.time.format.DateTimeParseException;
import java.util.Objects;
import java.util.Set;
import java.util.regex.Pattern;

/** Reads the token endpoint's answer. */
final class TokenAnswers {
    /** Taken for a token whose answer gives no lifetime. If it ends sooner, the first 401 renews it. */
    static final long UNSTATED_LIFETIME_MILLIS = 3_600_000;

    private static final long LONGEST_LIFETIME_MILLIS = Duration.ofDays(30).toMillis();
    private static final long LONGEST_RETRY_AFTER_MILLIS = 300_000;
    /** As seconds this is the year 5138, so a larger time is in milliseconds. */
    private static final double LATEST_EPOCH_SECOND = 1e11;

    private static final Pattern NUMBER = Pattern.compile("-?\\d{1,18}(\\.\\d{1,9})?");
    private static final Pattern FITS_A_HEADER = Pattern.compile("[!-~]([ -~]{0,16382}[!-~])?");
    /** RFC 6749, section 5.2. Any other text might echo a secret, so it is never shown. */
    private static final Set<String> STANDARD_ERRORS = Set.of(
            "invalid_request",
            "invalid_client",
            "invalid_grant",
            "unauthorized_client",
            "unsupported_grant_type",
            "invalid_scope");

    private TokenAnswers() {}

    /** Throws a {@link TokenFailure} unless the answer holds a token that has yet to expire. */
    static AccessToken read(AnswerSample answer, OAuthSettings.TokenPointers pointers, long askedAt, Clock clock) {
        if (answer.status() / 100 != 2) {
            throw refused(answer);
        }
        String value = answer.json(pointers.token());
        if (value == null
                || value.equals("null")
                || !FITS_A_HEADER.matcher(value).matches()) {
            throw new TokenFailure("The token endpoint's answer is not JSON with a token at " + pointers.token() + ".");
        }
        String expiry = Objects.requireNonNullElse(answer.json(pointers.expiry()), "");
        double lifetime = pointers.expiryIsTime() ? millisUntil(expiry, answer, clock) : number(expiry) * 1000;
        AccessToken token = AccessToken.issued(
                new Secret(value),
                askedAt,
                Double.isNaN(lifetime)
                        ? UNSTATED_LIFETIME_MILLIS
                        : Math.min((long) Math.max(0, lifetime), LONGEST_LIFETIME_MILLIS));
        if (token.expiresAt() <= clock.millis()) {
            throw new TokenFailure("The token endpoint gave a token that has expired, by " + pointers.expiry() + ".");
        }
        return token;
    }

    private static TokenFailure refused(AnswerSample answer) {
        String error = answer.json("/error");
        double retryAfter = number(Objects.requireNonNullElse(answer.headers().get("Retry-After"), ""));
        return new TokenFailure(
                "The token endpoint answered " + answer.status()
                        + (error != null && STANDARD_ERRORS.contains(error) ? " " + error : "") + ".",
                Double.isNaN(retryAfter) ? 0 : Math.min((long) (retryAfter * 1000), LONGEST_RETRY_AFTER_MILLIS));
    }

    /** NaN if {@code time} is neither an epoch time nor an RFC 3339 one. */
    private static double millisUntil(String time, AnswerSample answer, Clock clock) {
        double end = number(time);
        if (Double.isNaN(end)) {
            try {
                end = (double) OffsetDateTime.parse(time).toInstant().toEpochMilli();
            } catch (DateTimeParseException | ArithmeticException e) {
                return Double.NaN;
            }
        } else if (end < LATEST_EPOCH_SECOND) {
            end *= 1000;
        }
        // The time is on the issuer's clock, which its Date header shows to the second.
        String header = answer.headers().get("Date");
        Instant date = header == null ? null : HttpDates.parse(header);
        long now = clock.epochMillis();
        boolean clocksDiffer = date != null && Math.abs(now - date.toEpochMilli()) > 2000;
        return end - (date != null && clocksDiffer ? date.toEpochMilli() + 1000 : now);
    }

    private static double number(String text) {
        return NUMBER.matcher(text).matches() ? Double.parseDouble(text) : Double.NaN;
    }
}
