package dev.sluice.admin;

import com.fasterxml.jackson.core.JsonFactory;
import com.fasterxml.jackson.core.JsonGenerator;
import com.fasterxml.jackson.core.JsonParser;
import com.fasterxml.jackson.core.JsonToken;
import io.vertx.core.json.DecodeException;
import io.vertx.core.json.JsonArray;
import io.vertx.core.json.JsonObject;
import java.io.IOException;
import java.io.StringWriter;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * The body of an admin call: one JSON object. A resource takes it as {@code byte[]} and declares no media type,
 * so that a plain {@code curl -d} works. Every fault is an {@link AdminProblem}.
 */
public final class JsonBody {
    static final int MAX_BYTES = 64 * 1024;
    private static final JsonFactory JSON = new JsonFactory();

    private record Member(
            JsonToken type, String text, @Nullable Object structure) {}

    private final Map<String, Member> values = new HashMap<>();

    private JsonBody() {}

    /** Reads a body that may hold only {@code keys}, each once. No body counts as an empty object. */
    public static JsonBody read(byte @Nullable [] bytes, String... keys) {
        return read(bytes, MAX_BYTES, keys);
    }

    public static JsonBody read(byte @Nullable [] bytes, int maxBytes, String... keys) {
        JsonBody body = new JsonBody();
        if (bytes == null) {
            return body;
        }
        if (bytes.length > maxBytes) {
            throw new AdminProblem(
                    413, "body-too-large", "This call's body may be at most " + maxBytes / 1024 + " KiB.");
        }
        try (JsonParser parser = JSON.createParser(bytes)) {
            if (parser.nextToken() != null) {
                body.fill(parser, List.of(keys));
            }
        } catch (IOException | DecodeException e) {
            throw AdminProblem.badRequest("The body is not valid JSON. Keys and text need double quotes.");
        }
        return body;
    }

    /** The text under {@code key}, or null if the key is absent. */
    public @Nullable String text(String key) {
        Member value = values.get(key);
        if (value != null && value.type() != JsonToken.VALUE_STRING) {
            throw AdminProblem.badRequest("\"" + key + "\" must be text, in double quotes.");
        }
        return value == null ? null : value.text();
    }

    public String requiredText(String key) {
        String text = text(key);
        if (text == null) {
            throw AdminProblem.badRequest("The body needs \"" + key + "\".");
        }
        return text;
    }

    /** Whether {@code key} is there and true. */
    public boolean flag(String key) {
        Member value = values.get(key);
        if (value != null && !value.type().isBoolean()) {
            throw AdminProblem.badRequest("\"" + key + "\" must be true or false, without quotes.");
        }
        return value != null && value.type() == JsonToken.VALUE_TRUE;
    }

    public boolean has(String key) {
        return values.containsKey(key);
    }

    public List<String> texts(String key) {
        Member value = values.get(key);
        if (value == null
                || !(value.structure() instanceof JsonArray list)
                || !list.stream().allMatch(String.class::isInstance)) {
            throw AdminProblem.badRequest("\"" + key + "\" must be a list of texts, each in double quotes.");
        }
        return list.stream().map(String.class::cast).toList();
    }

    public JsonObject object(String key) {
        Member value = values.get(key);
        if (value == null || !(value.structure() instanceof JsonObject object)) {
            throw AdminProblem.badRequest("\"" + key + "\" must be an object.");
        }
        return object;
    }

    private static Member member(JsonParser parser) throws IOException {
        JsonToken type = parser.nextToken();
        if (!type.isStructStart()) {
            return new Member(type, parser.getText(), null);
        }
        StringWriter text = new StringWriter();
        try (JsonGenerator copy = JSON.createGenerator(text)) {
            copy.copyCurrentStructure(parser);
        }
        return new Member(
                type,
                "",
                type == JsonToken.START_ARRAY ? new JsonArray(text.toString()) : new JsonObject(text.toString()));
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
            if (values.put(key, member(parser)) != null) {
                throw AdminProblem.badRequest("The body has \"" + key + "\" twice.");
            }
        }
        if (parser.nextToken() != null) {
            throw AdminProblem.badRequest("The body must be one JSON object, with nothing after it.");
        }
    }
}
