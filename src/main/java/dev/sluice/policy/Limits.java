package dev.sluice.policy;

import dev.sluice.call.Priority;
import java.time.DateTimeException;
import java.time.Duration;
import java.time.ZoneId;
import java.time.ZoneOffset;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** The {@code limits} that bind an upstream's or a route's calls, with the checks that need them all. */
final class Limits {
    private static final int MOST = 16;
    private static final Duration BRIEF = Duration.ofSeconds(1);

    private record Placed(Limit limit, Value at) {}

    private final List<Placed> own = new ArrayList<>();
    private final List<Placed> enforced = new ArrayList<>();
    private final double reserve;
    private final boolean shares;

    private Limits(Value listed, Scope scope, List<Placed> inherited, double reserve, boolean shares) {
        this.reserve = reserve;
        this.shares = shares;
        for (Value item : listed.items(MOST)) {
            Limit limit = limit(item, scope);
            if (limit != null) {
                own.add(new Placed(limit, item));
            }
        }
        enforced.addAll(inherited);
        own.stream().filter(placed -> !placed.limit.shadow()).forEach(enforced::add);
        if (shares) {
            own.forEach(this::warnIfItStallsWithoutRedis);
        }
    }

    static Limits ofUpstream(Section upstream, Scope scope) {
        return new Limits(
                upstream.get("limits"),
                scope,
                List.of(),
                upstream.get("reserve").as(Units::percent, 0.0),
                upstream.get("limits-without-redis")
                        .as(Units.oneOf("share", "refuse"), "share")
                        .equals("share"));
    }

    Limits ofRoute(Value listed, Scope scope) {
        return new Limits(listed, scope, enforced, reserve, shares);
    }

    List<Limit> own() {
        return own.stream().map(Placed::limit).toList();
    }

    double reserve() {
        return reserve;
    }

    boolean shares() {
        return shares;
    }

    /** Reports a call that would wait for ever. */
    void checkFits(Value at, int cost, Priority priority, String call) {
        for (Placed placed : enforced) {
            long count = placed.limit.rate().count();
            String limit = "the limit on line " + placed.at.line();
            if (cost > count) {
                at.error(call + " could never be sent: its cost is more than " + limit);
            } else if (priority != Priority.HIGH && cost > Quota.unreserved(count, reserve)) {
                at.error(call + " could never be sent: its cost is more than 'reserve' leaves of " + limit);
            }
        }
    }

    static Rate rate(String text) {
        Rate rate = Units.rate(text);
        if (rate.count() == 0) {
            throw Units.expected("at least one call; to stop all calls, pause the upstream");
        }
        return rate;
    }

    private void warnIfItStallsWithoutRedis(Placed placed) {
        Limit limit = placed.limit;
        Duration window = limit.rate().window();
        boolean bounded = enforced.stream()
                .map(Placed::limit)
                .anyMatch(other -> other.zone() == null
                        && other.rate().window().compareTo(window) < 0
                        && (other.per() == null || other.per().equals(limit.per())));
        if (!limit.shadow() && window.compareTo(BRIEF) > 0 && !bounded) {
            placed.at.warn(
                    "if Redis is lost, this limit sends nothing for one window, since nothing bounds what other"
                            + " replicas have just spent; adding a short limit, such as one per second, would keep calls flowing");
        }
    }

    private static @Nullable Limit limit(Value item, Scope scope) {
        if (!item.isMapping()) {
            return checked(item, item.as(Limits::rate), null, null, false, false);
        }
        Section limit = item.section();
        Rate rate = limit.require("rate").as(Limits::rate);
        Selector per = scope.selector(limit.get("per"));
        Value window = limit.get("window");
        // One that cannot be read counts as fixed, which rules out nothing else.
        boolean fixed = window.present()
                && window.as(Units.oneOf("sliding", "fixed"), "fixed").equals("fixed");
        Value zone = limit.get("zone");
        if (zone.present() && !fixed) {
            zone.error("only a limit with 'window: fixed' has a zone");
        }
        return checked(
                item,
                rate,
                per,
                fixed ? zone.as(Limits::zone, ZoneOffset.UTC) : null,
                limit.get("spread").as(Units::flag, false),
                limit.get("shadow").as(Units::flag, false));
    }

    private static @Nullable Limit checked(
            Value item,
            @Nullable Rate rate,
            @Nullable Selector per,
            @Nullable ZoneId zone,
            boolean spread,
            boolean shadow) {
        if (rate != null && rate.monthly() && zone == null) {
            item.error("months differ in length, so /month needs 'window: fixed'; a sliding window can be /30d");
        }
        return rate == null ? null : new Limit(rate, per, zone, spread, shadow);
    }

    private static ZoneId zone(String text) {
        try {
            return ZoneId.of(text.strip());
        } catch (DateTimeException e) {
            throw Units.expected("a time zone such as Asia/Seoul, UTC or +09:00");
        }
    }
}
