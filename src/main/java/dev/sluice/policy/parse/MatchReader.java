package dev.sluice.policy.parse;

import dev.sluice.policy.match.AnswerMatch;
import dev.sluice.policy.match.AnswerMatch.HeaderCondition;
import dev.sluice.policy.match.AnswerMatches;
import dev.sluice.policy.select.Selectors;
import dev.sluice.policy.syntax.HeaderSyntax;
import dev.sluice.policy.syntax.Units;
import dev.sluice.policy.yaml.YamlSection;
import dev.sluice.policy.yaml.YamlValue;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** Reads matches. */
final class MatchReader {
    private static final int MOST = 64;
    private static final int LONGEST_TEXT = 1024;
    private static final Pattern STATUS_CLASS = Pattern.compile("([2-5])xx", Pattern.CASE_INSENSITIVE);

    private MatchReader() {}

    /** One match or a list of them, each a mapping or a bare status. */
    static AnswerMatches any(YamlValue listed) {
        return new AnswerMatches(
                listed.items(MOST).stream().map(MatchReader::one).toList());
    }

    static AnswerMatch one(YamlValue value) {
        return value.isMapping() ? one(value, value.section()) : new AnswerMatch(statuses(value), null, null, Map.of());
    }

    /** A match whose mapping, {@code parts}, has further keys that the caller reads. */
    static AnswerMatch one(YamlValue whole, YamlSection parts) {
        YamlValue status = parts.get("status");
        YamlValue header = parts.get("header");
        YamlValue body = parts.get("body");
        YamlValue json = parts.get("json");
        if (Stream.of(status, header, body, json).noneMatch(YamlValue::present)) {
            whole.error("would match every answer; give 'status', 'header', 'body' or 'json'");
        }
        return new AnswerMatch(
                statuses(status), header.as(MatchReader::header), body.as(MatchReader::text), json(json));
    }

    private static Set<Integer> statuses(YamlValue listed) {
        if (listed.isEmpty()) {
            listed.error("needs at least one status");
        }
        return listed.listOf(MOST, MatchReader::status).stream()
                .flatMap(List::stream)
                .collect(Collectors.toUnmodifiableSet());
    }

    private static List<Integer> status(String text) {
        Matcher statusClass = STATUS_CLASS.matcher(text.strip());
        if (statusClass.matches()) {
            int first = Integer.parseInt(statusClass.group(1)) * 100;
            return IntStream.range(first, first + 100).boxed().toList();
        }
        try {
            return List.of(Units.integer(200, 599).apply(text));
        } catch (IllegalArgumentException e) {
            throw Units.expected("a status from 200 to 599, or a class such as 5xx");
        }
    }

    private static HeaderCondition header(String text) {
        int colon = text.indexOf(':');
        String value = colon < 0 ? "" : HeaderSyntax.value(text.substring(colon + 1));
        return new HeaderCondition(
                HeaderSyntax.name(colon < 0 ? text : text.substring(0, colon)), value.isEmpty() ? null : value);
    }

    private static String text(String text) {
        if (text.isBlank() || text.length() > LONGEST_TEXT) {
            throw Units.expected("from 1 to " + LONGEST_TEXT + " characters of text");
        }
        return text;
    }

    private static Map<String, Set<String>> json(YamlValue mapping) {
        Map<String, YamlValue> entries = mapping.entries();
        if ((mapping.isMapping() && entries.isEmpty()) || entries.size() > MOST) {
            mapping.error("expected from 1 to " + MOST + " pointers with their values, as in {/status: DONE}");
        }
        Map<String, Set<String>> parts = new LinkedHashMap<>();
        entries.forEach((pointer, values) -> {
            if (!Selectors.isPointer(pointer)) {
                values.error("expected a JSON pointer such as /error/code, with ~0 for ~ and ~1 for /");
            } else if (values.isEmpty()) {
                values.error("needs at least one value");
            }
            parts.put(pointer, Set.copyOf(values.listOf(MOST, text -> text)));
        });
        return Collections.unmodifiableMap(parts);
    }
}
