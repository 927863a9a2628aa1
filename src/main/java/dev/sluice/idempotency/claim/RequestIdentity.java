package dev.sluice.idempotency.claim;

import dev.sluice.core.Digest;
import dev.sluice.core.HeaderNames;
import dev.sluice.core.Message;
import dev.sluice.idempotency.record.Fact;
import dev.sluice.idempotency.record.IdempotencyRecord;
import dev.sluice.idempotency.record.RecordFacts;
import dev.sluice.policy.model.IdempotencySettings;
import dev.sluice.policy.select.RequestDigest;
import io.vertx.core.MultiMap;
import io.vertx.core.json.JsonObject;
import java.util.List;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * What makes a call a repeat of another.
 *
 * @param bytes the hash of the method, target, caller and body as they were sent
 * @param canonical the same, less what a client library may write differently
 * @param credential the hash of the caller's credential
 * @param accounts as {@link Fact#ACCOUNTS} stores them
 */
record RequestIdentity(
        String bytes,
        String canonical,
        String credential,
        boolean ignoresCredential,
        MultiMap headers,
        JsonObject accounts) {

    static RequestIdentity of(
            Message request, IdempotencySettings rules, List<String> credentialHeaders, List<String> accountHeaders) {
        String bytes = new Digest()
                .add(request.method().name())
                .add(request.target())
                .add(request.caller())
                .add(request.body().getBytes())
                .finish();
        Digest credential = new Digest();
        credentialHeaders.forEach(name -> request.headers()
                .getAll(name)
                .forEach(value -> credential.add(name).add(value)));
        JsonObject accounts = new JsonObject();
        for (String name : accountHeaders) {
            if (request.headers().contains(name) || !HeaderNames.ACCOUNTS.contains(name)) {
                accounts.put(name, digest(request.headers(), name));
            }
        }
        return new RequestIdentity(
                bytes,
                RequestDigest.of(request, rules.compare()),
                credential.finish(),
                rules.ignoreCredential(),
                request.headers(),
                accounts);
    }

    /** As every release stores it. */
    String fingerprint() {
        return bytes + credential;
    }

    /** Equal for calls that are due the same answer. */
    String summary() {
        return accounts.isEmpty() ? fingerprint() : fingerprint() + accounts.encode();
    }

    /** What differs from the call that made {@code record}, or null if this repeats it. A lost or encrypted record tells nothing. */
    @Nullable
    String differenceFrom(IdempotencyRecord record) {
        String stored = record.fingerprint();
        if (stored.isEmpty() || record.isEncrypted()) {
            return null;
        } else if (!stored.startsWith(bytes) && !canonical.equals(record.facts().text(Fact.REQUEST))) {
            return "another method, target, body or caller";
        } else if (!ignoresCredential && !stored.endsWith(credential)) {
            return "another credential";
        }
        return record.facts().equals(RecordFacts.NONE)
                ? null
                : otherAccount(record.facts().object(Fact.ACCOUNTS));
    }

    // Only the headers that counted for the first call are compared, so a reload that names more refuses no repeat.
    private @Nullable String otherAccount(JsonObject first) {
        return Stream.concat(
                        first.fieldNames().stream(),
                        accounts.fieldNames().stream().filter(HeaderNames.ACCOUNTS::contains))
                .filter(name -> !first.getString(name, "").equals(digest(headers, name)))
                .findFirst()
                .map(name -> "another value of the header " + name)
                .orElse(null);
    }

    private static String digest(MultiMap headers, String name) {
        return headers.contains(name) ? Digest.of(headers.getAll(name).toArray(String[]::new)) : "";
    }
}
