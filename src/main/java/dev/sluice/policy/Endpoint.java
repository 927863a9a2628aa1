package dev.sluice.policy;

import java.net.URI;
import java.time.Duration;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * How to reach a partner.
 *
 * @param headers set on every call, replacing the caller's
 */
public record Endpoint(URI url, Map<String, Secret> headers, Duration connectTimeout, Tls tls) {

    /** The contents of PEM files; each is null unless the policy names it. */
    public record Tls(
            @Nullable String ca,
            @Nullable String cert,
            @Nullable Secret key) {}
}
