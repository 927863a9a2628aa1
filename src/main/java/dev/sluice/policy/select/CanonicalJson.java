package dev.sluice.policy.select;

import com.fasterxml.jackson.core.JsonFactory;
import com.fasterxml.jackson.core.JsonParser;
import com.fasterxml.jackson.core.JsonToken;
import com.fasterxml.jackson.core.StreamReadConstraints;
import dev.sluice.core.Digest;
import java.io.IOException;
import java.io.Reader;
import java.nio.charset.CharsetEncoder;
import java.nio.charset.StandardCharsets;
import java.util.Map;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/**
 * Hashes a JSON document so that the order of members, white space and the spelling of escapes do not count. Numbers
 * count as written.
 *
 * <p>Each value is written in a form that cannot run into the next. An object's members are written in the order of
 * their names, and a long object is replaced by its hash, so that nesting never copies the same text twice.
 */
final class CanonicalJson {
    /** Members wait in memory until their object ends. */
    private static final int MOST_WAITING_MEMBERS = 100_000;

    private static final int LONGEST_UNHASHED = 256;
    private static final JsonFactory JSON = JsonFactory.builder()
            .disable(JsonFactory.Feature.CANONICALIZE_FIELD_NAMES)
            .streamReadConstraints(StreamReadConstraints.builder()
                    .maxNestingDepth(JsonPicker.DEEPEST)
                    .build())
            .build();

    private final JsonParser parser;
    private final CharsetEncoder utf8 = StandardCharsets.UTF_8.newEncoder();
    private int waitingMembers;

    private CanonicalJson(JsonParser parser) {
        this.parser = parser;
    }

    /** Null unless {@code document} is one JSON value, within the bounds, in which no object repeats a name. */
    static @Nullable String digest(Reader document) {
        try (JsonParser parser = JSON.createParser(document)) {
            if (parser.nextToken() == null) {
                return null;
            }
            CanonicalJson canonical = new CanonicalJson(parser);
            StringBuilder text = new StringBuilder();
            canonical.writeValue(text);
            return parser.nextToken() == null ? canonical.hash(text.toString()) : null;
        } catch (IOException notCanonical) {
            return null;
        }
    }

    private void writeValue(StringBuilder out) throws IOException {
        switch (parser.currentToken()) {
            case START_OBJECT -> writeObject(out);
            case START_ARRAY -> {
                out.append('[');
                while (parser.nextToken() != JsonToken.END_ARRAY) {
                    writeValue(out);
                }
                out.append(']');
            }
            case VALUE_STRING -> writeString(parser.getText(), out);
            default -> out.append(parser.getText()).append(',');
        }
    }

    private void writeObject(StringBuilder out) throws IOException {
        Map<String, StringBuilder> members = new TreeMap<>();
        for (String name = parser.nextFieldName(); name != null; name = parser.nextFieldName()) {
            StringBuilder value = new StringBuilder();
            if (members.put(name, value) != null || ++waitingMembers > MOST_WAITING_MEMBERS) {
                throw new IOException("a repeated name, or too many members");
            }
            parser.nextToken();
            writeValue(value);
        }
        waitingMembers -= members.size();
        int start = out.length();
        out.append('{');
        members.forEach((name, value) -> {
            writeString(name, out);
            out.append(value);
        });
        out.append('}');
        if (out.length() - start > LONGEST_UNHASHED) {
            out.replace(start, out.length(), "#" + hash(out.substring(start)));
        }
    }

    private static void writeString(String text, StringBuilder out) {
        out.append('"').append(text.length()).append(':').append(text);
    }

    private String hash(String text) throws IOException {
        // Half a surrogate pair would be hashed as '?'.
        if (!utf8.canEncode(text)) {
            throw new IOException("not Unicode text");
        }
        return Digest.of("json", text);
    }
}
