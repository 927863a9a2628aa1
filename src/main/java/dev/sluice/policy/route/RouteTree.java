package dev.sluice.policy.route;

import dev.sluice.policy.model.RouteMatch;
import dev.sluice.policy.syntax.PathNormalizer;
import dev.sluice.policy.syntax.PercentEncoding;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * A trie of routes by path segment, so that a search takes time by the path's length and not by the number of routes. A
 * route is known by its position in the policy.
 */
public final class RouteTree {
    public static final int NONE = Integer.MAX_VALUE;
    private static final String ANY_METHOD = "";

    /** In a search, stands for a segment that only a wildcard takes. No folded segment is empty. */
    private static final String ANY_SEGMENT = "";

    private final Map<String, RouteTree> literals = new HashMap<>();
    private @Nullable RouteTree wildcard;
    private final Map<String, Integer> endingHere = new HashMap<>();
    private final Map<String, Integer> endingInDoubleStar = new HashMap<>();

    public void add(RouteMatch match, int number) {
        RouteTree node = this;
        for (String step : steps(match)) {
            node = node.child(step);
        }
        Map<String, Integer> routes = isOpen(match) ? node.endingInDoubleStar : node.endingHere;
        methods(match).forEach(method -> routes.putIfAbsent(method, number));
    }

    /** The lowest number that matches, or {@link #NONE}. */
    int first(String method, List<String> segments) {
        return search(method, segments, 0, false);
    }

    /** A route that matches every call that {@code match} does, or {@link #NONE}. */
    public int covering(RouteMatch match) {
        List<String> steps = steps(match);
        return methods(match)
                .mapToInt(method -> search(method, steps, 0, isOpen(match)))
                .max()
                .orElse(NONE);
    }

    private int search(String method, List<String> segments, int depth, boolean open) {
        int best = lowest(endingInDoubleStar, method);
        if (depth == segments.size()) {
            return open ? best : Math.min(best, lowest(endingHere, method));
        }
        RouteTree literal = literals.isEmpty() ? null : literals.get(PathNormalizer.fold(segments.get(depth)));
        if (literal != null) {
            best = Math.min(best, literal.search(method, segments, depth + 1, open));
        }
        return wildcard == null ? best : Math.min(best, wildcard.search(method, segments, depth + 1, open));
    }

    private RouteTree child(String step) {
        if (!step.equals(ANY_SEGMENT)) {
            return literals.computeIfAbsent(PathNormalizer.fold(step), ignored -> new RouteTree());
        }
        if (wildcard == null) {
            wildcard = new RouteTree();
        }
        return wildcard;
    }

    private static int lowest(Map<String, Integer> routes, String method) {
        return Math.min(routes.getOrDefault(method, NONE), routes.getOrDefault(ANY_METHOD, NONE));
    }

    private static Stream<String> methods(RouteMatch match) {
        if (match.methods().isEmpty()) {
            return Stream.of(ANY_METHOD);
        }
        return Stream.concat(match.methods().stream(), match.takes("HEAD") ? Stream.of("HEAD") : Stream.empty());
    }

    private static List<String> steps(RouteMatch match) {
        return match.segments().stream()
                .filter(segment -> !segment.equals("**"))
                .map(segment -> segment.equals("*") || RouteMatch.variable(segment) != null
                        ? ANY_SEGMENT
                        : PercentEncoding.decode(PathNormalizer.asSent(segment)))
                .toList();
    }

    private static boolean isOpen(RouteMatch match) {
        return match.segments().contains("**");
    }
}
