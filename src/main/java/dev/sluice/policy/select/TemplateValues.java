package dev.sluice.policy.select;

import dev.sluice.core.Message;
import dev.sluice.core.Refusal;
import dev.sluice.policy.syntax.PercentEncoding;
import io.vertx.core.json.JsonObject;
import java.util.Collection;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.Locale;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * The values that fill templates. They can be picked from a call, stored as JSON, and used later on another replica.
 * Immutable.
 */
public final class TemplateValues {
    public static final TemplateValues NONE = new TemplateValues(Map.of());

    /** The name of the idempotency key in a template. */
    public static final String KEY = "key";

    /** Picked values are stored with each record, so a longer one counts as missing. */
    private static final int LONGEST = 8192;

    private final Map<String, PickedValue> values;

    private TemplateValues(Map<String, PickedValue> values) {
        this.values = values;
    }

    /**
     * Picks the idempotency key and every selector among {@code placeholders}. A value that cannot be read is left
     * out, and the call is not refused for it.
     */
    public static TemplateValues pick(Message message, Selector key, Collection<Placeholder> placeholders) {
        Map<String, PickedValue> picked = new LinkedHashMap<>();
        for (Placeholder placeholder : new LinkedHashSet<>(placeholders)) {
            Selector selector = placeholder.name().equals(KEY) ? key : placeholder.selector();
            PickedValue value = selector == null ? null : read(selector, message);
            if (value != null && value.text().length() <= LONGEST) {
                picked.put(placeholder.name(), value);
            }
        }
        return new TemplateValues(picked);
    }

    /** Reads what {@link #toJson} wrote. A value of a kind that this release does not know counts as missing. */
    public static TemplateValues fromJson(JsonObject stored) {
        Map<String, PickedValue> values = new LinkedHashMap<>();
        for (String name : stored.fieldNames()) {
            if (stored.getValue(name) instanceof JsonObject typed) {
                for (PickedValue.Kind kind : PickedValue.Kind.values()) {
                    if (typed.getValue(storedName(kind)) instanceof String text) {
                        values.put(name, new PickedValue(text, kind));
                    }
                }
            }
        }
        return new TemplateValues(values);
    }

    /** Such as <code>{"key": {"text": "a-1"}, "json:/amount": {"literal": "12.50"}}</code>. */
    public JsonObject toJson() {
        JsonObject stored = new JsonObject();
        values.forEach((name, value) -> stored.put(name, JsonObject.of(storedName(value.kind()), value.text())));
        return stored;
    }

    /** These values, and {@code text} for the placeholder {@code name}. */
    public TemplateValues with(String name, String text) {
        Map<String, PickedValue> more = new LinkedHashMap<>(values);
        more.put(name, new PickedValue(text, PickedValue.Kind.TEXT));
        return new TemplateValues(more);
    }

    @Nullable
    PickedValue get(Placeholder placeholder) {
        return values.get(placeholder.name());
    }

    /**
     * Whether the value can be written as text and still name the same thing. A dot segment would change the path,
     * and bytes that were not text in their charset cannot be written back.
     */
    boolean hasText(Placeholder placeholder) {
        PickedValue value = get(placeholder);
        return value != null
                && !value.isEmpty()
                && value.kind() != PickedValue.Kind.STRUCTURE
                && !value.text().equals(".")
                && !value.text().equals("..")
                && !PercentEncoding.isUnreadable(value.decoded());
    }

    private static @Nullable PickedValue read(Selector selector, Message message) {
        try {
            if (selector instanceof Selectors.Json json) {
                PickedValue value = json.pickTyped(message);
                return value == null || value.isEmpty() ? null : value;
            }
            String text = selector.pick(message);
            PickedValue.Kind kind =
                    selector instanceof Selectors.Header ? PickedValue.Kind.OCTETS : PickedValue.Kind.TEXT;
            return text == null ? null : new PickedValue(text, kind);
        } catch (Refusal unreadable) {
            return null;
        }
    }

    private static String storedName(PickedValue.Kind kind) {
        return kind.name().toLowerCase(Locale.ROOT);
    }
}
