package dev.sluice.policy.route;

import dev.sluice.policy.model.Policy;
import dev.sluice.policy.model.Upstream;
import dev.sluice.policy.syntax.HostAndPort;
import java.util.HashMap;
import java.util.Map;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** Finds the upstream that a request addresses, by a name in {@code hosts} or else by the first segment of its path. */
public final class UpstreamSelector {
    private static final Pattern ABSOLUTE_FORM = Pattern.compile("(?is)(https?://([^/?]*))(.*)");

    private final Map<String, String> upstreamByHost = new HashMap<>();

    /**
     * Where a request is addressed.
     *
     * @param upstream null if a host named none; a name from the path may not be in the policy either
     * @param target the path and query that follow the upstream's {@code url}
     * @param origin the scheme and authority of a target in absolute form, else null
     */
    public record Selection(
            @Nullable String upstream,
            String target,
            boolean byHost,
            @Nullable String origin) {}

    public UpstreamSelector(Policy policy) {
        for (Upstream upstream : policy.upstreams().values()) {
            upstream.inbound().hosts().forEach(host -> upstreamByHost.put(host, upstream.name()));
        }
    }

    /**
     * Never fails. A target in absolute form overrides {@code Host}, as RFC 9112 requires.
     *
     * @param host the {@code Host} header
     * @param tunnel the target of the {@code CONNECT} that the request came through, which stands in for an unlisted host
     */
    public Selection select(String target, @Nullable String host, @Nullable String tunnel) {
        if (!target.startsWith("/")) {
            Matcher url = ABSOLUTE_FORM.matcher(target);
            if (!url.matches()) {
                return new Selection(null, "", true, null);
            }
            String rest = url.group(3);
            return new Selection(
                    byAuthority(url.group(2)), rest.startsWith("/") ? rest : "/" + rest, true, url.group(1));
        }
        String named = byAuthority(host);
        if (named != null || tunnel != null) {
            return new Selection(named != null ? named : byAuthority(tunnel), target, true, null);
        }
        int end = 1;
        while (end < target.length() && target.charAt(end) != '/' && target.charAt(end) != '?') {
            end++;
        }
        return new Selection(target.substring(1, end), target.substring(end), false, null);
    }

    /** The upstream that lists the host of {@code authority}, whatever its port; null if none does. */
    public @Nullable String byAuthority(@Nullable String authority) {
        if (authority == null || upstreamByHost.isEmpty()) {
            return null;
        }
        HostAndPort parsed = HostAndPort.parse(authority, 80);
        return parsed == null ? null : upstreamByHost.get(parsed.canonicalHost());
    }
}
