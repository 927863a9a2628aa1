package dev.sluice.policy.parse;

import dev.sluice.core.Priority;
import dev.sluice.policy.model.BreakerSettings;
import dev.sluice.policy.model.CacheSettings;
import dev.sluice.policy.model.Route;
import dev.sluice.policy.model.RouteMatch;
import dev.sluice.policy.syntax.HeaderSyntax;
import dev.sluice.policy.syntax.Units;
import dev.sluice.policy.yaml.YamlSection;
import dev.sluice.policy.yaml.YamlValue;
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
    private static final BreakerSettings USUAL_BREAKER = new BreakerSettings(0.5, 20, Duration.ofSeconds(10), false);
    private static final Pattern NAME = Pattern.compile("[^\\p{Cntrl}]{1,200}");
    private static final Function<String, Duration> MAX_WAIT = Units.duration("0", "1d");
    private static final Function<String, Duration> TIMEOUT = Units.duration("1ms", "1d");
    private static final Function<String, Integer> RETRIES = Units.integer(0, 10);
    private static final int MOST_NAMES = 64;

    private final YamlValue whole;
    private final YamlSection route;
    private final RouteMatchParser.@Nullable Parsed parsed;

    RouteReader(YamlValue whole) {
        this.whole = whole;
        this.route = whole.section();
        this.parsed = route.require("match").as(RouteMatchParser::parse);
    }

    /** The route of calls that match no other, which holds the settings that the others inherit. */
    static Route fallback(YamlSection upstream) {
        return new Route(
                FALLBACK,
                EVERYTHING,
                null,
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
                null,
                null);
    }

    YamlValue whole() {
        return whole;
    }

    @Nullable
    RouteMatch match() {
        return parsed == null ? null : parsed.match();
    }

    Route read(Route inherited, ReferenceScope upstreamScope, LimitsReader upstreamLimits, InboundReader inbound) {
        ReferenceScope scope = upstreamScope.ofRoute(match());
        LimitsReader limits = upstreamLimits.ofRoute(route.get("limits"), scope);
        Duration timeout = route.get("timeout").as(TIMEOUT, inherited.timeout());
        YamlSection keyed = switchedOn(route.get("idempotency"));
        YamlSection deferred = switchedOn(route.get("deferred"));
        Route read = new Route(
                route.get("name").as(RouteReader::name, parsed == null ? "" : parsed.text()),
                Objects.requireNonNullElse(match(), EVERYTHING),
                inbound.routeCallers(route.get("callers")),
                limits.own(),
                route.get("cost").as(Units.integer(1, (int) Units.MOST_CALLS), 1),
                Priority.valueOf(route.get("priority")
                        .as(Units.oneOf("high", "normal", "low"), "normal")
                        .toUpperCase(Locale.ROOT)),
                route.get("max-wait").as(MAX_WAIT, inherited.maxWait()),
                timeout,
                route.get("retries").as(RETRIES, inherited.retries()),
                breaker(route.get("breaker"), inherited.breaker(), true),
                cache(route.get("cache"), scope),
                route.get("invalidates").listOf(MOST_NAMES, scope::template),
                route.get("write-through").as(Units::flag, false),
                keyed == null ? null : IdempotencyReader.read(keyed, scope, timeout),
                deferred == null ? null : DeferredReader.read(deferred),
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
        if (read.deferred() != null && read.idempotency() == null) {
            route.get("deferred").error("needs 'idempotency', because a deferred call is stored under its key");
        } else if (read.deferred() != null
                && read.idempotency() != null
                && !read.idempotency().storeAnswer()) {
            route.get("deferred")
                    .warn("under 'store-answer: false', a deferred call's result says only that it was executed");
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

    private static @Nullable BreakerSettings breaker(
            YamlValue value, @Nullable BreakerSettings inherited, boolean ofRoute) {
        if (!value.present()) {
            return inherited;
        }
        YamlSection breaker = switchedOn(value);
        if (breaker == null) {
            return null;
        }
        if (inherited != null && !value.isMapping()) {
            return inherited;
        }
        BreakerSettings base = Objects.requireNonNullElse(inherited, USUAL_BREAKER);
        return new BreakerSettings(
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

    private static @Nullable CacheSettings cache(YamlValue value, ReferenceScope scope) {
        YamlSection cache = switchedOn(value);
        if (cache == null) {
            return null;
        }
        boolean shared = cache.get("shared").as(Units::flag, false);
        boolean storePrivate = cache.get("private").as(Units::flag, false);
        if (shared && storePrivate) {
            cache.get("private").error("cannot go with 'shared': a private answer is for one caller and credential");
        }
        return new CacheSettings(
                cache.get("ttl").as(Units::duration),
                cache.get("stale-while-revalidate").as(Units::duration),
                cache.get("stale-if-error").as(Units::duration),
                cache.get("jitter").as(Units::percent, 0.1),
                cache.get("l1-recheck").as(Units::duration, Duration.ofSeconds(2)),
                cache.get("max-entry").as(Units.sizeUpTo("64MiB"), 1L << 20).intValue(),
                cache.get("vary").listOf(MOST_NAMES, HeaderSyntax::lowerName),
                shared,
                storePrivate,
                cache.get("control-header").as(HeaderSyntax::lowerName),
                cache.get("tags").listOf(MOST_NAMES, scope::template));
    }

    /** The settings of a feature that is a mapping or {@code on}; null if it is {@code off} or not mentioned. */
    private static @Nullable YamlSection switchedOn(YamlValue value) {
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
        return on ? new YamlSection(value, Map.of()) : null;
    }
}
