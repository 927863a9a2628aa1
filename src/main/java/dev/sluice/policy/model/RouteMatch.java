package dev.sluice.policy.model;

import java.util.List;
import java.util.Set;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * A route's {@code match}.
 *
 * @param methods empty for any
 * @param segments each a literal, {@code {name}}, {@code *} or a final {@code **}
 */
public record RouteMatch(Set<String> methods, List<String> segments) {

    /** {@code GET} covers {@code HEAD}. */
    public boolean takes(String method) {
        return methods.isEmpty() || methods.contains(method) || (method.equals("HEAD") && methods.contains("GET"));
    }

    public List<String> variables() {
        return segments.stream()
                .flatMap(each -> Stream.ofNullable(variable(each)))
                .toList();
    }

    public static @Nullable String variable(String segment) {
        return segment.startsWith("{") ? segment.substring(1, segment.length() - 1) : null;
    }
}
