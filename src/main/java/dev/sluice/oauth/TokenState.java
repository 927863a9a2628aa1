package dev.sluice.oauth;

import dev.sluice.policy.model.Secret;
import io.vertx.core.json.JsonObject;
import org.jspecify.annotations.Nullable;

/**
 * The result of the latest token request of any replica. Times are on this replica's clock.
 *
 * @param generation rises with each token request; of two states, the higher is the later
 * @param rejected whether the partner answered 401 to {@code token}, and no other could be had
 * @param gapEndsAt until then, a 401 causes no renewal
 * @param failure why the latest request failed; null if it succeeded
 * @param failures how many requests in a row have failed
 * @param nextRequestAt no token request is made before this
 */
record TokenState(
        long generation,
        @Nullable AccessToken token,
        boolean rejected,
        long gapEndsAt,
        @Nullable String failure,
        int failures,
        long nextRequestAt) {

    /** Earlier than any time, and far enough from the limit for arithmetic. */
    private static final long LONG_AGO = Long.MIN_VALUE / 4;

    static final TokenState INITIAL = new TokenState(0, null, false, LONG_AGO, null, 0, LONG_AGO);

    /** A rejected token is tried again after the gap, since a 401 can have causes other than the token. */
    @Nullable
    AccessToken usable(long now) {
        return token == null || now >= token.expiresAt() || (rejected && now < gapEndsAt) ? null : token;
    }

    /** The time after which this state has no effect. */
    long endsAt() {
        return Math.max(token == null ? LONG_AGO : token.expiresAt(), Math.max(gapEndsAt, nextRequestAt));
    }

    TokenState withGeneration(long other) {
        return new TokenState(other, token, rejected, gapEndsAt, failure, failures, nextRequestAt);
    }

    /** Writes each time as its distance from {@code origin}, so that replicas need not agree on the time of day. */
    JsonObject toJson(long origin) {
        JsonObject json = JsonObject.of(
                "rejected",
                rejected,
                "gap-ends",
                gapEndsAt - origin,
                "failure",
                failure,
                "failures",
                failures,
                "next-request",
                nextRequestAt - origin);
        return token == null
                ? json
                : json.put("token", token.value().reveal())
                        .put("renew", token.renewAt() - origin)
                        .put("expires", token.expiresAt() - origin);
    }

    static TokenState fromJson(long generation, JsonObject json, long origin) {
        String value = json.getString("token");
        return new TokenState(
                generation,
                value == null
                        ? null
                        : new AccessToken(
                                new Secret(value), origin + json.getLong("renew"), origin + json.getLong("expires")),
                json.getBoolean("rejected"),
                origin + json.getLong("gap-ends"),
                json.getString("failure"),
                json.getInteger("failures"),
                origin + json.getLong("next-request"));
    }
}
