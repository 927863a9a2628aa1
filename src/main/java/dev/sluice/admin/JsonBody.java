package dev.sluice.admin;

import com.fasterxml.jackson.core.JsonFactory;
import com.fasterxml.jackson.core.JsonParser;
import com.fasterxml.jackson.core.JsonToken;
import java.io.IOException;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * The body of an admin call: one flat JSON object. A resource takes it as {@code byte[]} and declares no media type,
 * so that a plain {@code curl -d} works. Every fault is an {@link AdminProblem}.
 */
final class JsonBody {
    static final int MAX_BYTES = 64 * 1024;
    private static final JsonFactory JSON = new JsonFactory();

    private record Value(JsonToken type, String text) {}

    private final Map<String, Value> values = new HashMap<>();

    private JsonBody() {}

    /** Reads a body that may hold only {@code keys}, each once. No body counts as an empty object. */
    static JsonBody read(byte @Nullable [] bytes, String... keys) {
        JsonBody body = new JsonBody();
        if (bytes == null) {
            return body;
        }
        if (bytes.length > MAX_BYTES) {
            throw new AdminProblem(413, "body-too-large", "An admin call's body may be at most 64 KiB.");
        }
        try (JsonParser parser = JSON.createParser(bytes)) {
            if (parser.nextToken() != null) {
                body.fill(parser, List.of(keys));
            }
        } catch (IOException e) {
            throw AdminProblem.badRequest("The body is not valid JSON. Keys and text need double quotes.");
        }
        return body;
    }

    /** The text under {@code key}, or null if the key is absent. */
    @Nullable
    String text(String key) {
        Value value = values.get(key);
        if (value != null && value.type() != JsonToken.VALUE_STRING) {
            throw AdminProblem.badRequest("\"" + key + "\" must be text, in double quotes.");
        }
        return value == null ? null : value.text();
    }

    String requiredText(String key) {
        String text = text(key);
        if (text == null) {
            throw AdminProblem.badRequest("The body needs \"" + key + "\".");
        }
        return text;
    }

    /** Whether {@code key} is there and true. */
    boolean flag(String key) {
        Value value = values.get(key);
        if (value != null && !value.type().isBoolean()) {
            throw AdminProblem.badRequest("\"" + key + "\" must be true or false, without quotes.");
        }
        return value != null && value.type() == JsonToken.VALUE_TRUE;
    }

    private void fill(JsonParser parser, List<String> keys) throws IOException {
        if (parser.currentToken() != JsonToken.START_OBJECT) {
            throw AdminProblem.badRequest("The body must be a JSON object.");
        }
        for (String key = parser.nextFieldName(); key != null; key = parser.nextFieldName()) {
            if (!keys.contains(key)) {
                throw AdminProblem.badRequest("The body has the unknown key \"" + key + "\". This call takes "
                        + (keys.isEmpty() ? "none" : String.join(", ", keys)) + ".");
            }
            if (values.put(key, new Value(parser.nextToken(), parser.getText())) != null) {
                throw AdminProblem.badRequest("The body has \"" + key + "\" twice.");
            }
            parser.skipChildren();
        }
        if (parser.nextToken() != null) {
            throw AdminProblem.badRequest("The body must be one JSON object, with nothing after it.");
        }
    }
}
