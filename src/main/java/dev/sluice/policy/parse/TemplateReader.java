package dev.sluice.policy.parse;

import dev.sluice.policy.select.BodyTemplate;
import dev.sluice.policy.select.Escaping;
import dev.sluice.policy.select.FormTemplate;
import dev.sluice.policy.select.JsonTemplate;
import dev.sluice.policy.select.Placeholder;
import dev.sluice.policy.select.RequestTemplate;
import dev.sluice.policy.select.Selectors;
import dev.sluice.policy.select.Template;
import dev.sluice.policy.select.TemplateValues;
import dev.sluice.policy.syntax.HeaderSyntax;
import dev.sluice.policy.syntax.PathNormalizer;
import dev.sluice.policy.syntax.PercentEncoding;
import dev.sluice.policy.syntax.Units;
import dev.sluice.policy.yaml.YamlSection;
import dev.sluice.policy.yaml.YamlValue;
import java.util.ArrayList;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Reads templates, and the bodies and requests that are made of them. */
final class TemplateReader {
    private static final int MOST_ITEMS = 256;
    private static final int DEEPEST = 32;
    private static final Pattern JSON_NUMBER = Pattern.compile("-?(0|[1-9]\\d*)(\\.\\d+)?([eE][+-]?\\d+)?");
    private static final Pattern REQUEST_LINE = Pattern.compile("([A-Za-z]+)\\h+(/.*)");
    private static final Pattern TARGET = Pattern.compile("(?:[\\w.~!$&'()*+,;=:@/?\\[\\]-]|%\\p{XDigit}{2})*+");
    private static final Pattern PLACEHOLDER_OR_NON_ASCII = Pattern.compile("\\{[^{}]*}|([^\\x00-\\x7f]+)");

    private final List<String> words;
    private final @Nullable ReferenceScope scope;

    /**
     * @param words the named values that these templates may use, such as {@code key}
     * @param scope what their selectors can refer to; null if they can have none
     */
    TemplateReader(List<String> words, @Nullable ReferenceScope scope) {
        this.words = words;
        this.scope = scope;
    }

    /** What a {@code ${...}} puts into a template is literal text, and errors never show it. */
    @Nullable
    Template text(YamlValue value) {
        return value.secret(Template::quote, this::parse);
    }

    /** A header's value. */
    @Nullable
    Template headerValue(YamlValue value) {
        return value.secret(Template::quote, text -> parse(HeaderSyntax.value(text)));
    }

    Map<String, Template> headers(YamlValue mapping) {
        Map<String, Template> headers = new LinkedHashMap<>();
        HeadersReader.entries(mapping).forEach((name, value) -> {
            Template template = headerValue(value);
            if (template != null) {
                headers.put(name, template);
            }
        });
        return Collections.unmodifiableMap(headers);
    }

    /** The {@code json} or the {@code form} of {@code section}; null if it has neither. */
    @Nullable
    BodyTemplate body(YamlSection section) {
        YamlValue json = section.get("json");
        YamlValue form = section.get("form");
        if (json.present() && form.present()) {
            form.error("cannot go with 'json'; a request has one body");
        }
        return form.present() ? form(form) : json(json);
    }

    @Nullable
    JsonTemplate json(YamlValue value) {
        if (value.present() && !value.isMapping() && !value.isList()) {
            value.error("expected the body as YAML, such as {orderId: \"{key}\"}, and not as one string");
            return null;
        }
        return value.present() ? node(value, 0) : null;
    }

    /** A method and a path alone. */
    @Nullable
    RequestTemplate request(YamlValue line) {
        return line.as(this::requestLine);
    }

    /** A mapping of {@code request}, {@code headers}, and {@code json} or {@code form}. */
    @Nullable
    RequestTemplate request(YamlSection section) {
        RequestTemplate line = request(section.require("request"));
        Map<String, Template> headers = headers(section.get("headers"));
        BodyTemplate body = body(section);
        if (line != null && body != null && Set.of("GET", "HEAD").contains(line.method())) {
            section.get("request").error("a " + line.method() + " has no body; put the values into its query");
        }
        return line == null ? null : new RequestTemplate(line.method(), line.target(), headers, body);
    }

    private RequestTemplate requestLine(String text) {
        Matcher line = REQUEST_LINE.matcher(text.strip());
        if (!line.matches()) {
            throw Units.expected("a method and a path that starts with /, such as GET /v1/orders/{key}");
        }
        Template target = parse(PLACEHOLDER_OR_NON_ASCII
                .matcher(line.group(2))
                .replaceAll(found -> found.group(1) == null
                        ? Matcher.quoteReplacement(found.group())
                        : PercentEncoding.encodeComponent(PathNormalizer.asSent(found.group()))));
        TemplateValues samples = TemplateValues.NONE;
        for (Placeholder placeholder : target.placeholders()) {
            samples = samples.with(placeholder.name(), "x");
        }
        String sample = target.fill(samples, Escaping.URL);
        if (!TARGET.matcher(sample).matches() || PathNormalizer.hasDotSegment(sample.split("\\?", -1)[0])) {
            throw Units.expected("a path with no dot segment, in which a space, '#' or quote is percent-encoded");
        }
        return new RequestTemplate(RouteMatchParser.method(line.group(1)), target, Map.of(), null);
    }

    private FormTemplate form(YamlValue mapping) {
        List<Map.Entry<String, Template>> fields = new ArrayList<>();
        mapping.entries()
                .forEach((name, values) -> values.items(MOST_ITEMS).stream()
                        .flatMap(value -> Stream.ofNullable(text(value)))
                        .forEach(template -> fields.add(Map.entry(name, template))));
        return new FormTemplate(List.copyOf(fields));
    }

    private JsonTemplate node(YamlValue value, int depth) {
        if (depth > DEEPEST) {
            value.error("is nested more than " + DEEPEST + " deep");
            return new JsonTemplate.LiteralNode("null");
        }
        if (value.isMapping()) {
            Map<String, JsonTemplate> members = new LinkedHashMap<>();
            value.entries().forEach((name, member) -> members.put(name, node(member, depth + 1)));
            return new JsonTemplate.ObjectNode(Collections.unmodifiableMap(members));
        }
        if (value.isList()) {
            return new JsonTemplate.ArrayNode(value.items(MOST_ITEMS).stream()
                    .map(item -> node(item, depth + 1))
                    .toList());
        }
        String unquoted = value.unquoted();
        if (JSON_NUMBER.matcher(unquoted).matches()) {
            return new JsonTemplate.LiteralNode(unquoted);
        }
        String word = unquoted.toLowerCase(Locale.ROOT);
        if (Set.of("true", "false", "null").contains(word)) {
            return new JsonTemplate.LiteralNode(word);
        }
        return new JsonTemplate.StringNode(Objects.requireNonNullElse(text(value), Template.parse("")));
    }

    Template parse(String text) {
        return Template.parse(text, this::placeholder);
    }

    private Placeholder placeholder(String inside) {
        String name = inside.strip();
        if (words.contains(name)) {
            return Placeholder.named(name);
        }
        if (scope != null && (name.contains(":") || name.equals("caller"))) {
            return Placeholder.of(scope.checked(Selectors.parse(name)));
        }
        if (scope != null && scope.mayHaveVariable(name)) {
            return Placeholder.of(new Selectors.PathVariable(name));
        }
        List<String> known =
                new ArrayList<>(words.stream().map(word -> "{" + word + "}").toList());
        if (scope != null) {
            known.add("a selector such as {json:/orderId}");
        }
        throw new IllegalArgumentException("the braces name nothing; "
                + (known.isEmpty() ? "" : "known here: " + String.join(", ", known) + "; ")
                + "write {{ and }} for braces that are text");
    }
}
