package dev.sluice.policy.match;

import io.vertx.core.MultiMap;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * Picks out answers. Every part that is given must hold.
 *
 * @param statuses empty for any; a class such as {@code 5xx} is held as its hundred members
 * @param body text that the first 64 KiB must contain
 * @param json for each JSON pointer, the values that it may have, as text
 */
public record AnswerMatch(
        Set<Integer> statuses,
        @Nullable HeaderCondition header,
        @Nullable String body,
        Map<String, Set<String>> json) {

    /** A header that must be there, with {@code value} in any letter case unless that is null. */
    public record HeaderCondition(String name, @Nullable String value) {
        boolean holds(MultiMap headers) {
            return headers.getAll(name).stream()
                    .anyMatch(each -> value == null || value.equalsIgnoreCase(each.strip()));
        }
    }

    public static AnswerMatch ofStatus(Integer... statuses) {
        return new AnswerMatch(Set.of(statuses), null, null, Map.of());
    }

    /** Whether the status and header parts hold. Unless this match {@link #readsBody}, that decides it. */
    public boolean fitsHead(int status, MultiMap headers) {
        return (statuses.isEmpty() || statuses.contains(status)) && (header == null || header.holds(headers));
    }

    public boolean readsBody() {
        return body != null || !json.isEmpty();
    }

    public boolean isBareStatus() {
        return header == null && !readsBody();
    }

    public boolean matches(AnswerSample answer) {
        return fitsHead(answer.status(), answer.headers())
                && (body == null || answer.text().contains(body))
                && json.entrySet().stream().allMatch(part -> {
                    String value = answer.json(part.getKey());
                    return value != null && part.getValue().contains(value);
                });
    }
}
