package dev.sluice.status;

import io.vertx.core.json.JsonObject;

/** The certificate that Sluice shows to callers. */
public record ServerTlsStatus(String certificateExpires) implements StatusPart {
    static ServerTlsStatus fromJson(LenientJson json) {
        return new ServerTlsStatus(json.text("certificate-expires"));
    }

    @Override
    public JsonObject toJson() {
        return JsonObject.of("certificate-expires", certificateExpires);
    }
}
