package dev.sluice.policy.parse;

import dev.sluice.core.HeaderNames;
import dev.sluice.policy.model.IdempotencySettings;
import dev.sluice.policy.model.Route;
import dev.sluice.policy.select.Placeholder;
import dev.sluice.policy.select.Selector;
import dev.sluice.policy.select.Selectors;
import dev.sluice.policy.select.Template;
import dev.sluice.policy.syntax.PathNormalizer;
import dev.sluice.policy.yaml.YamlValue;
import java.net.URI;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** Warns of routes that are valid but do not protect what they seem to. It sees one upstream's routes, in order. */
final class RouteWarnings {
    /** What a partner is given as a key. */
    private record PartnerKey(String header, Template value) {}

    private record KeyedRoute(IdempotencySettings settings, int line) {}

    private final String upstream;
    private final List<String> basePath;
    private final Set<String> injected;
    private final Map<PartnerKey, KeyedRoute> firstWithKey = new HashMap<>();

    RouteWarnings(String upstream, URI url, Set<String> injected) {
        this.upstream = upstream;
        this.basePath = folded(url.getRawPath());
        this.injected = injected;
    }

    void check(Route route, YamlValue at) {
        List<String> path =
                folded(PathNormalizer.asSent(String.join("/", route.match().segments())));
        if (startsWith(path, basePath)) {
            at.warn("'match' begins with the path of the upstream's 'url', which Sluice adds by itself; calls that"
                    + " leave it out do not match, so match only what follows it");
        } else if (startsWith(path, folded(upstream))) {
            at.warn("'match' begins with the upstream's name, which Sluice removes before it matches; unless the"
                    + " partner's own path begins with /" + upstream + " too, leave it out");
        }
        IdempotencySettings keyed = route.idempotency();
        PartnerKey given = keyed == null ? null : partnerKey(keyed);
        if (keyed != null && given != null) {
            checkPartnerKey(keyed, given, at);
        }
    }

    private void checkPartnerKey(IdempotencySettings keyed, PartnerKey given, YamlValue at) {
        String remedy = keyed.partnerHeader() == null ? "set 'partner-header' and " : "set ";
        Selector per = keyed.per();
        if (per != null
                && !partnerKeepsApart(per)
                && !given.value().placeholders().contains(Placeholder.of(per))) {
            at.warn("two values of 'per' with the same key would give the partner one key, and it would take the second"
                    + " call for a repeat; " + remedy + "partner-key: \"{" + per.text() + "}-{key}\"");
        }
        KeyedRoute first = firstWithKey.putIfAbsent(given, new KeyedRoute(keyed, at.line()));
        if (first != null
                && (keyed.keyBelongsToRoute()
                        || first.settings().keyBelongsToRoute()
                        || !Objects.equals(per, first.settings().per()))) {
            at.warn("this route and the one on line " + first.line() + " keep their keys apart, but would give the"
                    + " partner one key; " + remedy + "a 'partner-key' of its own, such as \"refund-{key}\"");
        }
    }

    /** Partners keep keys for each account and credential. */
    private boolean partnerKeepsApart(Selector per) {
        return per instanceof Selectors.Header header
                && !injected.contains(header.name())
                && (HeaderNames.ACCOUNTS.contains(header.name()) || HeaderNames.CREDENTIALS.contains(header.name()));
    }

    /** Null if the partner is not known to read a key. */
    private static @Nullable PartnerKey partnerKey(IdempotencySettings keyed) {
        String header = keyed.partnerHeader();
        if (header == null && keyed.partnerDedupes() != null && keyed.key() instanceof Selectors.Header callers) {
            header = callers.name();
        }
        return header == null ? null : new PartnerKey(header.toLowerCase(Locale.ROOT), keyed.partnerKey());
    }

    private static List<String> folded(String rawPath) {
        return PathNormalizer.split(rawPath).stream().map(PathNormalizer::fold).toList();
    }

    private static boolean startsWith(List<String> path, List<String> prefix) {
        return !prefix.isEmpty()
                && path.size() >= prefix.size()
                && path.subList(0, prefix.size()).equals(prefix);
    }
}
