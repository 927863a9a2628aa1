package dev.sluice.policy;

import com.fasterxml.jackson.core.JsonFactory;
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
import java.nio.charset.CharacterCodingException;
import java.nio.charset.Charset;
import java.nio.charset.StandardCharsets;
import org.jspecify.annotations.Nullable;

/** Follows a JSON pointer through a body without building it. It reads to the end, since a key may come again. */
final class JsonPicker {
    private static final int DEEPEST = 200;
    private static final JsonFactory JSON = JsonFactory.builder()
            .disable(JsonFactory.Feature.CANONICALIZE_FIELD_NAMES)
            .streamReadConstraints(StreamReadConstraints.builder()
                    .maxNestingDepth(DEEPEST)
                    .maxStringLength(OneValue.LONGEST)
                    .build())
            .build();

    private final Content content;
    private final JsonParser parser;
    private final OneValue value;

    private JsonPicker(Content content, JsonParser parser) {
        this.content = content;
        this.parser = parser;
        this.value = new OneValue(content.selector());
    }

    static @Nullable String pick(Content content, Selectors.Json selector) {
        Charset charset = content.charset(content.type(), StandardCharsets.UTF_8);
        Buffer body = content.bytes();
        int bom = body.length() >= 3 && body.getUnsignedMedium(0) == 0xefbbbf ? 3 : 0;
        InputStream bytes = new ByteArrayInputStream(body.getBytes(bom, body.length()));
        try (JsonParser parser = JSON.createParser(new InputStreamReader(bytes, charset.newDecoder()))) {
            JsonPicker picker = new JsonPicker(content, parser);
            if (parser.nextToken() != null) {
                picker.follow(JsonPointer.compile(selector.pointer()));
            }
            if (parser.nextToken() != null) {
                throw content.unreadable("the body holds more than one JSON value");
            }
            return picker.value.get();
        } catch (StreamConstraintsException e) {
            throw content.unreadable(
                    "the JSON is nested more than " + DEEPEST + " deep, or a name or value is too long");
        } catch (CharacterCodingException e) {
            throw content.unreadable("the body is not text in its charset; name that in Content-Type");
        } catch (IOException e) {
            throw content.unreadable("the body is not JSON");
        }
    }

    /** Reads the value that the parser is at, to its end. Each branch on the pointer's way offers one result. */
    private void follow(JsonPointer pointer) throws IOException {
        if (pointer.matches()) {
            value.offer(scalar());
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
            value.offer("");
        }
    }

    private boolean followOrSkip(@Nullable JsonPointer rest) throws IOException {
        if (rest == null) {
            parser.skipChildren();
        } else {
            follow(rest);
        }
        return rest != null;
    }

    private String scalar() throws IOException {
        if (parser.currentToken().isStructStart()) {
            throw content.unreadable("an object or an array is there, not text or a number");
        }
        String text = parser.hasToken(JsonToken.VALUE_NULL) ? "" : parser.getText();
        // Half a surrogate pair would be hashed as '?'.
        if (!StandardCharsets.UTF_8.newEncoder().canEncode(text)) {
            throw content.unreadable("the value is not Unicode text");
        }
        return text;
    }
}
