package dev.sluice.policy.parse;

import dev.sluice.policy.model.InboundSettings;
import dev.sluice.policy.model.RefusalShape;
import dev.sluice.policy.syntax.HostAndPort;
import dev.sluice.policy.syntax.SpellingSuggestions;
import dev.sluice.policy.syntax.Units;
import dev.sluice.policy.yaml.YamlSection;
import dev.sluice.policy.yaml.YamlValue;
import java.util.Collections;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * Reads how callers address each upstream. One reader serves a whole policy, since no two upstreams may share a host.
 */
final class InboundReader {
    private static final int MOST_HOSTS = 64;

    private final Set<String> callers;
    private final Map<String, YamlValue> takenHosts = new HashMap<>();

    InboundReader(Set<String> callers) {
        this.callers = callers;
    }

    InboundSettings read(YamlSection upstream, ReferenceScope scope) {
        YamlValue anonymous = upstream.get("anonymous");
        if (anonymous.present() && callers.isEmpty()) {
            anonymous.warn("has no effect: the policy names no 'callers', so no call needs a token");
        }
        return new InboundSettings(
                hosts(upstream.get("hosts")),
                anonymous.as(Units::flag, false),
                upstream.get("rewrite-links").as(Units::flag, false),
                refusal(upstream.get("refusal"), scope));
    }

    /** A route's {@code callers}; null if it is open to all who may use the upstream. */
    @Nullable
    Set<String> routeCallers(YamlValue listed) {
        if (!listed.present()) {
            return null;
        }
        if (listed.isEmpty()) {
            listed.error("needs at least one caller; leave it out if every caller may use the route");
        }
        return Set.copyOf(listed.listOf(10_000, name -> {
            if (!callers.contains(name)) {
                throw new IllegalArgumentException("unknown caller; "
                        + (callers.isEmpty()
                                ? "name it under the top-level 'callers'"
                                : SpellingSuggestions.advice(callers, name)));
            }
            return name;
        }));
    }

    private static @Nullable RefusalShape refusal(YamlValue value, ReferenceScope scope) {
        YamlSection refusal = value.section();
        TemplateReader templates = new TemplateReader(RefusalShape.WORDS, scope);
        RefusalShape shape =
                new RefusalShape(templates.json(refusal.get("json")), templates.headers(refusal.get("headers")));
        return value.present() ? shape : null;
    }

    private Set<String> hosts(YamlValue listed) {
        Set<String> hosts = new LinkedHashSet<>();
        for (YamlValue item : listed.items(MOST_HOSTS)) {
            String host = item.as(InboundReader::host);
            YamlValue other = host == null || !hosts.add(host) ? null : takenHosts.putIfAbsent(host, item);
            if (other != null) {
                item.error("another upstream has the same host, on line " + other.line());
            }
        }
        return Collections.unmodifiableSet(hosts);
    }

    private static String host(String text) {
        // With a port added, text that has a port of its own does not parse.
        HostAndPort parsed = HostAndPort.parse(text.strip() + ":80", 80);
        if (parsed == null) {
            throw Units.expected("a host name such as api.example.com, with no scheme, port, path or *");
        }
        return parsed.canonicalHost();
    }
}
