package dev.sluice.idempotency.deferred;

import dev.sluice.core.Answer;
import dev.sluice.core.Digest;
import dev.sluice.core.Message;
import dev.sluice.core.Refusal;
import dev.sluice.idempotency.record.Deferral;
import dev.sluice.idempotency.record.IdempotencyRecord;
import dev.sluice.policy.match.AnswerSample;
import dev.sluice.policy.model.CallbackSettings;
import dev.sluice.policy.model.Secret;
import io.vertx.core.MultiMap;
import io.vertx.core.buffer.Buffer;
import io.vertx.core.http.HttpMethod;
import io.vertx.core.json.JsonObject;
import java.nio.charset.StandardCharsets;
import java.security.GeneralSecurityException;
import java.time.Instant;
import java.util.Base64;
import java.util.Map;
import java.util.Objects;
import javax.crypto.Mac;
import javax.crypto.spec.SecretKeySpec;

/** The request that tells a receiver how a deferred call ended, signed as Standard Webhooks specifies. */
final class CallbackRequests {
    private static final String HMAC = "HmacSHA256";

    private CallbackRequests() {}

    static Message of(IdempotencyRecord ended, Deferral deferral, CallbackSettings settings, long epochMillis) {
        JsonObject data = JsonObject.of(
                "id",
                DeferredCallId.of(ended, deferral).text(),
                "key",
                deferral.callbackKey(),
                "outcome",
                ended.phase().outcome());
        try {
            Answer answer = DeferredResults.result(ended);
            data.put("status", answer.status()).put("body", text(answer));
        } catch (Refusal refusal) {
            data.put("status", refusal.problem().status())
                    .put("body", refusal.detail())
                    .put("error", refusal.problem().code());
        }
        Buffer body = JsonObject.of(
                        "type",
                        "call.finished",
                        "timestamp",
                        Instant.ofEpochMilli(epochMillis).toString(),
                        "data",
                        data)
                .toBuffer();
        // Every try has the same id, but an unknown outcome that is settled later is a new message.
        String id = "msg_" + Digest.of(deferral.token(), ended.phase().outcome());
        String timestamp = Long.toString(epochMillis / 1000);
        MultiMap headers = MultiMap.caseInsensitiveMultiMap()
                .add("Content-Type", "application/json")
                .add("User-Agent", "Sluice")
                .add("webhook-id", id)
                .add("webhook-timestamp", timestamp)
                .add("webhook-signature", "v1," + sign(settings.signingKey(), id + "." + timestamp + ".", body));
        return new Message(HttpMethod.POST, settings.target().reveal(), headers, body, null, Map.of());
    }

    private static String text(Answer answer) {
        AnswerSample sample = AnswerSample.of(answer);
        return sample.isComplete()
                ? sample.text()
                : Objects.requireNonNull(answer.body().whole()).toString(StandardCharsets.UTF_8);
    }

    private static String sign(Secret key, String prefix, Buffer body) {
        try {
            Mac mac = Mac.getInstance(HMAC);
            mac.init(new SecretKeySpec(Base64.getDecoder().decode(key.reveal()), HMAC));
            mac.update(prefix.getBytes(StandardCharsets.US_ASCII));
            return Base64.getEncoder().encodeToString(mac.doFinal(body.getBytes()));
        } catch (GeneralSecurityException e) {
            throw new IllegalStateException(e);
        }
    }
}
