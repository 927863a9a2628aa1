package dev.sluice.policy.select;

import dev.sluice.core.Digest;
import dev.sluice.core.Message;
import dev.sluice.core.Refusal;
import java.io.StringReader;
import java.nio.charset.StandardCharsets;
import java.util.Comparator;
import java.util.List;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * A hash that two requests share when one repeats the other, even if a client library wrote them differently. A body
 * that cannot be read beyond doubt counts byte for byte, so different requests never share a hash.
 *
 * <p>The result is stored with idempotency records, so what goes into it must not change.
 */
public final class RequestDigest {
    private static final int MOST_PARTS = 10_000;

    private RequestDigest() {}

    /**
     * Covers the method, the path, the caller, and the query and body. It never throws, and covers no header.
     *
     * @param compare if not empty, only these values stand for the query and the body
     */
    public static String of(Message message, List<Selector> compare) {
        String selected = compare.isEmpty() ? null : selected(message, compare);
        return selected == null
                ? Digest.of("whole", message.method().name(), message.target(), message.caller(), body(message))
                : Digest.of("selected", message.method().name(), message.path(), message.caller(), selected);
    }

    /** Null if one of the values cannot be read. */
    private static @Nullable String selected(Message message, List<Selector> compare) {
        Digest digest = new Digest();
        try {
            for (Selector selector : compare.stream()
                    .sorted(Comparator.comparing(Selector::text))
                    .distinct()
                    .toList()) {
                digest.add(selector.text());
                if (selector instanceof Selectors.Json json) {
                    digest.add(typed(json.pickTyped(message)));
                } else {
                    digest.add(selector.pick(message));
                }
            }
        } catch (Refusal unreadable) {
            return null;
        }
        return digest.finish();
    }

    private static @Nullable String typed(@Nullable PickedValue value) {
        if (value == null) {
            return null;
        }
        String canonical = value.kind() == PickedValue.Kind.STRUCTURE
                ? CanonicalJson.digest(new StringReader(value.text()))
                : null;
        return Digest.of(value.kind().name(), canonical, canonical == null ? value.text() : null);
    }

    private static String body(Message message) {
        return Objects.requireNonNull(
                message.readings().read(RequestDigest.class, String.class, () -> digestBody(message)));
    }

    private static String digestBody(Message message) {
        String canonical = message.body().length() == 0 ? null : canonicalBody(message);
        return canonical == null
                ? new Digest().add("bytes").add(message.body().getBytes()).finish()
                : canonical;
    }

    private static @Nullable String canonicalBody(Message message) {
        try {
            SelectableBody body = SelectableBody.of(message, "the body");
            String type = body.mediaType();
            if (type.isEmpty() || type.endsWith("json")) {
                return CanonicalJson.digest(
                        JsonPicker.reader(body.bytes(), body.charset(body.type(), StandardCharsets.UTF_8)));
            }
            String boundary = type.startsWith("multipart/") ? body.parameter(body.type(), "boundary") : null;
            return boundary == null || boundary.length() > 70 ? null : multipart(body, boundary);
        } catch (Refusal unreadable) {
            return null;
        }
    }

    /** Hashes what lies between the delimiters. Null if the body is malformed. */
    private static @Nullable String multipart(SelectableBody body, String boundary) {
        String octets = "\r\n" + body.bytes().toString(StandardCharsets.ISO_8859_1);
        String delimiter = "\r\n--" + boundary;
        Digest digest = new Digest().add(body.mediaType());
        int start = 0;
        for (int parts = 0; parts <= MOST_PARTS; parts++) {
            int end = octets.indexOf(delimiter, start);
            if (end < 0) {
                return null;
            }
            digest.add(octets.substring(start, end).getBytes(StandardCharsets.ISO_8859_1));
            start = end + delimiter.length();
            if (octets.startsWith("--", start)) {
                return digest.add(octets.substring(start).strip()).finish();
            }
            if (!octets.startsWith("\r\n", start)) {
                return null;
            }
        }
        return null;
    }
}
