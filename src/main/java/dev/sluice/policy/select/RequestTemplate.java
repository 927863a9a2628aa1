package dev.sluice.policy.select;

import dev.sluice.core.Message;
import io.vertx.core.MultiMap;
import io.vertx.core.buffer.Buffer;
import io.vertx.core.http.HttpMethod;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * A request that Sluice makes on its own behalf.
 *
 * @param target the path and query
 */
public record RequestTemplate(
        String method,
        Template target,
        Map<String, Template> headers,
        @Nullable BodyTemplate body) {

    public List<Placeholder> placeholders() {
        return Stream.concat(
                        head().flatMap(template -> template.placeholders().stream()),
                        body == null ? Stream.empty() : body.placeholders())
                .distinct()
                .toList();
    }

    /** The name of the first placeholder whose value is missing, empty, {@code .}, {@code ..} or not text. */
    public Optional<String> unusable(TemplateValues values) {
        return head().flatMap(template -> template.unusable(values).stream())
                .findFirst()
                .or(() -> body == null ? Optional.empty() : body.unusable(values));
    }

    /**
     * The request, with headers that belong to the caller of this method.
     *
     * @throws IllegalArgumentException if a value is {@link #unusable}: such a request would be about something else
     */
    public Message fill(TemplateValues values) {
        unusable(values).ifPresent(name -> {
            throw new IllegalArgumentException("no usable value for {" + name + "}");
        });
        MultiMap filled = MultiMap.caseInsensitiveMultiMap();
        if (body != null) {
            filled.set("Content-Type", body.contentType());
        }
        headers.forEach((name, template) -> filled.set(name, template.fill(values, Escaping.HEADER)));
        return new Message(
                HttpMethod.valueOf(method),
                target.fill(values, Escaping.URL),
                filled,
                Buffer.buffer(body == null ? "" : body.fill(values)),
                null,
                Map.of());
    }

    private Stream<Template> head() {
        return Stream.concat(Stream.of(target), headers.values().stream());
    }
}
