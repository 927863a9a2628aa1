package dev.sluice.status;

import io.vertx.core.json.JsonObject;
import org.jspecify.annotations.Nullable;

/**
 * How one replica reaches an upstream's partner.
 *
 * @param protocol that of the latest connection; null before the first
 * @param idleTimeoutMillis the estimate of how long the partner keeps an idle connection
 * @param proxy the outbound proxy's host and port, if there is one
 * @param certificateExpires of the client certificate, if there is one
 */
public record ConnectionStatus(
        @Nullable String protocol,
        long idleTimeoutMillis,
        @Nullable String proxy,
        @Nullable String certificateExpires) implements StatusPart {

    static ConnectionStatus fromJson(LenientJson json) {
        return new ConnectionStatus(
                json.optionalText("protocol"),
                json.whole("idle-timeout-ms"),
                json.optionalText("proxy"),
                json.optionalText("certificate-expires"));
    }

    @Override
    public JsonObject toJson() {
        return new JsonObject()
                .put("protocol", protocol)
                .put("idle-timeout-ms", idleTimeoutMillis)
                .put("proxy", proxy)
                .put("certificate-expires", certificateExpires);
    }
}
