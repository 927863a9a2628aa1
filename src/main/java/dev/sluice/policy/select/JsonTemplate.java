package dev.sluice.policy.select;

import com.fasterxml.jackson.core.io.JsonStringEncoder;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** A JSON value whose strings are templates. */
public sealed interface JsonTemplate extends BodyTemplate {

    @Override
    default String contentType() {
        return "application/json";
    }

    /** The strings in this value, in order. */
    Stream<StringNode> strings();

    @Override
    default Stream<Placeholder> placeholders() {
        return strings().flatMap(string -> string.template().placeholders().stream());
    }

    @Override
    default Optional<String> unusable(TemplateValues values) {
        return strings()
                .filter(string -> string.typed(values) == null)
                .flatMap(string -> string.template().unusable(values).stream())
                .findFirst();
    }

    private static String quoted(String text) {
        return '"' + new String(JsonStringEncoder.getInstance().quoteAsString(text)) + '"';
    }

    record ObjectNode(Map<String, JsonTemplate> members) implements JsonTemplate {
        @Override
        public String fill(TemplateValues values) {
            return members.entrySet().stream()
                    .map(member ->
                            quoted(member.getKey()) + ":" + member.getValue().fill(values))
                    .collect(Collectors.joining(",", "{", "}"));
        }

        @Override
        public Stream<StringNode> strings() {
            return members.values().stream().flatMap(JsonTemplate::strings);
        }
    }

    record ArrayNode(List<JsonTemplate> items) implements JsonTemplate {
        @Override
        public String fill(TemplateValues values) {
            return items.stream().map(item -> item.fill(values)).collect(Collectors.joining(",", "[", "]"));
        }

        @Override
        public Stream<StringNode> strings() {
            return items.stream().flatMap(JsonTemplate::strings);
        }
    }

    /** A number as written, {@code true}, {@code false} or {@code null}. */
    record LiteralNode(String json) implements JsonTemplate {
        @Override
        public String fill(TemplateValues values) {
            return json;
        }

        @Override
        public Stream<StringNode> strings() {
            return Stream.empty();
        }
    }

    /** A string, unless it is a lone {@code json:} selector, whose value keeps the type that it had in the call. */
    record StringNode(Template template) implements JsonTemplate {
        @Override
        public String fill(TemplateValues values) {
            String typed = typed(values);
            return typed == null ? quoted(template.fill(values, Escaping.NONE)) : typed;
        }

        @Override
        public Stream<StringNode> strings() {
            return Stream.of(this);
        }

        /** The JSON of a lone selector's value that is not a string, else null. */
        private @Nullable String typed(TemplateValues values) {
            Placeholder lone = template.lone();
            PickedValue value = lone != null && lone.selector() instanceof Selectors.Json ? values.get(lone) : null;
            return value == null || value.kind() == PickedValue.Kind.TEXT ? null : value.text();
        }
    }
}
