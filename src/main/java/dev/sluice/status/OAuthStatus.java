package dev.sluice.status;

import io.vertx.core.json.JsonObject;
import org.jspecify.annotations.Nullable;

/**
 * One upstream's OAuth token, which itself is never shown.
 *
 * @param remainingMillis for how long it can still be used; 0 without one
 * @param issued this replica's token requests that succeeded
 * @param error why the fleet's latest token request failed, if it did
 */
public record OAuthStatus(
        long remainingMillis,
        long issued,
        long failed,
        @Nullable String error) implements StatusPart {

    static OAuthStatus fromJson(LenientJson json) {
        return new OAuthStatus(
                json.whole("remaining-ms"), json.whole("issued"), json.whole("failed"), json.optionalText("error"));
    }

    @Override
    public JsonObject toJson() {
        return JsonObject.of("remaining-ms", remainingMillis, "issued", issued, "failed", failed, "error", error);
    }
}
