package dev.sluice.policy.model;

import java.net.URI;
import java.time.Duration;
import java.time.Instant;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * How to reach a partner.
 *
 * @param headers set on every call, replacing the caller's
 * @param offersHttp2 false under {@code http: 1.1}
 * @param proxy the HTTP proxy that every connection goes through, or null to connect directly
 */
public record Endpoint(
        URI url,
        Map<String, Secret> headers,
        Duration connectTimeout,
        Tls tls,
        boolean offersHttp2,
        @Nullable OutboundProxy proxy,
        @Nullable OAuthSettings oauth) {
    /**
     * The contents of PEM files; each is null unless the policy names it. A PKCS #12 file is converted to {@code cert}
     * and {@code key}.
     */
    public record Tls(
            @Nullable String ca,
            @Nullable String cert,
            @Nullable Secret key,
            @Nullable Instant certExpires) {}

    /** The caller's headers that never reach the partner, because Sluice sets them. */
    public Set<String> replacedHeaders() {
        return oauth == null
                ? headers.keySet()
                : Stream.concat(headers.keySet().stream(), Stream.of(oauth.headerName()))
                        .collect(Collectors.toUnmodifiableSet());
    }

    /**
     * What tells the partner who is calling: the injected headers, with the OAuth client in place of its token. So it
     * changes when a secret is rotated, but not when a token is renewed.
     */
    public Map<String, Secret> credentials() {
        if (oauth == null) {
            return headers;
        }
        Map<String, Secret> all = new LinkedHashMap<>(headers);
        all.put(oauth.headerName(), new Secret(oauth.request().digest("client")));
        return all;
    }

    /** Another server of the same partner. It is reached in the same way, but gets none of the injected headers. */
    public Endpoint at(URI other) {
        return new Endpoint(other, Map.of(), connectTimeout, tls, offersHttp2, proxy, null);
    }
}
