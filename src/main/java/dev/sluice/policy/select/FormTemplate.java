package dev.sluice.policy.select;

import java.net.URLEncoder;
import java.nio.charset.StandardCharsets;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** A URL-encoded form in UTF-8, whose values are templates. A name may come more than once. */
public record FormTemplate(List<Map.Entry<String, Template>> fields) implements BodyTemplate {

    @Override
    public String contentType() {
        return "application/x-www-form-urlencoded";
    }

    @Override
    public String fill(TemplateValues values) {
        return fields.stream()
                .map(field ->
                        encode(field.getKey()) + "=" + encode(field.getValue().fill(values, Escaping.NONE)))
                .collect(Collectors.joining("&"));
    }

    @Override
    public Stream<Placeholder> placeholders() {
        return fields.stream().flatMap(field -> field.getValue().placeholders().stream());
    }

    @Override
    public Optional<String> unusable(TemplateValues values) {
        return fields.stream()
                .flatMap(field -> field.getValue().unusable(values).stream())
                .findFirst();
    }

    private static String encode(String text) {
        return URLEncoder.encode(text, StandardCharsets.UTF_8);
    }
}
