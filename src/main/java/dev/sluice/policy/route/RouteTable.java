package dev.sluice.policy.route;

import dev.sluice.core.Problem;
import dev.sluice.core.Refusal;
import dev.sluice.policy.model.Route;
import dev.sluice.policy.model.RouteMatch;
import dev.sluice.policy.model.Upstream;
import dev.sluice.policy.syntax.PathNormalizer;
import dev.sluice.policy.syntax.PercentEncoding;
import io.vertx.core.http.HttpMethod;
import java.nio.charset.StandardCharsets;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** Finds a call's route, however its path is spelt: see {@link PathNormalizer}. Any thread may use it. */
public final class RouteTable {

    /** A route and the values of its path variables, decoded. */
    public record Found(Route route, Map<String, String> variables) {}

    private final Upstream upstream;
    private final List<Route> routes;
    private final @Nullable Found fallback;
    private final RouteTree tree = new RouteTree();

    public RouteTable(Upstream upstream) {
        this.upstream = upstream;
        routes = upstream.routes();
        Route unmatched = upstream.fallback();
        fallback = unmatched == null ? null : new Found(unmatched, Map.of());
        for (int i = 0; i < routes.size(); i++) {
            tree.add(routes.get(i).match(), i);
        }
    }

    public Upstream upstream() {
        return upstream;
    }

    /**
     * Gives the first route that matches, else the fallback, which is null under {@code unmatched: refuse}.
     *
     * @param rawPath the path after {@code /<upstream>} as it was sent, without the query
     * @throws Refusal {@code bad-request}, if the partner might take the path for that of another route
     */
    public @Nullable Found find(HttpMethod method, String rawPath) {
        if (PathNormalizer.hasDotSegment(rawPath) || rawPath.indexOf('#') >= 0) {
            throw new Refusal(
                    Problem.BAD_REQUEST,
                    "The path has a '.' or '..' segment, or a '#'. Send the path that it stands for.");
        }
        if (routes.isEmpty()) {
            return fallback;
        }
        String name = method.name().toUpperCase(Locale.ROOT);
        Match match = match(name, rawPath);
        String slashed = PathNormalizer.withEscapedSlashesAsSlashes(rawPath);
        if (!slashed.equals(rawPath)) {
            match = either(name, match, match(name, slashed));
        }
        return match.number == RouteTree.NONE ? fallback : found(routes.get(match.number), match.segments);
    }

    /**
     * The route of a request that Sluice made from a template, or null if none matches and there is no fallback. It
     * never throws: an escaped slash in such a path is known to be part of a value.
     */
    public @Nullable Found findOwn(HttpMethod method, String rawPath) {
        Match match = match(method.name(), rawPath);
        return match.number == RouteTree.NONE ? fallback : found(routes.get(match.number), match.segments);
    }

    private record Match(int number, List<String> segments) {}

    private Match match(String method, String path) {
        List<String> segments = PathNormalizer.split(path);
        return new Match(tree.first(method, segments), segments);
    }

    /**
     * Partners disagree on whether an escaped slash divides a path, so a path can match one route each way. The earlier
     * route wins if the later is just a more general one. Between unrelated routes, either choice could skip the rules
     * of the one that the partner serves, so the call is refused.
     */
    private Match either(String method, Match whole, Match divided) {
        Match earlier = divided.number <= whole.number ? divided : whole;
        int later = Math.max(whole.number, divided.number);
        if (later != RouteTree.NONE && later != earlier.number) {
            RouteTree alone = new RouteTree();
            alone.add(routes.get(later).match(), later);
            if (alone.first(method, earlier.segments) == RouteTree.NONE) {
                throw new Refusal(
                        Problem.BAD_REQUEST,
                        "The path's escaped slash makes it fit two routes. Send a plain slash, or change the routes.");
            }
        }
        return earlier;
    }

    private static Found found(Route route, List<String> segments) {
        Map<String, String> variables = new HashMap<>();
        List<String> pattern = route.match().segments();
        for (int i = 0; i < pattern.size(); i++) {
            String name = RouteMatch.variable(pattern.get(i));
            if (name != null) {
                variables.put(name, PercentEncoding.text(segments.get(i), StandardCharsets.UTF_8));
            }
        }
        return new Found(route, Collections.unmodifiableMap(variables));
    }
}
