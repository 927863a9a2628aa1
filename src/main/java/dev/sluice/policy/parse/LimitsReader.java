package dev.sluice.policy.parse;

import dev.sluice.core.Priority;
import dev.sluice.policy.model.Limit;
import dev.sluice.policy.model.LimitCost;
import dev.sluice.policy.model.Quota;
import dev.sluice.policy.model.Rate;
import dev.sluice.policy.model.Upstream;
import dev.sluice.policy.select.Selector;
import dev.sluice.policy.syntax.Units;
import dev.sluice.policy.yaml.YamlSection;
import dev.sluice.policy.yaml.YamlValue;
import java.time.DateTimeException;
import java.time.ZoneId;
import java.time.ZoneOffset;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** The {@code limits} that bind an upstream's or a route's calls, with the checks that need them all. */
final class LimitsReader {
    private static final int MOST = 16;

    private record Placed(Limit limit, YamlValue at) {}

    private final List<Placed> own = new ArrayList<>();
    private final List<Placed> enforced = new ArrayList<>();
    private final double reserve;

    /** The limits with a {@code per}, of the upstream and of every route read so far. */
    private final List<Placed> keyed;

    private LimitsReader(
            YamlValue listed, ReferenceScope scope, List<Placed> inherited, double reserve, List<Placed> keyed) {
        this.reserve = reserve;
        this.keyed = keyed;
        for (YamlValue item : listed.items(MOST)) {
            Limit limit = limit(item, scope);
            if (limit != null) {
                own.add(new Placed(limit, item));
            }
        }
        enforced.addAll(inherited);
        own.stream().filter(placed -> !placed.limit.shadow()).forEach(enforced::add);
        own.stream()
                .filter(placed -> !placed.limit.shadow() && placed.limit.per() != null)
                .forEach(keyed::add);
    }

    /** {@code owner} is the upstream that its {@code limits-of} names. */
    static LimitsReader ofUpstream(YamlSection upstream, ReferenceScope scope, @Nullable Upstream owner) {
        List<Placed> shared = owner == null
                ? List.of()
                : owner.quota().limits().stream()
                        .filter(limit -> !limit.shadow())
                        .map(limit -> new Placed(limit, upstream.get("limits-of")))
                        .toList();
        double reserve = upstream.get("reserve")
                .as(Units::percent, owner == null ? 0.0 : owner.quota().reserve());
        return new LimitsReader(upstream.get("limits"), scope, shared, reserve, new ArrayList<>());
    }

    LimitsReader ofRoute(YamlValue listed, ReferenceScope scope) {
        return new LimitsReader(listed, scope, enforced, reserve, keyed);
    }

    List<Limit> own() {
        return own.stream().map(Placed::limit).toList();
    }

    double reserve() {
        return reserve;
    }

    /** Called when no pause rule has a {@code per}. */
    void warnOfWholePauses(boolean neverPausesOn429) {
        if (!keyed.isEmpty() && !neverPausesOn429) {
            String per = Objects.requireNonNull(keyed.get(0).limit.per()).text();
            keyed.get(0)
                    .at
                    .warn("this limit is per " + per + ", but a 429 about one value pauses the whole upstream; add"
                            + " {status: 429, per: '" + per + "'} to 'pause-on'");
        }
    }

    /** Reports a call that would wait for ever. */
    void checkFits(YamlValue at, int routeCost, Priority priority, String call) {
        for (Placed placed : enforced) {
            LimitCost stated = placed.limit.cost();
            int cost = stated == null || stated.selector() != null ? routeCost : stated.fixed();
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
        Rate rate = RateParser.parse(text);
        if (rate.count() == 0) {
            throw Units.expected("at least one call; to stop all calls, pause the upstream");
        }
        return rate;
    }

    private static @Nullable LimitCost cost(YamlValue value, ReferenceScope scope) {
        String text = value.as(String::strip);
        if (text == null) {
            return null;
        }
        if (!text.isEmpty() && Character.isLetter(text.charAt(0))) {
            Selector selector = scope.selector(value);
            return selector == null ? null : new LimitCost(0, selector);
        }
        return new LimitCost(value.as(Units.integer(1, (int) Units.MOST_CALLS), 1), null);
    }

    private static @Nullable Limit limit(YamlValue item, ReferenceScope scope) {
        if (!item.isMapping()) {
            return checked(item, item.as(LimitsReader::rate), null, null, false, false, null);
        }
        YamlSection limit = item.section();
        Rate rate = limit.require("rate").as(LimitsReader::rate);
        Selector per = scope.selector(limit.get("per"));
        YamlValue window = limit.get("window");
        // An unreadable value counts as fixed, so that it causes no further errors.
        boolean fixed = window.present()
                && window.as(Units.oneOf("sliding", "fixed"), "fixed").equals("fixed");
        YamlValue zone = limit.get("zone");
        if (zone.present() && !fixed) {
            zone.error("only a limit with 'window: fixed' has a zone");
        }
        return checked(
                item,
                rate,
                per,
                fixed ? zone.as(LimitsReader::zone, ZoneOffset.UTC) : null,
                limit.get("spread").as(Units::flag, false),
                limit.get("shadow").as(Units::flag, false),
                cost(limit.get("cost"), scope));
    }

    private static @Nullable Limit checked(
            YamlValue item,
            @Nullable Rate rate,
            @Nullable Selector per,
            @Nullable ZoneId zone,
            boolean spread,
            boolean shadow,
            @Nullable LimitCost cost) {
        if (rate != null && cost != null && !shadow && cost.fixed() > rate.count()) {
            item.error("no call could ever be sent: its cost is more than the limit");
            return null;
        }
        if (rate != null && rate.monthly() && zone == null) {
            item.error("months differ in length, so /month needs 'window: fixed'; a sliding window can be /30d");
        }
        return rate == null ? null : new Limit(rate, per, zone, spread, shadow, cost);
    }

    private static ZoneId zone(String text) {
        try {
            return ZoneId.of(text.strip());
        } catch (DateTimeException e) {
            throw Units.expected("a time zone such as Asia/Seoul, UTC or +09:00");
        }
    }
}
