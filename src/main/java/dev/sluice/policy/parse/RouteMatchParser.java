package dev.sluice.policy.parse;

import dev.sluice.policy.model.RouteMatch;
import dev.sluice.policy.syntax.PathNormalizer;
import dev.sluice.policy.syntax.SpellingSuggestions;
import dev.sluice.policy.syntax.Units;
import java.util.Collections;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Locale;
import java.util.Set;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** Reads a route's {@code match}: optional methods, then a path. */
final class RouteMatchParser {
    private static final int LONGEST = 1000;
    private static final Pattern BETWEEN_METHODS = Pattern.compile("[,\\h]+");
    private static final Pattern VARIABLE = Pattern.compile("\\{[\\p{L}\\p{N}_-]+}");
    private static final Pattern LITERAL = Pattern.compile("[^{}*?#;\\\\\\h\\p{Cntrl}]+");
    private static final List<String> METHODS = List.of(
            "GET",
            "HEAD",
            "POST",
            "PUT",
            "PATCH",
            "DELETE",
            "OPTIONS",
            "TRACE",
            "QUERY",
            "PURGE",
            "SEARCH",
            "REPORT",
            "PROPFIND",
            "PROPPATCH",
            "MKCOL",
            "COPY",
            "MOVE",
            "LOCK",
            "UNLOCK");

    /** {@code text} is the match in its plain spelling, which names a route that has no {@code name}. */
    record Parsed(RouteMatch match, String text) {}

    private RouteMatchParser() {}

    static Parsed parse(String text) {
        int slash = text.indexOf('/');
        if (slash < 0 || text.length() > LONGEST || text.startsWith("://", slash - 1)) {
            throw Units.expected("optional methods and a path that starts with /, such as POST /v1/payments/{id}");
        }
        Set<String> methods = new LinkedHashSet<>();
        BETWEEN_METHODS
                .splitAsStream(text.substring(0, slash))
                .filter(word -> !word.isEmpty())
                .forEach(word -> methods.add(method(word)));
        String path = text.substring(slash).strip();
        RouteMatch match = new RouteMatch(Collections.unmodifiableSet(methods), segments(path));
        if (Set.copyOf(match.variables()).size() < match.variables().size()) {
            throw new IllegalArgumentException("two path variables have the same name");
        }
        return new Parsed(match, (String.join(",", methods) + " " + path).strip());
    }

    // A misspelt method would quietly leave its calls without their rules.
    static String method(String word) {
        String method = word.toUpperCase(Locale.ROOT);
        if (!METHODS.contains(method)) {
            throw new IllegalArgumentException("unknown method, or a path that does not start with /; "
                    + SpellingSuggestions.advice(METHODS, method));
        }
        return method;
    }

    private static List<String> segments(String path) {
        List<String> segments =
                Stream.of(path.split("/", -1)).filter(each -> !each.isEmpty()).toList();
        for (int i = 0; i < segments.size(); i++) {
            String segment = segments.get(i);
            if (segment.equals("**")) {
                if (i < segments.size() - 1) {
                    throw new IllegalArgumentException("** can only end the path");
                }
            } else if (segment.contains("?")) {
                throw new IllegalArgumentException("a route matches the path only, not the query");
            } else if (segment.startsWith(":")) {
                throw new IllegalArgumentException("write a path variable as {name}");
            } else if (!segment.equals("*") && !VARIABLE.matcher(segment).matches() && !isLiteral(segment)) {
                throw Units.expected(
                        "each segment to be a whole {name}, * or **, or text with no space, ';' or dot segment");
            }
        }
        return segments;
    }

    private static boolean isLiteral(String segment) {
        return LITERAL.matcher(segment).matches() && !PathNormalizer.hasDotSegment(segment);
    }
}
