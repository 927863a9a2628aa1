package dev.sluice.status;

import io.vertx.core.json.JsonArray;
import io.vertx.core.json.JsonObject;
import java.util.List;

/**
 * This replica's secret keys.
 *
 * @param keyIds the first is that of the key that encrypts
 * @param failures values that could not be decrypted, since the start
 */
public record EncryptionStatus(List<String> keyIds, long failures) implements StatusPart {
    static EncryptionStatus fromJson(LenientJson json) {
        return new EncryptionStatus(json.texts("key-ids"), json.whole("failures"));
    }

    @Override
    public JsonObject toJson() {
        return JsonObject.of("key-ids", new JsonArray(keyIds), "failures", failures);
    }
}
