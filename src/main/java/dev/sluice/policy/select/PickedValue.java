package dev.sluice.policy.select;

import dev.sluice.policy.syntax.PercentEncoding;
import java.nio.charset.StandardCharsets;

/** A value from a call or an answer, with what is needed to write it elsewhere without changing its meaning. */
public record PickedValue(String text, Kind kind) {

    /** Stored in lower case by {@link TemplateValues}, so the names must not change. */
    public enum Kind {
        TEXT,
        /** The bytes of a header, one to a char. */
        OCTETS,
        /** A JSON number as written, {@code true}, {@code false} or {@code null}. */
        LITERAL,
        /** A JSON object or array, as JSON. */
        STRUCTURE
    }

    /** The empty text and JSON's {@code null} count as no value. */
    public boolean isEmpty() {
        return text.isEmpty() || (kind == Kind.LITERAL && text.equals("null"));
    }

    /** The text as a person reads it: a header's bytes are taken for UTF-8. */
    String decoded() {
        return kind == Kind.OCTETS ? PercentEncoding.text(text, StandardCharsets.UTF_8) : text;
    }
}
