package dev.sluice.policy;

import dev.sluice.call.Priority;
import java.time.Duration;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.function.Function;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** Reads one route. Its {@code match} is read first, since the upstream's selectors may name its variables. */
final class RouteReader {
    private static final String FALLBACK = "unmatched";
    private static final RouteMatch EVERYTHING = new RouteMatch(Set.of(), List.of("**"));
    private static final Breaker USUAL_BREAKER = new Breaker(0.5, 20, Duration.ofSeconds(10), false);
    private static final Pattern NAME = Pattern.compile("[^\\p{Cntrl}]{1,200}");
    private static final Function<String, Duration> MAX_WAIT = Units.duration("0", "1d");
    private static final Function<String, Duration> TIMEOUT = Units.duration("1ms", "1d");
    private static final Function<String, Integer> RETRIES = Units.integer(0, 10);
    private static final int MOST_NAMES = 64;

    private final Value whole;
    private final Section route;
    private final MatchSyntax.@Nullable Parsed parsed;

    RouteReader(Value whole) {
        this.whole = whole;
        this.route = whole.section();
        this.parsed = route.require("match").as(MatchSyntax::parse);
    }

    /** The route of calls that match no other, which holds the settings that the others inherit. */
    static Route fallback(Section upstream) {
        return new Route(
                FALLBACK,
                EVERYTHING,
                List.of(),
                1,
                Priority.NORMAL,
                upstream.get("max-wait").as(MAX_WAIT, Duration.ofSeconds(5)),
                upstream.get("timeout").as(TIMEOUT, Duration.ofSeconds(60)),
                upstream.get("retries").as(RETRIES, 1),
                breaker(upstream.get("breaker"), USUAL_BREAKER, false),
                null,
                List.of(),
                false,
                null,
                null);
    }

    Value whole() {
        return whole;
    }

    @Nullable
    RouteMatch match() {
        return parsed == null ? null : parsed.match();
    }

    Route read(Route inherited, Scope upstreamScope, Limits upstreamLimits) {
        Scope scope = upstreamScope.ofRoute(match());
        Limits limits = upstreamLimits.ofRoute(route.get("limits"), scope);
        Route read = new Route(
                route.get("name").as(RouteReader::name, parsed == null ? "" : parsed.text()),
                Objects.requireNonNullElse(match(), EVERYTHING),
                limits.own(),
                route.get("cost").as(Units.integer(1, (int) Units.MOST_CALLS), 1),
                Priority.valueOf(route.get("priority")
                        .as(Units.oneOf("high", "normal", "low"), "normal")
                        .toUpperCase(Locale.ROOT)),
                route.get("max-wait").as(MAX_WAIT, inherited.maxWait()),
                route.get("timeout").as(TIMEOUT, inherited.timeout()),
                route.get("retries").as(RETRIES, inherited.retries()),
                breaker(route.get("breaker"), inherited.breaker(), true),
                cache(route.get("cache"), scope),
                route.get("invalidates").listOf(MOST_NAMES, scope::template),
                route.get("write-through").as(Units::flag, false),
                idempotency(route.get("idempotency"), scope),
                route.get("one-at-a-time").as(scope::template));
        limits.checkFits(route.get("cost"), read.cost(), read.priority(), "a call on this route");
        checkFeatures(read);
        return read;
    }

    private void checkFeatures(Route read) {
        RouteMatch match = read.match();
        if (read.cache() != null && read.idempotency() != null) {
            route.get("cache").error("cannot go with 'idempotency'; give reads and keyed writes a route each");
        }
        if (read.writeThrough() && !match.takes("PUT")) {
            route.get("write-through").error("stores the answer to a PUT, which 'match' does not take");
        }
        if (read.cache() != null && !read.writeThrough() && !match.takes("HEAD")) {
            route.get("cache").warn("has no effect: only GET and HEAD are cached, and 'match' takes neither");
        }
        boolean onlyReads =
                !match.methods().isEmpty() && Set.of("GET", "HEAD", "OPTIONS").containsAll(match.methods());
        if (onlyReads && !read.invalidates().isEmpty()) {
            route.get("invalidates").warn("has no effect: only a write purges, and 'match' takes none");
        }
    }

    private static String name(String text) {
        String name = text.strip();
        if (name.equals(FALLBACK)) {
            throw new IllegalArgumentException("this name is kept for calls that match no route");
        }
        if (!NAME.matcher(name).matches()) {
            throw Units.expected("one line of up to 200 characters");
        }
        return name;
    }

    private static @Nullable Breaker breaker(Value value, @Nullable Breaker inherited, boolean ofRoute) {
        if (!value.present()) {
            return inherited;
        }
        Section breaker = switchedOn(value);
        if (breaker == null) {
            return null;
        }
        if (inherited != null && !value.isMapping()) {
            return inherited;
        }
        Breaker base = Objects.requireNonNullElse(inherited, USUAL_BREAKER);
        return new Breaker(
                breaker.get("failure-ratio").as(RouteReader::failureRatio, base.failureRatio()),
                breaker.get("calls").as(Units.integer(1, 10_000), base.calls()),
                breaker.get("open-for").as(Units.duration("1ms", "1d"), base.openFor()),
                ofRoute);
    }

    private static double failureRatio(String text) {
        double ratio = Units.percent(text);
        if (ratio == 0) {
            throw Units.expected("more than 0%");
        }
        return ratio;
    }

    private static @Nullable Caching cache(Value value, Scope scope) {
        Section cache = switchedOn(value);
        if (cache == null) {
            return null;
        }
        return new Caching(
                cache.get("ttl").as(Units::duration),
                cache.get("stale-while-revalidate").as(Units::duration),
                cache.get("stale-if-error").as(Units::duration),
                cache.get("jitter").as(Units::percent, 0.1),
                cache.get("l1-recheck").as(Units::duration, Duration.ofSeconds(2)),
                cache.get("max-entry").as(Units.sizeUpTo("64MiB"), 1L << 20).intValue(),
                cache.get("vary").listOf(MOST_NAMES, HeaderRules::lowerName),
                cache.get("shared").as(Units::flag, false),
                cache.get("tags").listOf(MOST_NAMES, scope::template));
    }

    private static @Nullable Idempotency idempotency(Value value, Scope scope) {
        Section keyed = switchedOn(value);
        if (keyed == null) {
            return null;
        }
        Selector key = scope.selector(keyed.get("key"));
        if (key instanceof Selectors.CallerName) {
            keyed.get("key").error("each caller could make one call only; 'per: caller' keeps callers' keys apart");
        }
        Value releaseOn = keyed.get("release-on");
        return new Idempotency(
                key == null ? new Selectors.Header("idempotency-key") : key,
                keyed.get("required").as(Units::flag, false),
                scope.selector(keyed.get("per")),
                keyed.get("keep").as(Units.duration("1s", "3650d"), Duration.ofHours(24)),
                releaseOn.present()
                        ? Set.copyOf(releaseOn.listOf(MOST_NAMES, Units.integer(300, 599)))
                        : Set.of(401, 429),
                keyed.get("ignore-credential").as(Units::flag, false),
                keyed.get("partner-dedupes").as(Units.duration("1s", "3650d")),
                keyed.get("partner-header").as(HeaderRules::name));
    }

    /** The settings of a feature that is a mapping or {@code on}; null if it is {@code off} or not mentioned. */
    private static @Nullable Section switchedOn(Value value) {
        if (value.isMapping()) {
            return value.section();
        }
        boolean on = value.as(
                text -> {
                    try {
                        return Units.flag(text);
                    } catch (IllegalArgumentException e) {
                        throw Units.expected("on, off, or settings as 'key: value' lines");
                    }
                },
                false);
        return on ? new Section(value, Map.of()) : null;
    }
}
