package dev.sluice.policy.parse;

import dev.sluice.policy.model.Quota;
import dev.sluice.policy.model.Upstream;
import dev.sluice.policy.select.Selector;
import dev.sluice.policy.select.Selectors;
import dev.sluice.policy.syntax.Units;
import dev.sluice.policy.yaml.YamlSection;
import dev.sluice.policy.yaml.YamlValue;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** Reads what an upstream allows over all its routes, and whose limits it shares. */
final class QuotaReader {
    /** With {@code limits-of} there is one queue and one count, so only the named upstream can set these. */
    private static final List<String> OWNERS_KEYS =
            List.of("concurrency", "reserve", "limits-without-redis", "fair-per");

    private QuotaReader() {}

    static boolean hasLimitsOf(YamlSection upstream) {
        return upstream.get("limits-of").present();
    }

    /** The upstream that {@code limits-of} names. {@code owners} are all those that have no {@code limits-of}. */
    static @Nullable Upstream owner(
            String name, YamlSection upstream, ReferenceScope scope, Map<String, Upstream> owners) {
        YamlValue limitsOf = upstream.get("limits-of");
        String named = limitsOf.as(scope::upstream);
        Upstream owner = named == null ? null : owners.get(named);
        if (name.equals(named)) {
            limitsOf.error("must name another upstream");
        } else if (named != null && owner == null) {
            limitsOf.error("'" + named + "' has a 'limits-of' itself; name the upstream that has the limits");
        }
        for (String key : owner == null ? List.<String>of() : OWNERS_KEYS) {
            if (upstream.get(key).present()) {
                upstream.get(key).error("is shared through 'limits-of', so set it on '" + named + "'");
            }
        }
        return owner;
    }

    static Quota read(YamlSection upstream, ReferenceScope scope, LimitsReader limits, @Nullable Upstream owner) {
        Selector fairPer = scope.selector(upstream.get("fair-per"));
        return new Quota(
                limits.own(),
                limits.reserve(),
                upstream.get("concurrency").as(Units.integer(1, 1_000_000), 0),
                upstream.get("max-queue").as(Units.integer(0, 1_000_000), 10_000),
                upstream.get("margin")
                        .as(
                                Units.duration("0", "1min"),
                                owner == null
                                        ? Duration.ofMillis(500)
                                        : owner.quota().margin()),
                upstream.get("limits-without-redis")
                        .as(Units.oneOf("share", "refuse"), "share")
                        .equals("share"),
                fairPer instanceof Selectors.CallerName ? null : fairPer,
                owner == null ? null : owner.name());
    }
}
