package dev.sluice.idempotency.record;

import dev.sluice.encryption.SecretKeys;
import io.vertx.core.buffer.Buffer;
import java.nio.charset.StandardCharsets;
import java.util.Base64;
import org.jspecify.annotations.Nullable;

/**
 * Encrypts all that a record holds of a request or an answer, each field bound to the record's id and its own name.
 *
 * <p>The digests are encrypted too. So nobody can test a guess against them, and once decrypted they compare whichever
 * key wrote them. A text field becomes a JSON object, which the first release can parse, and in which it recognises no
 * request, so that it neither replays nor resends.
 */
public final class RecordCipher {
    private static final String PREFIX = "{\"encrypted\":\"";
    private static final String SUFFIX = "\"}";

    private final SecretKeys keys;

    public RecordCipher(SecretKeys keys) {
        this.keys = keys;
    }

    static boolean isEncrypted(String field) {
        return field.startsWith(PREFIX);
    }

    public IdempotencyRecord encrypt(IdempotencyRecord record) {
        if (!keys.isSet() || record.isEncrypted()) {
            return record;
        }
        return record.withContent(
                encrypt(record.fingerprint(), place(record, "fingerprint")),
                encrypt(record.call(), place(record, "call")),
                encrypt(record.answer(), place(record, "answer")),
                new RecordFacts(encrypt(record.facts().json(), place(record, "facts"))));
    }

    /** An answer that cannot be decrypted is left out. If another field cannot, the record stays encrypted. */
    public IdempotencyRecord decrypt(IdempotencyRecord stored) {
        String fingerprint = decrypt(stored.fingerprint(), place(stored, "fingerprint"));
        String call = decrypt(stored.call(), place(stored, "call"));
        String facts = decrypt(stored.facts().json(), place(stored, "facts"));
        if (fingerprint == null || call == null || facts == null) {
            return stored.withoutAnswer();
        }
        byte[] answer = keys.decrypt(stored.answer().getBytes(), place(stored, "answer"));
        IdempotencyRecord plain = stored.withContent(
                fingerprint,
                call,
                answer == null ? IdempotencyRecord.NO_ANSWER : Buffer.buffer(answer),
                new RecordFacts(facts));
        return answer == null ? plain.withoutAnswer() : plain;
    }

    private Buffer encrypt(Buffer field, String place) {
        return field.length() == 0 ? field : Buffer.buffer(keys.encrypt(field.getBytes(), place));
    }

    private String encrypt(String field, String place) {
        return field.isEmpty()
                ? field
                : PREFIX
                        + Base64.getEncoder()
                                .encodeToString(keys.encrypt(field.getBytes(StandardCharsets.UTF_8), place))
                        + SUFFIX;
    }

    private @Nullable String decrypt(String field, String place) {
        if (!isEncrypted(field)) {
            return field;
        }
        byte[] plain = keys.decryptBase64(field.substring(PREFIX.length()).replace(SUFFIX, ""), place);
        return plain == null ? null : new String(plain, StandardCharsets.UTF_8);
    }

    private static String place(IdempotencyRecord record, String field) {
        return "record " + record.id() + " " + field;
    }
}
