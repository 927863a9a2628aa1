package dev.sluice.once;

import dev.sluice.call.Call;
import dev.sluice.call.Digest;
import dev.sluice.call.HeaderNames;
import dev.sluice.call.Message;
import dev.sluice.call.Problem;
import dev.sluice.call.Refusal;
import dev.sluice.policy.Idempotency;
import dev.sluice.policy.Route;
import dev.sluice.policy.Selector;
import dev.sluice.policy.Upstream;
import io.vertx.core.MultiMap;
import io.vertx.core.json.JsonObject;
import java.net.URLEncoder;
import java.nio.ByteBuffer;
import java.nio.charset.CharacterCodingException;
import java.nio.charset.StandardCharsets;
import java.time.Duration;
import java.util.List;
import java.util.Set;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** Reads the keys of one route's calls. Ids and fingerprints are stored, so what goes into them must never change. */
final class KeyReader {
    static final int LONGEST_KEY = 4096;

    private static final Pattern FITS_A_HEADER = Pattern.compile("[!-~]([ -~]*[!-~])?");

    private final String upstream;
    private final String route;
    private final Idempotency rules;
    private final List<String> credentials;
    private final boolean fromHeader;
    private final @Nullable String scope;
    private final long windowMillis;

    KeyReader(Upstream upstream, Route route, Idempotency rules) {
        this.upstream = upstream.name();
        this.route = route.name();
        this.rules = rules;
        Set<String> injected = upstream.endpoint().headers().keySet();
        credentials = HeaderNames.CREDENTIALS.stream()
                .filter(name -> injected.stream().noneMatch(name::equalsIgnoreCase))
                .toList();
        fromHeader = rules.key().text().startsWith("header:");
        scope = fromHeader || rules.key().text().startsWith("query:") ? null : route.name();
        Duration dedupes = rules.partnerDedupes();
        windowMillis = dedupes == null
                ? 0
                : Math.max(0, dedupes.minus(upstream.quota().margin()).toMillis());
    }

    /** Null for a call that has no key and needs none. Throws a {@link Refusal}. */
    @Nullable
    Key read(Call call) {
        Message message = call.message();
        String text = rules.key().pick(message);
        if (text == null) {
            if (rules.required()) {
                throw new Refusal(
                        Problem.KEY_REQUIRED,
                        "This route needs an idempotency key in " + rules.key().text() + ".");
            }
            return null;
        }
        if (text.length() > LONGEST_KEY) {
            throw new Refusal(
                    Problem.BAD_REQUEST, "An idempotency key may have at most " + LONGEST_KEY + " characters.");
        }
        Selector per = rules.per();
        String id = Digest.of(upstream, scope, per == null ? null : per.pick(message), text);
        String request = new Digest()
                .add(message.method().name())
                .add(message.target())
                .add(message.caller())
                .add(message.body().getBytes())
                .finish();
        String fingerprint = request + credential(message);
        String details = JsonObject.of(
                        "key",
                        fromHeader ? readable(text) : text,
                        "caller",
                        message.caller(),
                        "route",
                        route,
                        "call-id",
                        call.id())
                .encode();
        return new Key(
                upstream,
                id,
                text,
                fingerprint,
                rules.ignoreCredential() ? request : fingerprint,
                details,
                windowMillis,
                rules.keep().toMillis());
    }

    /** The message as the partner gets it. */
    Message forPartner(Message message, Key key) {
        String header = rules.partnerHeader();
        if (header == null) {
            return message;
        }
        String value = fromHeader || FITS_A_HEADER.matcher(key.text()).matches()
                ? key.text()
                : URLEncoder.encode(key.text(), StandardCharsets.UTF_8);
        MultiMap headers =
                MultiMap.caseInsensitiveMultiMap().addAll(message.headers()).set(header, value);
        return new Message(
                message.method(), message.target(), headers, message.body(), message.caller(), message.variables());
    }

    private String credential(Message message) {
        Digest digest = new Digest();
        credentials.forEach(name ->
                message.headers().getAll(name).forEach(value -> digest.add(name).add(value)));
        return digest.finish();
    }

    /** A header holds one byte to a char, and an operator wants to read the text that they spell. */
    private static String readable(String header) {
        try {
            return StandardCharsets.UTF_8
                    .newDecoder()
                    .decode(ByteBuffer.wrap(header.getBytes(StandardCharsets.ISO_8859_1)))
                    .toString();
        } catch (CharacterCodingException e) {
            return header;
        }
    }
}
