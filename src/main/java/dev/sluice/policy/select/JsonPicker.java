package dev.sluice.policy.select;

import com.fasterxml.jackson.core.JsonFactory;
import com.fasterxml.jackson.core.JsonGenerator;
import com.fasterxml.jackson.core.JsonParser;
import com.fasterxml.jackson.core.JsonPointer;
import com.fasterxml.jackson.core.JsonToken;
import com.fasterxml.jackson.core.StreamReadConstraints;
import com.fasterxml.jackson.core.exc.StreamConstraintsException;
import io.vertx.core.buffer.Buffer;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.InputStreamReader;
import java.io.Reader;
import java.io.StringWriter;
import java.nio.charset.CharacterCodingException;
import java.nio.charset.Charset;
import java.nio.charset.StandardCharsets;
import org.jspecify.annotations.Nullable;

/** Follows a JSON pointer through a document without building it. It reads to the end, since a member may repeat. */
public final class JsonPicker {
    static final int DEEPEST = 200;

    private static final JsonFactory JSON = JsonFactory.builder()
            .disable(JsonFactory.Feature.CANONICALIZE_FIELD_NAMES)
            .streamReadConstraints(StreamReadConstraints.builder()
                    .maxNestingDepth(DEEPEST)
                    .maxStringLength(UnambiguousValue.LONGEST)
                    .build())
            .build();

    /** The document has no single value at the pointer. The message says why, and quotes nothing. */
    public static final class UnreadableJson extends Exception {
        private static final long serialVersionUID = 1;

        UnreadableJson(String why) {
            super(why, null, false, false);
        }
    }

    private final JsonParser parser;
    private boolean offered;
    private @Nullable PickedValue value;

    private JsonPicker(JsonParser parser) {
        this.parser = parser;
    }

    /** The value at {@code pointer}, or null if there is none. */
    public static @Nullable PickedValue pick(Buffer document, Charset charset, String pointer) throws UnreadableJson {
        try (JsonParser parser = JSON.createParser(reader(document, charset))) {
            JsonPicker picker = new JsonPicker(parser);
            if (parser.nextToken() != null) {
                picker.follow(JsonPointer.compile(pointer));
            }
            if (parser.nextToken() != null) {
                throw new UnreadableJson("the body holds more than one JSON value");
            }
            return picker.value;
        } catch (StreamConstraintsException e) {
            throw new UnreadableJson(
                    "the JSON is nested more than " + DEEPEST + " deep, or a name or value is too long");
        } catch (CharacterCodingException e) {
            throw new UnreadableJson("the body is not text in its charset; name that in Content-Type");
        } catch (IOException e) {
            throw new UnreadableJson("the body is not JSON");
        }
    }

    /** Skips a byte-order mark, and throws on bytes that are not text in {@code charset}. */
    static Reader reader(Buffer document, Charset charset) {
        int bom = document.length() >= 3 && document.getUnsignedMedium(0) == 0xefbbbf ? 3 : 0;
        InputStream bytes = new ByteArrayInputStream(document.getBytes(bom, document.length()));
        return new InputStreamReader(bytes, charset.newDecoder());
    }

    /** Reads the value that the parser is at, to its end. Each branch on the pointer's way offers one result. */
    private void follow(JsonPointer pointer) throws IOException, UnreadableJson {
        if (pointer.matches()) {
            offer(current());
            return;
        }
        boolean found = false;
        if (parser.isExpectedStartObjectToken()) {
            for (String name = parser.nextFieldName(); name != null; name = parser.nextFieldName()) {
                parser.nextToken();
                found |= followOrSkip(pointer.matchProperty(name));
            }
        } else if (parser.isExpectedStartArrayToken()) {
            for (int i = 0; parser.nextToken() != JsonToken.END_ARRAY; i++) {
                found |= followOrSkip(pointer.matchElement(i));
            }
        }
        if (!found) {
            offer(null);
        }
    }

    private boolean followOrSkip(@Nullable JsonPointer rest) throws IOException, UnreadableJson {
        if (rest == null) {
            parser.skipChildren();
        } else {
            follow(rest);
        }
        return rest != null;
    }

    private void offer(@Nullable PickedValue copy) throws UnreadableJson {
        if (offered && !comparable(value).equals(comparable(copy))) {
            throw new UnreadableJson(UnambiguousValue.AMBIGUOUS);
        }
        offered = true;
        value = copy;
    }

    private static String comparable(@Nullable PickedValue copy) {
        return copy == null || copy.isEmpty() ? "" : copy.text();
    }

    private PickedValue current() throws IOException, UnreadableJson {
        JsonToken token = parser.currentToken();
        PickedValue found = token.isStructStart()
                ? new PickedValue(structure(), PickedValue.Kind.STRUCTURE)
                : new PickedValue(
                        parser.getText(),
                        token == JsonToken.VALUE_STRING ? PickedValue.Kind.TEXT : PickedValue.Kind.LITERAL);
        // Half a surrogate pair would be hashed as '?'.
        if (!StandardCharsets.UTF_8.newEncoder().canEncode(found.text())) {
            throw new UnreadableJson("the value is not Unicode text");
        }
        return found;
    }

    /** Copies the object or array that the parser is at, with its numbers as written. */
    private String structure() throws IOException, UnreadableJson {
        StringWriter text = new StringWriter();
        try (JsonGenerator copy = JSON.createGenerator(text)) {
            copy.copyCurrentEvent(parser);
            while (!copy.getOutputContext().inRoot()) {
                if (parser.nextToken().isNumeric()) {
                    copy.writeNumber(parser.getText());
                } else {
                    copy.copyCurrentEvent(parser);
                }
                if (text.getBuffer().length() > UnambiguousValue.LONGEST) {
                    throw new UnreadableJson("an object or an array of more than 64KiB is there");
                }
            }
        }
        return text.toString();
    }
}
