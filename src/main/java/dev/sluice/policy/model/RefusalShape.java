package dev.sluice.policy.model;

import dev.sluice.policy.select.JsonTemplate;
import dev.sluice.policy.select.Placeholder;
import dev.sluice.policy.select.Template;
import dev.sluice.policy.select.TemplateValues;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * The form of Sluice's own answers on one upstream, for an SDK that expects its partner's errors.
 *
 * @param json takes the place of the problem document; null to keep that
 */
public record RefusalShape(@Nullable JsonTemplate json, Map<String, Template> headers) {
    /** What its templates may name, besides selectors. */
    public static final List<String> WORDS =
            List.of("error", "message", "outcome", "call-id", "retry", TemplateValues.KEY);

    public List<Placeholder> placeholders() {
        return Stream.concat(
                        Stream.ofNullable(json).flatMap(JsonTemplate::placeholders),
                        headers.values().stream().flatMap(header -> header.placeholders().stream()))
                .toList();
    }
}
